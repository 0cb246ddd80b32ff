"""The routes that take a file."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Query, Request, UploadFile
from fastapi.responses import PlainTextResponse

from voxgender.audio import Audio
from voxgender.audio.decode import Block
from voxgender.batch.jobs import SegmentJob
from voxgender.errors import AudioError, VoxgenderError
from voxgender.formats.timelines import ONE_CHANNEL, SUFFIXES, WRITERS, render
from voxgender.recognizer import Recognizer
from voxgender.results import Record
from voxgender.server.guard import Metrics
from voxgender.server.schemas import (
    Excerpt,
    ExportedRecord,
    Overview,
    PredictionRecord,
    Problem,
    SegmentRecord,
)
from voxgender.server.settings import Limits

_PEAKS = 2000
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": cause}
    for status, cause in {
        400: "The body is malformed",
        401: "The API token is missing or wrong",
        403: "The request comes from another site",
        408: "The upload stopped coming",
        413: "The upload is too large or too long",
        422: "The file is not audio, or a parameter is wrong",
        503: "The server is busy; see Retry-After",
    }.items()
}
Options = Annotated[Excerpt, Query()]
Exported = Annotated[list[ExportedRecord], Body(min_length=1)]
Format = Annotated[str, Query(json_schema_extra={"enum": list(SUFFIXES)})]


class _Outlined(Audio):
    """Notes the waveform's peak in every 20 ms on the way past."""

    def __iter__(self) -> Iterator[Block]:
        self._peaks, offset = [], 0
        for block, rate in super().__iter__():
            starts = np.arange(offset, block.shape[1], step := rate // 50)
            offset = (offset - block.shape[1]) % step
            if len(starts):
                self._peaks.append(np.maximum.reduceat(block, starts, axis=1).max(axis=0))
            yield block, rate

    def outline(self) -> list[float]:
        peaks = np.concatenate(self._peaks).astype(float).clip(0)
        starts = np.linspace(0, len(peaks), min(_PEAKS, len(peaks)), endpoint=False).astype(int)
        return list((np.maximum.reduceat(peaks, starts) / (peaks.max() or 1)).round(3))


async def _check_form(request: Request) -> None:
    """FastAPI would pass over any other field, and all files but the last."""
    names = [name for name, _ in (await request.form()).multi_items()]
    if others := [name for name in names if name != "file"]:
        raise VoxgenderError(f"unknown form field {others[0][:40]!r}: options go in the query")
    if len(names) > 1:
        raise VoxgenderError(f"{len(names)} files: send one in each request")


def _exported(segments: list[ExportedRecord], form: str) -> str:
    channels = {segment.channel for segment in segments}
    if form in WRITERS and len({segment.path for segment in segments}) > 1:
        raise VoxgenderError(f"the segments have several paths: export {form} for one at a time")
    if len(channels) > 1 and (form in ONE_CHANNEL or None in channels):
        raise VoxgenderError(f"the segments have several channels: export {form} for one at a time")
    columns = SegmentJob(channel=None if None in channels else "each").columns
    return render([segment.model_dump(include={*columns}) for segment in segments], form, columns)


def upload_routes(recognizer: Recognizer, limits: Limits, metrics: Metrics) -> APIRouter:
    router = APIRouter(prefix="/v1", responses=_REFUSALS)
    # A thread for each request that is let in, so that none waits behind a long one.
    threads = ThreadPoolExecutor(limits.max_requests)

    async def analyse(
        request: Request, file: UploadFile, options: Excerpt, outline: bool = False
    ) -> Record:
        await _check_form(request)
        gone = asyncio.ensure_future(request.receive())  # after the body, only a disconnect is left

        def check_client() -> None:
            if gone.done():
                raise AudioError("the client has gone")

        def work() -> Record:
            audio = (_Outlined if outline else Audio)(
                file.file,
                start=options.start,
                end=options.end,
                max_seconds=limits.max_seconds,
                on_progress=check_client,
            )
            prediction, timeline = recognizer.analyse(audio, options.channel)
            metrics.audio.inc(prediction.duration)
            shared = {"path": file.filename or "", "warning": prediction.warning}
            return {
                "prediction": vars(prediction) | shared,
                "segments": [vars(segment) | shared for segment in timeline],
                "peaks": audio.outline() if isinstance(audio, _Outlined) else [],
            }

        try:
            return await asyncio.wrap_future(threads.submit(work))
        finally:
            gone.cancel()

    @router.post("/predict", response_model=PredictionRecord)
    async def predict(request: Request, file: UploadFile, options: Options) -> Any:
        """Label a clip."""
        return (await analyse(request, file, options))["prediction"]

    @router.post("/segment", response_model=list[SegmentRecord])
    async def segment(request: Request, file: UploadFile, options: Options) -> Any:
        """Cut a recording into contiguous segments."""
        return (await analyse(request, file, options))["segments"]

    @router.post("/overview", response_model=Overview)
    async def overview(request: Request, file: UploadFile, options: Options) -> Any:
        """The label, the segments and the waveform's outline, in one pass."""
        return await analyse(request, file, options, outline=True)

    @router.post("/export", response_class=PlainTextResponse)
    def export(segments: Exported, format: Format) -> Any:
        """Write one recording's segments in another tool's format."""
        return _exported(segments, format).encode("utf-8", "backslashreplace")

    return router
