import csv
import io
import json
import os
import subprocess
import threading

import numpy as np
import pytest

from tests.conftest import COMMAND
from tests.sounds import MAN, SAMPLE, WHOLE, WOMAN, encode, write_wav
from voxgender.cli import COMMANDS, main


def test_predict_reports_every_file_and_names_each_failure(cli, tmp_path):
    write_wav(tmp_path / "show [2024].wav", WOMAN)
    write_wav(tmp_path / "radio" / "deep" / "b.WAV", MAN)
    (tmp_path / "radio" / "notes.txt").write_text("not audio")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("<html>Not found</html>" * 100)
    (tmp_path / "nothing").mkdir()
    encode(tmp_path / "mute.mp4", None, None, video=2)
    causes = {
        "gone.wav": "not found",
        "empty.wav": "empty",
        "text.mp3": "not audio",
        "mute.mp4": "no audio track",
        "nothing": "no audio or video files",
    }
    run = cli("predict", *causes, "./show [2024].wav", "radio")
    assert run.status == 1
    *failed, woman, man = run.records
    for record, (path, cause) in zip(failed, causes.items(), strict=True):
        assert (record["path"], record["label"], record["p_female"]) == (path, None, None)
        assert cause in record["error"]
    assert list(woman) == [
        "path",
        "label",
        "p_female",
        "speech_seconds",
        "duration",
        "warning",
        "error",
    ]
    assert (woman["path"], woman["label"]) == ("./show [2024].wav", "female")
    assert (man["path"], man["label"], man["error"]) == ("radio/deep/b.WAV", "male", None)
    assert "notes.txt" in run.err


def test_each_channel_on_request(cli, tmp_path):
    path = write_wav(tmp_path / "call.wav", np.column_stack([WOMAN, MAN]))
    for command in ("predict", "segment"):
        found = [
            (r["channel"], r["label"]) for r in cli(command, path, "--channel", "each").records
        ]
        assert found == [(0, "female"), (1, "male")]
    assert cli("predict", path, "--channel", 1).records[0]["label"] == "male"


def test_start_and_end_take_clock_times(cli):
    (record,) = cli("segment", SAMPLE, "--start", "0:13", "--end", "17").records
    assert (record["start"], record["end"], record["label"]) == (13, 17, "male")


def test_names_stay_text(cli, tmp_path):
    names = ["=1+1.wav", "a\x1b[31m\n.wav", os.fsdecode(b"caf\xe9.wav")]
    for name in names:
        write_wav(tmp_path / name, WOMAN[:16000])
    assert [record["path"] for record in cli("predict", *names).records] == names
    rows = list(csv.reader(io.StringIO(cli("predict", *names, "--format", "csv").out)))
    assert rows[1][0] == "'=1+1.wav"
    table = cli("predict", *names, "--format", "table").out
    assert "\x1b" not in table
    assert len(table.splitlines()) == 4


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "aac")])
def test_standard_input(tmp_path, name, codec):
    data = encode(tmp_path / name, MAN, codec).read_bytes()
    out = subprocess.check_output([*COMMAND, "predict", "-", "--format", "jsonl"], input=data)
    assert (json.loads(out)["path"], json.loads(out)["label"]) == ("-", "male")


def test_a_live_pipe_gets_segments_as_they_close(cli, tmp_path):
    path = write_wav(tmp_path / "a.wav", WHOLE)
    command = [*COMMAND, "segment", "-", "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(path.read_bytes()[:400_000])
        process.stdin.flush()
        first = process.stdout.readline()
        watchdog.cancel()
        rest = process.communicate(path.read_bytes()[400_000:])[0]
    live = [json.loads(line) | {"path": str(path)} for line in (first + rest).splitlines()]
    assert live == cli("segment", path).records


def test_a_terminal_gets_a_timeline():
    leader, follower = os.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    subprocess.run(
        [*COMMAND, "segment", SAMPLE], stdout=follower, stderr=follower, env=environment, check=True
    )
    shown = os.read(leader, 65536).decode()
    assert "\x1b[" in shown
    assert "FFF" in shown
    assert "female 0:00:07" in shown


def test_a_private_output_stays_private(cli, tmp_path):
    output = tmp_path / f"{'ẹ' * 83}.csv"  # as long as a name may be, in bytes
    output.touch(0o600)
    assert cli("predict", SAMPLE, "--output", output).status == 0
    assert "mixed" in output.read_text()
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 2


def test_turns_label_each_speaker(cli, tmp_path):
    line = "SPEAKER sample 1 {} 6 <NA> <NA> {} <NA> <NA>\n"
    (tmp_path / "a.rttm").write_text(line.format(0, "anna") + line.format(13, "ben"))
    other = write_wav(tmp_path / "other.wav", MAN)
    run = cli("predict", SAMPLE, other, "--turns", "a.rttm")
    found = [(record["speaker"], record["label"]) for record in run.records]
    assert found == [("anna", "female"), ("ben", "male"), (None, None)]
    assert "no turns" in run.records[2]["error"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["predict"], "at least one"),
        (["predict", "a.wav", "--model", "nowhere"], "not a model folder"),
        (["predict", "a.wav", "--output", "a.wav"], "would be overwritten"),
        (["predict", "a.wav", "--output", "."], "is a folder"),
        (["report", "a.wav", "--output", ".", "--model", "read later"], "is a folder"),
        (["predict", "a.wav", "--start", 3, "--end", 2], "must come after"),
        (["segment", "a.wav", "b.wav", "--format", "vtt"], "--output-dir"),
        (["predict", "a.wav", "--output", "/dev/full"], "no space left"),
        (["serve", "--host", "0.0.0.0"], "VOXGENDER_TOKEN"),
    ],
)
def test_mistakes_end_with_a_message(cli, tmp_path, words, cause, monkeypatch):
    monkeypatch.delenv("VOXGENDER_TOKEN", raising=False)
    before = write_wav(tmp_path / "a.wav", MAN).read_bytes()
    run = cli(*words)
    assert run.status == 2
    assert cause in run.err
    assert (tmp_path / "a.wav").read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"voxgender {command}" in capsys.readouterr().out
