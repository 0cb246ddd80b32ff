import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.conftest import COMMAND
from tests.processes import running, wait_until
from tests.sounds import MAN, RATE, SAMPLE, WHOLE, WOMAN, pcm, write_wav


class Server(httpx.Client):
    def upload(self, route, data, name="a.wav", **options):
        return self.post(f"/v1/{route}", files={"file": (name, data)}, **options)

    def stream_to(self, query="", **options):
        return connect(
            f"ws://127.0.0.1:{self.base_url.port}/v1/stream?{query}", proxy=None, **options
        )

    @contextlib.contextmanager
    def stalled_upload(self, size):
        with socket.create_connection(("127.0.0.1", self.base_url.port)) as client:
            client.sendall(
                b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
                b"Authorization: Bearer secret\r\n"
                b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
                b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%s'
                % (size + 1000, bytes(size))
            )
            yield client


@contextlib.contextmanager
def serving(*words, token=""):
    environment = os.environ | {"VOXGENDER_TOKEN": token}
    with running(
        *COMMAND, "serve", "--port", 0, *words, stderr=subprocess.PIPE, env=environment
    ) as process:
        url = process.stderr.readline().split()[-1].decode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        with Server(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
            client.url, client.pid = url, process.pid
            assert client.get("/healthz").json()["status"] == "ok"
            yield client
        process.terminate()
        assert b"Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def server():
    with serving() as client:
        yield client


@pytest.fixture(scope="module")
def strict():
    limits = "--max-upload-mb 1 --max-seconds 10 --max-requests 1 --max-streams 1 --idle-seconds 2"
    with serving(*limits.split(), token="secret") as client:
        yield client


@pytest.mark.parametrize("route", ["predict", "segment"])
def test_answers_are_the_command_lines(server, cli, route):
    answer = server.upload(route, SAMPLE.read_bytes(), str(SAMPLE), params={"start": 2}).json()
    assert (answer if route == "segment" else [answer]) == cli(route, SAMPLE, "--start", 2).records
    assert f'route="/v1/{route}",status="200"' in server.get("/metrics").text


def test_a_stream_ends_with_the_files_segments(server, recognizer):
    data, messages = pcm(WHOLE), []
    with server.stream_to(f"rate={RATE}") as stream:
        stream.send(data[: 2 * RATE])
        assert json.loads(stream.recv(30))["label"] == "female"
        for first in range(2 * RATE, len(data), 3333):
            stream.send(data[first : first + 3333])
        stream.send("end")
        messages = [json.loads(message) for message in stream]
    timeline = recognizer.segment(np.frombuffer(data, "<i2"), RATE)
    assert [m for m in messages if m["type"] == "segment"] == [
        {"type": "segment"} | vars(s) for s in timeline
    ]
    assert (messages[-1]["type"], messages[-1]["label"]) == ("end", "mixed")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"junk" * 999, "not audio"),
        (b"ffconcat version 1.0\nfile a.wav\n", "playlist"),
    ],
    ids=["empty", "junk", "playlist"],
)
def test_junk_is_refused_by_name(server, data, cause):
    response = server.upload("predict", data)
    assert response.status_code == 422
    assert cause in response.json()["error"]


def test_nothing_in_a_request_is_passed_over(server):
    file = ("file", ("a.mp3", SAMPLE.read_bytes()))
    for request, cause in (
        ({"files": [file], "params": {"stop": 6}}, "'stop': choose from start, end, channel"),
        ({"files": [file], "data": {"end": "6"}}, "'end': options go in the query"),
        ({"files": [file, file]}, "2 files"),
        ({"content": SAMPLE.read_bytes()}, "multipart"),
    ):
        response = server.post("/v1/predict", **request)
        assert response.status_code == 422
        assert cause in response.json()["error"]


@pytest.mark.parametrize("form", ["csv", "jsonl", "rttm", "textgrid"])
@pytest.mark.parametrize("channel", [0, "each"])
def test_exports_are_the_command_lines(server, cli, tmp_path, form, channel):
    words = "segment", write_wav(tmp_path / "a.wav", np.c_[WOMAN[: 3 * RATE], MAN[: 3 * RATE]])
    records = cli(*words, "--channel", channel).records
    exported = server.post("/v1/export", params={"format": form}, json=records)
    assert exported.text == cli(*words, "--channel", channel, "--format", form).out


@pytest.mark.parametrize(
    ("other", "cause"),
    [({"path": "b"}, "paths"), ({"channel": 1}, "channels"), ({"start": 3}, "ends before")],
)
def test_an_export_is_refused_what_it_cannot_hold(server, other, cause):
    record = {"path": "a", "channel": 0, "start": 0, "end": 2, "label": "male"}
    response = server.post("/v1/export?format=vtt", json=[record, record | other])
    assert response.status_code == 422
    assert cause in response.json()["error"]


def test_no_page_that_loads_from_other_sites_is_served(server):
    statuses = [server.get(path).status_code for path in ("/docs", "/redoc", "/openapi.json")]
    assert statuses == [404, 404, 200]


def test_other_sites_are_refused(server):
    for headers in (
        {"Host": "example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ):
        assert server.upload("predict", b"", headers=headers).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        server.stream_to(origin="http://example.test")


def test_the_token_is_needed(strict):
    for path in ("/v1/predict", "/metrics"):
        assert strict.post(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    with pytest.raises(InvalidStatus, match="401"):
        strict.stream_to()


def test_limits_on_uploads(strict):
    def in_pieces():
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        yield bytes(2**20 + 1)

    undeclared = {
        "content": in_pieces(),
        "headers": {"Content-Type": "multipart/form-data; boundary=x"},
    }
    for response, cause in (
        (strict.upload("predict", bytes(2**20)), "1 MB"),
        (strict.post("/v1/predict", **undeclared), "1 MB"),
        (strict.upload("predict", SAMPLE.read_bytes()), "10 s"),
    ):
        assert response.status_code == 413
        assert cause in response.json()["error"]


def test_overload_gets_503_and_an_idle_upload_408(strict):
    with strict.stalled_upload(10) as client:
        wait_until(lambda: 'active{kind="http"} 1' in strict.get("/metrics").text)
        response = strict.upload("predict", b"")
        assert (response.status_code, response.headers["Retry-After"]) == (503, "2")
        assert b" 408 " in client.recv(999)


@pytest.mark.parametrize(
    ("query", "message", "cause"),
    [
        ("rate=5", None, "outside"),
        ("rate=x", None, "rate"),
        ("sample_rate=48000", None, "unknown parameter 'sample_rate'"),
        ("", "hello", "binary"),
        ("", WOMAN[:RATE].tobytes(), "look like f32le"),
        ("", bytes(400_000), "10 s"),
        ("", None, "idle"),
    ],
    ids=["rate", "not a number", "misspelt", "text", "floats", "long", "idle"],
)
def test_limits_on_streams(strict, query, message, cause):
    wait_until(lambda: 'active{kind="websocket"} 1' not in strict.get("/metrics").text)
    with strict.stream_to(f"token=secret&{query}") as stream:
        if message:
            stream.send(message)
        if cause == "idle":
            with pytest.raises(InvalidStatus, match="503"):
                strict.stream_to("token=secret")
        assert cause in json.loads(stream.recv(30))["error"]


def test_nothing_is_kept_when_a_client_disconnects(server):
    def temporary_files():
        with contextlib.suppress(FileNotFoundError):
            links = Path(f"/proc/{server.pid}/fd").iterdir()
            return sum("(deleted)" in os.readlink(link) for link in links if int(link.name) > 2)

    with server.stalled_upload(3_000_000):
        wait_until(temporary_files)
    wait_until(lambda: temporary_files() == 0)
    assert psutil.Process(server.pid).is_running()


def test_schemathesis_finds_no_server_error(server, tmp_path):
    program = Path(sys.executable).with_name("schemathesis")
    options = "--checks not_a_server_error --max-examples 30 --seed 1 --phases coverage,fuzzing"
    run = subprocess.run(
        [program, "run", f"{server.url}openapi.json", *options.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout


def test_the_page_by_keyboard_on_a_phone(server, browse, tmp_path):
    (tmp_path / "<b>.mp3").write_bytes(SAMPLE.read_bytes())
    (tmp_path / "junk.wav").write_text("junk")
    page = browse(server.url, width=360)
    page.on("filechooser", lambda _: None)  # Playwright needs a moment to start intercepting
    page.reload()
    page.keyboard.press("Tab")
    expect(page.locator("#choose")).to_be_focused()
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files([tmp_path / "<b>.mp3", tmp_path / "junk.wav"])
    expect(page.locator(".card").first).to_contain_text(
        "<b>.mp3 Female and male voices", timeout=30_000
    )
    expect(page.locator(".card").last).to_contain_text("not audio")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator(".next").first.press("Enter")
    expect(page.locator(".now").first).to_contain_text("music")
    page.locator(".details > canvas").click(position={"x": 260, "y": 5})
    expect(page.locator(".now").first).to_contain_text(" male, confidence")
    page.locator("select").first.select_option("vtt")
    with page.expect_download() as download:
        page.locator(".download").first.press("Enter")
    assert download.value.path().read_text().startswith("WEBVTT\n\n00:00:00.000 --> ")


def test_the_page_explains_a_failed_upload(server, browse):
    page = browse(server.url)
    for answer, cause in (
        (lambda route: route.fulfill(status=413, body="<html>a proxy"), "too large"),
        (lambda route: route.abort(), "could not be sent"),
    ):
        page.route("**/v1/overview", answer)
        page.set_input_files("#files", SAMPLE)
        expect(page.locator(".card .problem").first).to_contain_text(cause)


def test_the_microphone(server, browse, tmp_path):
    voice = write_wav(tmp_path / "voice.wav", np.concatenate([WOMAN[: 4 * RATE], MAN, MAN]))
    fake = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
    page = browse(server.url, *fake, f"--use-file-for-fake-audio-capture={voice}")
    page.click("#microphone")
    for words in ("Sounds female", "Sounds male"):
        expect(page.locator("#live-label")).to_contain_text(words, timeout=20_000)
    page.click("#microphone")
    expect(page.locator(".card .times")).to_contain_text("Speaking time", timeout=20_000)
