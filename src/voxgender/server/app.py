"""Puts the service together."""

import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from voxgender import __version__
from voxgender.errors import LimitError, VoxgenderError
from voxgender.formats.timelines import SUFFIXES
from voxgender.recognizer import Recognizer
from voxgender.reports import TEMPLATES, render_page
from voxgender.results import DISCLAIMER
from voxgender.server.guard import Guard, Metrics, error_response
from voxgender.server.live import live_routes
from voxgender.server.schemas import explain
from voxgender.server.settings import Limits
from voxgender.server.uploads import upload_routes

_MESSAGE_BYTES = 16 << 20


def create_app(
    recognizer: Recognizer, limits: Limits = Limits(), token: str | None = None
) -> FastAPI:
    app = FastAPI(
        title="voxgender",
        version=__version__,
        description=DISCLAIMER,
        docs=None,  # FastAPI's documentation pages load from other sites
    )
    metrics = Metrics()
    page = render_page("service.html", needs_token=bool(token), formats=SUFFIXES)
    app.add_middleware(Guard, limits=limits, token=token, metrics=metrics)
    app.include_router(upload_routes(recognizer, limits, metrics))
    app.include_router(live_routes(recognizer, limits, metrics))

    @app.exception_handler(HTTPException)
    @app.exception_handler(RequestValidationError)
    @app.exception_handler(VoxgenderError)
    async def refuse(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return error_response(error)
        cause = explain(error.errors()) if isinstance(error, RequestValidationError) else str(error)
        return error_response(HTTPException(413 if isinstance(error, LimitError) else 422, cause))

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__, "model": recognizer.model.folder.digest}

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def index() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/static/drawing.js", include_in_schema=False)
    async def drawing() -> FileResponse:
        return FileResponse(TEMPLATES / "drawing.js")

    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    return app


def serve(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        access_log=False,  # a WebSocket's address may hold the token
        log_level="warning",
        ws_max_size=_MESSAGE_BYTES,
        ws_per_message_deflate=False,  # PCM hardly shrinks
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])
