import contextlib
import json
import os
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from tests.conftest import COMMAND
from tests.processes import free_port, running, wait_until
from tests.sounds import MAN, SAMPLE, WOMAN, write_wav
from voxgender.model_folder import ModelFolder


@contextlib.contextmanager
def held_open(fifo):
    """Waits until a worker opens the pipe, and keeps it waiting there."""

    def try_open():
        with contextlib.suppress(OSError):
            return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)

    descriptor = wait_until(try_open)
    yield
    os.close(descriptor)


def reader_of(fifo, parents):
    def holds(process):
        with contextlib.suppress(OSError):
            folder = f"/proc/{process.pid}/fd"
            return any(os.readlink(f"{folder}/{n}") == str(fifo) for n in os.listdir(folder))

    children = [c for parent in parents for c in psutil.Process(parent.pid).children()]
    return wait_until(lambda: next(filter(holds, children), None))


@pytest.fixture
def radio(tmp_path):
    for number in range(8):
        write_wav(
            tmp_path / "radio" / "ab"[number % 2] / f"{number // 2}.wav",
            [WOMAN, MAN][number % 2][number * 999 :],
        )
    return tmp_path / "radio"


@pytest.fixture
def swapped(tmp_path):
    """A model whose answers differ from the bundled one's."""
    ModelFolder.read().write(folder := tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["thresholds"]["scale"] = 0.1
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def test_results_do_not_depend_on_the_workers(cli, radio, tmp_path):
    alone = [r for path in sorted(radio.rglob("*.wav")) for r in cli("segment", path).records]
    assert cli("segment", radio, "--workers", 1).records == alone
    (tmp_path / "list").write_text(f'\ufeff"{radio}/a"\r\n\r\n{radio}/b\r\n')
    assert cli("segment", "--files-from", "list", "--workers", 3).records == alone


def test_a_second_run_does_only_what_changed(cli, radio, swapped, tmp_path):
    def run(*more):
        result = cli("predict", "radio", "--output", "out.jsonl", *more)
        assert (tmp_path / "out.jsonl").read_text() == cli("predict", "radio", *more).out
        return result.err

    assert "already" not in run()
    assert "8 of 8" in run()
    write_wav(radio / "a" / "0.wav", MAN)
    assert "7 of 8" in run()
    assert "already" not in run("--end", 2)
    assert "already" not in run("--end", 2, "--model", swapped)


def test_no_result_overwrites_another(cli, tmp_path):
    for name, voice in (("a/news.wav", WOMAN), ("b/news.wav", MAN), ("b/news.flac", WOMAN)):
        write_wav(tmp_path / name, voice)

    def written(folder):
        files = (tmp_path / folder).rglob("*.csv")
        return {
            str(f.relative_to(tmp_path / folder)): f.read_text().split("\n")[1].split(",")[0]
            for f in files
        }

    cli("segment", "a", "b", "--output-dir", "all")
    assert written("all") == {
        "a/news.csv": "a/news.wav",
        "b/news.csv": "b/news.flac",
        "b/news.wav.csv": "b/news.wav",
    }
    for name in ("a/news.wav", "b/news.wav", "a/news.wav"):
        cli("segment", name, "--output-dir", "apart")
    assert written("apart") == {"news.csv": "a/news.wav", "news.wav.csv": "b/news.wav"}


def test_the_run_is_recorded_and_a_stale_result_goes(cli, radio, tmp_path):
    words = ("segment", "radio", "--output-dir", "out", "--format", "textgrid", "--end", 4)
    assert cli(*words).status == 0
    kept = (tmp_path / "out/b/0.TextGrid").stat().st_mtime_ns
    (radio / "a" / "0.wav").write_bytes(b"")
    assert cli(*words).status == 1
    assert not (tmp_path / "out/a/0.TextGrid").exists()
    assert (tmp_path / "out/b/0.TextGrid").stat().st_mtime_ns == kept
    record = json.loads((tmp_path / "out/voxgender-run.json").read_text())
    assert (record["model"]["digest"], record["settings"]["end"]) == (ModelFolder.read().digest, 4)
    assert [(p["path"], p["error"]) for p in record["problems"]] == [
        ("radio/a/0.wav", "the file is empty")
    ]


def test_a_later_journal_is_refused(cli, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / ".out.csv.voxgender-journal")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "upgrade" in cli("predict", SAMPLE, "--output", "out.csv").err


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_batch_leaves_no_half_result_and_resumes(cli, radio, tmp_path, stop):
    os.mkfifo(fifo := radio / "z.wav")
    command = (*COMMAND, "segment", "radio", "--output", "out.jsonl", "--workers", 1)

    def restore_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with (
        running(*command, stderr=subprocess.PIPE, preexec_fn=restore_ctrl_c) as batch,
        held_open(fifo),
    ):
        worker = reader_of(fifo, [batch])
        time.sleep(0.5)
        batch.send_signal(stop)
        assert b"Traceback" not in batch.communicate()[1]
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert not (tmp_path / "out.jsonl").exists()
    fifo.unlink()
    assert "already done" in cli(*command[3:]).err
    assert (tmp_path / "out.jsonl").read_text() == cli("segment", "radio").out


def test_a_full_disk_keeps_the_old_result(cli, radio, tmp_path):
    cli("segment", "radio", "--output", "out.jsonl")
    before = (tmp_path / "out.jsonl").read_bytes()
    run = subprocess.run(
        [*COMMAND, "segment", "radio", "--end", "3", "--output", "out.jsonl"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
        capture_output=True,
    )
    assert run.returncode == 2
    assert b"cannot write" in run.stderr
    assert (tmp_path / "out.jsonl").read_bytes() == before
    assert cli("segment", "radio", "--end", 3, "--output", "out.jsonl").status == 0


def test_a_hung_file_becomes_an_error(cli, radio):
    os.mkfifo(radio / "a" / "1b.wav")
    run = cli("predict", radio, "--timeout", 2)
    assert [bool(record["error"]) for record in run.records] == [False] * 2 + [True] + [False] * 6
    assert "hung" in run.records[2]["error"]


def test_a_file_that_crashes_its_worker_twice_becomes_an_error(radio):
    os.mkfifo(fifo := radio / "a" / "1b.wav")
    command = (*COMMAND, "predict", radio, "--format", "jsonl")
    with running(*command, stdout=subprocess.PIPE) as batch, held_open(fifo):
        (first := reader_of(fifo, [batch])).kill()
        wait_until(lambda: not first.is_running())
        reader_of(fifo, [batch]).kill()
        out = batch.communicate()[0]
    errors = [json.loads(line)["error"] for line in out.splitlines()]
    assert errors == [None] * 2 + ["its worker crashed"] + [None] * 6


@contextlib.contextmanager
def cluster(workers):
    """Its address, its scheduler and its workers."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with contextlib.ExitStack() as stack:

        def start(*words):
            command = (sys.executable, "-m", "dask", *words, *local)
            return stack.enter_context(running(*command, stderr=subprocess.DEVNULL, cwd="/"))

        worker = ("worker", address, "--nthreads", 1, "--no-nanny")
        yield address, start("scheduler", "--port", port), [start(*worker) for _ in range(workers)]


def test_a_cluster_gives_the_local_output_though_a_worker_is_killed(cli, radio, swapped, tmp_path):
    expected = cli("segment", "radio", "--model", swapped).out
    assert expected != cli("segment", "radio").out
    (stalled := radio / "b" / "1.wav").rename(tmp_path / "aside")
    os.mkfifo(stalled)
    words = ("segment", "radio", "--model", "model", "--format", "jsonl", "--scheduler")
    with (
        cluster(2) as (address, _, workers),
        running(*COMMAND, *words, address, stdout=subprocess.PIPE) as batch,
        held_open(stalled),
    ):
        victim = reader_of(stalled, workers).parent()
        (tmp_path / "aside").replace(stalled)
        victim.kill()
        assert batch.communicate(timeout=90)[0].decode() == expected


def test_a_lost_scheduler_is_named(radio):
    os.mkfifo(stalled := radio / "a" / "1b.wav")
    words = ("predict", radio, "--scheduler")
    with (
        cluster(1) as (address, scheduler, _),
        running(*COMMAND, *words, address, stderr=subprocess.PIPE) as batch,
        held_open(stalled),
    ):
        scheduler.kill()
        said = batch.communicate(timeout=90)[1].decode()
    assert (batch.returncode, "Traceback" in said) == (2, False)
    assert f"lost the scheduler at {address}" in said


def test_s3_in_and_out(radio, tmp_path, cli):
    import s3fs

    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    environment = os.environ | {
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": endpoint,
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def run(*words):
        return subprocess.run([*COMMAND, *words], env=environment, capture_output=True, text=True)

    server = (sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port)
    with pytest.MonkeyPatch.context() as patch, running(*server, stderr=subprocess.DEVNULL):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        wait_until(listening)
        store = s3fs.S3FileSystem(
            key="made-up", secret="made-up", endpoint_url=endpoint, use_listings_cache=False
        )
        store.mkdir("bucket")
        store.put(str(radio), "bucket/radio", recursive=True)
        words = ("segment", "s3://bucket/radio", "--output", "s3://bucket/all.jsonl")
        assert run(*words).returncode == 0
        assert (
            store.cat("bucket/all.jsonl").decode().replace("s3://bucket/", "")
            == cli("segment", "radio").out
        )
        assert "8 of 8" in run(*words).stderr
        missing = run(
            "segment",
            "s3://bucket/radio",
            "s3://bucket/radio/no.wav",
            "--output-dir",
            "s3://bucket/out",
        )
        assert "no.wav: file not found" in missing.stderr
        assert b"female" in store.cat("bucket/out/a/3.csv")
