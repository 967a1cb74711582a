"""What every request passes through: its id, its key, its errors, its log line and its metrics."""

import logging
import re
import time
from uuid import uuid4

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scalewright_services.common import access, database, metrics, problems
from scalewright_workers import logs

_SANE_ID = re.compile(r"[\w.:=-]{1,100}", re.ASCII)
_PROBES = ("/livez", "/readyz", "/metrics")

log = logging.getLogger(__name__)


class Gateway:
    """ASGI middleware. A handler names the job that it deals with in `request.state.job_id`."""

    def __init__(self, app: ASGIApp, service: str) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, request = time.perf_counter(), 0, Request(scope)
        given = request.headers.get("x-request-id", "")
        request_id = request.state.request_id = given if _SANE_ID.fullmatch(given) else uuid4().hex
        if request.headers.get("x-forwarded-proto", "").startswith("https"):
            scope["scheme"] = "https"
        if scope["method"] == "HEAD":
            # The server keeps its own copy of the scope, and leaves out the body.
            scope = {**scope, "method": "GET"}

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers["X-Request-ID"] = request_id
                headers["X-Content-Type-Options"] = "nosniff"
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        in_progress = metrics.IN_PROGRESS.labels(self._service)
        with logs.context(request_id=request_id), in_progress.track_inprogress():
            try:
                if scope["path"] not in access.OPEN_PATHS:
                    database.refuse_if_crowded()
                    request.state.caller = await access.authenticate(request.headers)
                await self._app(scope, receive, send_marked)
            except Exception as error:
                if status:
                    raise
                await problems.response_to(error, request_id)(scope, receive, send_marked)
            finally:
                self._report(request.method, scope, status, time.perf_counter() - started)

    def _report(self, method: str, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "") or "unrouted"
        metrics.record(self._service, method, route, status, seconds)
        caller, job_id = map(scope["state"].get, ("caller", "job_id"))
        fields = {
            "service": self._service,
            "method": method,
            "path": scope["path"],
            "status": status,
            "ms": round(seconds * 1000, 1),
        }
        if caller:
            fields |= {"project": caller.project, "key_id": caller.key_id}
        if job_id:
            fields["job_id"] = str(job_id)
        is_routine = status == 200 and route.endswith(_PROBES)
        log.log(logging.DEBUG if is_routine else logging.INFO, "request", extra=fields)
