"""The WebSocket route: PCM in; provisional labels and final segments out."""

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from voxgender.audio.pcm import Pcm
from voxgender.concurrency import available_cores
from voxgender.errors import AudioError, LimitError, VoxgenderError
from voxgender.recognizer import Recognizer
from voxgender.results import Record
from voxgender.server.guard import Metrics
from voxgender.server.schemas import StreamFormat, explain
from voxgender.server.settings import Limits

_GATHER = 0.4  # seconds of audio to a run of the model
_POLICY_VIOLATION = 1008


class _Session:
    def __init__(self, recognizer: Recognizer, form: StreamFormat, max_seconds: float) -> None:
        self._stream, self._form = recognizer.listen(form.rate, form.channels), form
        self._pcm, self._max_seconds = Pcm(form.encoding, form.channels), max_seconds
        self.seconds = 0.0

    def take(self, data: bytes) -> bool:
        """Messages may end anywhere, even inside a sample. True when there is enough to analyse."""
        self._pcm.held += data
        self.seconds += len(data) / self._pcm.frame / self._form.rate
        if self.seconds > self._max_seconds:
            raise LimitError(f"the stream is longer than the limit of {self._max_seconds:g} s")
        return len(self._pcm.held) >= int(_GATHER * self._form.rate) * self._pcm.frame

    def answer(self, last: bool) -> list[Record]:
        segments = self._stream.feed(self._pcm.take()) + (self._stream.finish() if last else [])
        state = self._stream.prediction if last else self._stream.provisional
        messages = [{"type": "segment"} | vars(segment) for segment in segments]
        return [*messages, {"type": "end" if last else "provisional"} | vars(state)]


def live_routes(recognizer: Recognizer, limits: Limits, metrics: Metrics) -> APIRouter:
    router, threads = APIRouter(prefix="/v1"), ThreadPoolExecutor(available_cores())

    async def converse(socket: WebSocket, session: _Session) -> None:
        last = False
        while not last:
            async with asyncio.timeout(limits.idle_seconds):
                message = await socket.receive()
            if message["type"] == "websocket.disconnect":
                return
            if (text := message.get("text")) is not None and text != "end":
                raise AudioError("send PCM as binary messages, then the text 'end'")
            last = text is not None
            if last or session.take(message["bytes"]):
                for answer in await asyncio.wrap_future(threads.submit(session.answer, last)):
                    await socket.send_json(answer)
        await socket.close()

    @router.websocket("/stream")
    async def stream(socket: WebSocket) -> None:
        with contextlib.suppress(WebSocketDisconnect):
            await socket.accept()
            try:
                form = StreamFormat.model_validate(dict(socket.query_params))
                session = _Session(recognizer, form, limits.max_seconds)
                try:
                    return await converse(socket, session)
                finally:
                    metrics.audio.inc(session.seconds)
            except ValidationError as error:
                cause = explain(error.errors())
            except TimeoutError:
                cause = f"the stream was idle for {limits.idle_seconds:g} s"
            except VoxgenderError as error:
                cause = str(error)
            await socket.send_json({"type": "error", "error": cause})
            await socket.close(_POLICY_VIOLATION)

    return router
