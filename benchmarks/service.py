"""A bounded load on a server that this starts on 127.0.0.1. The clients share its cores."""

import argparse
import asyncio
import http.client
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from websockets.asyncio.client import connect

from benchmarks.inputs import Inputs
from benchmarks.markdown import table
from benchmarks.timing import VOXGENDER
from voxgender.audio import RATE, Audio, load

_STREAMS, _STREAM_SECONDS, _CHUNK = 100, 30, 0.1


def upload(port: int, route: str, files: list[bytes]) -> list[float]:
    """Send each over one connection, and return how long each took."""
    connection, times = http.client.HTTPConnection("127.0.0.1", port, timeout=120), []
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    for data in files:
        began, kind = time.perf_counter(), {"Content-Type": "multipart/form-data; boundary=edge"}
        connection.request("POST", f"/v1/{route}", head + data + b"\r\n--edge--\r\n", kind)
        response = connection.getresponse()
        body = response.read()
        assert response.status == 200, body
        times.append(time.perf_counter() - began)
    return times


def eight_clients(port: int, clips: list[bytes]) -> str:
    began = time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        times = np.concatenate(
            [*pool.map(lambda n: upload(port, "predict", clips[n::8]), range(8))]
        )
    rate = len(times) / (time.perf_counter() - began)
    return f"{rate:.0f} a second, p95 {1000 * np.quantile(times, 0.95):.0f} ms"


async def listen(port: int, pcm: bytes, number: int) -> list[float]:
    """Send in real time; return how long after its audio each answer came."""
    await asyncio.sleep(number / _STREAMS)
    async with connect(f"ws://127.0.0.1:{port}/v1/stream", proxy=None) as socket:
        began, size = time.perf_counter(), int(2 * RATE * _CHUNK)

        async def send() -> None:
            for count, first in enumerate(range(0, len(pcm), size), 1):
                await asyncio.sleep(began + count * _CHUNK - time.perf_counter())
                await socket.send(pcm[first : first + size])
            await socket.send("end")

        sending, lags = asyncio.create_task(send()), []
        async for text in socket:
            if (message := json.loads(text))["type"] != "segment":
                lags.append(time.perf_counter() - began - message.get("time", _STREAM_SECONDS))
        await sending
        assert message["type"] == "end", message
    return lags


async def live(port: int, pcm: bytes) -> str:
    lags = np.concatenate(await asyncio.gather(*(listen(port, pcm, n) for n in range(_STREAMS))))
    p95, most = 1000 * np.quantile(lags, [0.95, 1])
    return f"answers trail the audio by {p95:.0f} ms at p95, {most:.0f} ms at most"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    inputs = Inputs(parser.parse_args().corpora)
    clips, hour = (
        [path.read_bytes() for path in inputs.clips()],
        inputs.recording("mp3", 60).read_bytes(),
    )
    samples = load(Audio(inputs.recording("wav", 5), end=_STREAM_SECONDS))[0]
    with subprocess.Popen([VOXGENDER, "serve", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr
            port, process = (
                int(server.stderr.readline().split(b":")[-1].strip(b"/\n")),
                psutil.Process(server.pid),
            )
            rounds = [(eight_clients(port, clips), process.memory_info().rss) for _ in range(5)]
            lines = [
                ["4-second clips, 8 clients (the last 2,000)", rounds[-1][0]],
                [
                    "Memory after each 2,000 of 10,000 requests",
                    ", ".join(f"{r / 1e6:.0f}" for _, r in rounds) + " MB",
                ],
                ["An hour of MP3, alone", f"{upload(port, 'segment', [hour])[0]:.1f} s"],
            ]
            with ThreadPoolExecutor(1) as pool:
                long = pool.submit(upload, port, "segment", [hour])
                lines.append(
                    ["Clips, 8 clients, during that upload", eight_clients(port, clips[:600])]
                )
                assert not long.done()
            pcm = (samples * 32767).astype("<i2").tobytes()
            lines.append(
                [f"{_STREAMS} live streams of {_STREAM_SECONDS} s", asyncio.run(live(port, pcm))]
            )
        finally:
            server.terminate()
    table(["Load", "Result"], lines)


if __name__ == "__main__":
    main()
