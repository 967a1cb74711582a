"""The stack's one address: a reverse proxy that holds no upload or download in memory."""

import asyncio
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from scalewright_cli.stack.listening import LOOPBACK

# A body up to this size is passed on in one piece, which is quicker.
SMALL_BYTES = 256 * 1024
RETRY_SECONDS = 2
# Well within the five seconds after which a service closes an idle connection.
IDLE_SECONDS = 2

_ONE_HOP = (
    *("Connection", "Expect", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization"),
    *("TE", "Trailer", "Transfer-Encoding", "Upgrade"),
)


class FrontDoor:
    """`port_for` gives the loopback port of the service that answers a path."""

    def __init__(self, port_for: Callable[[str], int]) -> None:
        self._port_for = port_for

    async def serve(self, listener: socket.socket, closing: asyncio.Event) -> None:
        # An upload may be cut short by its answer, so its connection is not used again.
        async with (
            _session(keepalive_timeout=IDLE_SECONDS) as self._requests,
            _session(force_close=True) as self._uploads,
        ):
            server = web.Server(
                self._forward, handler_cancellation=True, auto_decompress=False, access_log=None
            )
            runner = web.ServerRunner(server, shutdown_timeout=1)
            await runner.setup()
            await web.SockSite(runner, listener, backlog=2048).start()
            await closing.wait()
            await runner.cleanup()

    async def _forward(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            answer = await self._ask(request)
        except aiohttp.ClientError:
            return _unavailable()
        async with answer:
            return await _relay(answer, request)

    async def _ask(self, request: web.BaseRequest) -> aiohttp.ClientResponse:
        target = request.raw_path if request.raw_path[0] == "/" else request.rel_url.raw_path_qs
        # Given as a path, the query is not rewritten either.
        port = self._port_for(request.path)
        url = URL.build(scheme="http", host=LOOPBACK, port=port, path=target, encoded=True)
        headers = _end_to_end(request.headers)
        headers["X-Forwarded-For"] = ", ".join(
            [*headers.getall("X-Forwarded-For", []), request.remote or ""]
        )
        # A proxy in front may have ended TLS.
        is_secure = headers.get("X-Forwarded-Proto") == "https"
        headers["X-Forwarded-Proto"] = "https" if is_secure else "http"

        options: dict[str, Any] = {"headers": headers, "allow_redirects": False}
        is_small = (request.content_length or SMALL_BYTES + 1) <= SMALL_BYTES
        if not request.body_exists or (is_small and "Expect" not in request.headers):
            body = await request.read() or None
            return await self._requests.request(request.method, url, data=body, **options)
        # A service that hangs up on an upload in full flow can lose its own answer. So it is
        # asked first whether it wants the body, and is left to keep the connection open.
        headers["Connection"] = "keep-alive"
        return await self._uploads.request(
            request.method, url, data=_body(request), expect100=True, **options
        )


@contextmanager
def front_door(listener: socket.socket, port_for: Callable[[str], int]) -> Iterator[None]:
    """Answer on the listener, from a thread, for the length of the block."""
    loop, closing = asyncio.new_event_loop(), asyncio.Event()
    serving = FrontDoor(port_for).serve(listener, closing)
    thread = threading.Thread(target=loop.run_until_complete, args=[serving], daemon=True)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(closing.set)
        thread.join()
        loop.close()


def _session(**connections: Any) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, **connections),
        timeout=aiohttp.ClientTimeout(sock_connect=5),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
    )


async def _body(request: web.BaseRequest) -> AsyncIterator[bytes]:
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    async for chunk in request.content.iter_any():
        yield chunk


async def _relay(answer: aiohttp.ClientResponse, request: web.BaseRequest) -> web.StreamResponse:
    response = web.StreamResponse(status=answer.status, headers=_end_to_end(answer.headers))
    if not request.content.is_eof():
        response.force_close()
    try:
        await response.prepare(request)
        async for chunk in answer.content.iter_any():
            await response.write(chunk)
    except aiohttp.ClientError, ConnectionError:
        # An orderly end would pass half a download off as the whole.
        if request.transport:
            request.transport.abort()
    return response


def _end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    kept = headers.copy()
    for name in _ONE_HOP:
        kept.popall(name, None)
    return kept


def _unavailable() -> web.Response:
    problem = {
        "type": "about:blank",
        "title": "Service Unavailable",
        "status": 503,
        "detail": "The service is starting or restarting. Try again in a few seconds.",
    }
    return web.json_response(
        problem,
        status=503,
        content_type="application/problem+json",
        headers={"Retry-After": str(RETRY_SECONDS)},
    )
