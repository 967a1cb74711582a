"""The front door, before the web server that the services use."""

import gzip
import hashlib
import http.client
import json
import queue
import socket
import threading
import time
from contextlib import closing

import httpx
import psutil
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from scalewright_cli.stack.front_door import front_door
from scalewright_cli.stack.listening import LOOPBACK, address_of, free_port, listen

MEGABYTE = bytes(range(256)) * 4096
PACKED = gzip.compress(b"map" * 100)
OUTCOMES = queue.Queue()


async def echo(request):
    digest, size = hashlib.sha256(), 0
    async for chunk in request.stream():
        digest.update(chunk)
        size += len(chunk)
    target = [request.scope[part].decode("latin-1") for part in ("raw_path", "query_string")]
    headers = dict(request.headers)
    return JSONResponse(
        {"target": target, "headers": headers, "size": size, "digest": digest.hexdigest()}
    )


async def refuse(request):
    size, limit = 0, int(request.query_params["after"])
    if limit:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > limit:
                break
    return Response("too large", status_code=413)


async def outcome(request):
    try:
        await request.body()
        OUTCOMES.put("complete")
    except ClientDisconnect:
        OUTCOMES.put("abandoned")
    return Response()


async def download(request):
    async def chunks():
        for _ in range(int(request.query_params["megabytes"])):
            yield MEGABYTE
        if "fail" in request.query_params:
            raise OSError

    return StreamingResponse(chunks())


async def packed(_):
    headers = {"Content-Encoding": "gzip", "Location": "/elsewhere", "Set-Cookie": "who=first"}
    return Response(PACKED, status_code=303, headers=headers)


@pytest.fixture(scope="module")
def door():
    handlers = {f"/{each.__name__}": each for each in (refuse, outcome, download, packed)}
    handlers["/{rest:path}"] = echo
    routes = [Route(path, handler, methods=["GET", "POST"]) for path, handler in handlers.items()]
    service = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_config=None))
    with listen(LOOPBACK, 0) as behind, listen(LOOPBACK, 0) as listener:
        port, closed = behind.getsockname()[1], free_port()
        thread = threading.Thread(target=service.run, args=[[behind]])
        thread.start()
        with front_door(listener, lambda path: closed if path == "/down" else port):
            yield httpx.URL(address_of(listener))
        service.should_exit = True
        thread.join()


def megabytes(count):
    return (MEGABYTE for _ in range(count))


def memory_mb():
    return psutil.Process().memory_info().rss / 2**20


@pytest.mark.parametrize(
    ("path", "query"),
    [("/a%2Fb/../c//%7e%C3%A9", "q=a+b%20c&q=%2f&crs=http://x/y&&z"), ("//two", "a=%zz|[]")],
)
def test_the_path_and_query_arrive_byte_for_byte(door, path, query):
    with closing(http.client.HTTPConnection(door.host, door.port)) as connection:
        connection.request("GET", f"{path}?{query}")
        assert json.load(connection.getresponse())["target"] == [path, query]


def test_the_service_learns_what_the_client_asked_for(door):
    with closing(http.client.HTTPConnection(door.host, door.port)) as connection:
        connection.request("GET", "/", headers={"Host": "maps.example:81", "Prefer": "x"})
        assert json.load(connection.getresponse())["headers"] == {
            "host": "maps.example:81",
            "accept-encoding": "identity",
            "prefer": "x",
            "x-forwarded-for": LOOPBACK,
            "x-forwarded-proto": "http",
        }
    behind_tls = httpx.get(door, headers={"X-Forwarded-Proto": "https"})
    assert behind_tls.json()["headers"]["x-forwarded-proto"] == "https"


def test_compression_redirects_and_cookies_are_left_to_the_two_ends(door):
    with httpx.stream("GET", door.join("/packed")) as response:
        assert (response.status_code, b"".join(response.iter_raw())) == (303, PACKED)
    seen = httpx.post(door, content=PACKED, headers={"Content-Encoding": "gzip"}).json()
    assert seen["digest"] == hashlib.sha256(PACKED).hexdigest()
    assert "cookie" not in seen["headers"]
    assert httpx.head(door.join("/packed")).headers["Content-Length"] == str(len(PACKED))


@pytest.mark.parametrize("headers", [{}, {"Content-Length": str(300 * 2**20)}])
def test_an_upload_is_not_held_in_memory(door, headers):
    digest, memory = hashlib.sha256(), []

    def chunks():
        for chunk in megabytes(300):
            digest.update(chunk)
            memory.append(memory_mb())
            yield chunk

    seen = httpx.post(door, content=chunks(), headers=headers).json()
    assert seen["digest"] == digest.hexdigest()
    assert seen["headers"].get("content-length") == headers.get("Content-Length")
    assert max(memory) - memory[0] < 50


def test_an_abandoned_upload_does_not_look_complete(door):
    def chunks():
        yield from megabytes(20)
        raise EOFError

    with pytest.raises(EOFError):
        httpx.post(door.join("/outcome"), content=chunks())
    assert OUTCOMES.get(timeout=5) == "abandoned"


def test_a_download_waits_for_a_slow_client(door):
    before = memory_mb()
    with httpx.stream("GET", door.join("/download?megabytes=300")) as response:
        time.sleep(1)
        assert memory_mb() - before < 50
        assert sum(map(len, response.iter_raw())) == 300 * 2**20


def test_a_broken_download_does_not_look_complete(door):
    with pytest.raises(httpx.TransportError):
        httpx.get(door.join("/download?megabytes=2&fail"))


@pytest.mark.parametrize("after", [0, 5_000_000])
def test_an_early_refusal_reaches_a_client_that_only_listens_after_sending(door, after):
    for _ in range(3):
        response = httpx.post(door.join(f"/refuse?after={after}"), content=megabytes(100))
        assert (response.status_code, response.text) == (413, "too large")
        assert httpx.post(door, content=megabytes(1)).json()["size"] == 2**20


@pytest.mark.parametrize(("path", "status"), [("/refuse?after=0", b"413"), ("/", b"100")])
def test_a_client_that_asks_first_gets_the_verdict_of_the_service(door, path, status):
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {10**11}\r\nExpect: 100-continue"
    with socket.create_connection((door.host, door.port), timeout=5) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(1000).split()[1] == status


def test_a_service_that_is_down_is_a_problem_worth_retrying(door):
    for response in (
        httpx.get(door.join("/down")),
        httpx.post(door.join("/down"), content=megabytes(20)),
    ):
        assert response.status_code == response.json()["status"] == 503
        assert response.headers["Content-Type"].startswith("application/problem+json")
        assert int(response.headers["Retry-After"]) > 0
