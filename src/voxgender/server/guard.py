"""Everything that is decided before a request reaches a route: who may ask, and for how much."""

import asyncio
import hmac
import re
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxgender.server.settings import Limits, is_loopback

_JSON_MB = 16  # the most that is parsed in memory; uploads are spooled to disk
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (
        b"content-security-policy",
        b"default-src 'self'; style-src 'unsafe-inline'; img-src data:; media-src blob:; "
        b"frame-ancestors 'none'",
    ),
]


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "voxgender_requests", "Requests", ["route", "status"], registry=registry
        )
        self.latency = Histogram(
            "voxgender_request_seconds", "Time to answer", ["route"], registry=registry
        )
        self.audio = Counter("voxgender_audio_seconds", "Audio analysed", registry=registry)
        self.active = Gauge("voxgender_active", "Work in progress", ["kind"], registry=registry)


def error_response(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


class Guard:
    def __init__(self, app: ASGIApp, limits: Limits, token: str | None, metrics: Metrics) -> None:
        self._app, self._limits, self._token, self._metrics = app, limits, token, metrics
        self._active = {"http": 0, "websocket": 0}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kind = scope["type"]
        if kind == "lifespan":
            return await self._app(scope, receive, send)
        began, status, work = time.perf_counter(), 101, scope["path"].startswith("/v1/")

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"].endswith("http.response.start"):
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        connection = HTTPConnection(scope)
        try:
            self._check_caller(connection, private=work or scope["path"] == "/metrics")
            if work:
                self._check_load(kind)
                receive = self._limited(connection, receive) if kind == "http" else receive
        except HTTPException as refusal:
            await error_response(refusal)(scope, receive, sending)
        else:
            self._count(kind, work)
            try:
                await self._app(scope, receive, sending)
            finally:
                self._count(kind, -work)
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, status).inc()
        self._metrics.latency.labels(route).observe(time.perf_counter() - began)

    def _count(self, kind: str, change: int) -> None:
        self._active[kind] += change
        self._metrics.active.labels(kind).set(self._active[kind])

    def _check_caller(self, connection: HTTPConnection, private: bool) -> None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        name = re.sub(r":\d+$", "", host).strip("[]")
        if not self._token and not is_loopback(
            name
        ):  # another site's name, pointed at this machine
            raise HTTPException(403, "the Host header must be localhost or a loopback address")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "the Origin header shows that this is another site's page")
        if self._token and private:
            scheme, _, given = connection.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer":  # a browser's WebSocket cannot send headers
                streaming = connection.scope["type"] == "websocket"
                given = connection.query_params.get("token", "") if streaming else ""
            if not hmac.compare_digest(given.encode(), self._token.encode()):
                raise HTTPException(
                    401, "the API token is missing or wrong", {"WWW-Authenticate": "Bearer"}
                )

    def _check_load(self, kind: str) -> None:
        most = self._limits.max_requests if kind == "http" else self._limits.max_streams
        if self._active[kind] >= most:
            what = "requests" if kind == "http" else "streams"
            raise HTTPException(
                503, f"busy: the limit is {most} {what} at once", {"Retry-After": "2"}
            )

    def _limited(self, connection: HTTPConnection, receive: Receive) -> Receive:
        """Refuse a body that is too large, as declared or as it comes, or that stops coming."""
        idle, megabytes = self._limits.idle_seconds, self._limits.max_upload_mb
        if connection.scope["path"] == "/v1/export":
            megabytes = min(megabytes, _JSON_MB)
        received, complete = 0, False

        def check(size: int) -> None:
            if size > megabytes * 2**20:
                raise HTTPException(413, f"the upload is larger than the limit of {megabytes:g} MB")

        async def limited() -> Message:
            nonlocal received, complete
            try:
                async with asyncio.timeout(None if complete else idle):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(
                    408, f"the upload was idle for {idle:g} s", {"Connection": "close"}
                ) from None
            received += len(message.get("body", b""))
            complete = not message.get("more_body")
            check(received)
            return message

        check(int(connection.headers.get("content-length", 0)))
        return limited
