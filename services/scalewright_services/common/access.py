"""Who is asking. The key is looked up for every request, so revoking it takes effect at once."""

from base64 import b64decode
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import Headers

from scalewright_db import keys
from scalewright_services.common.database import promptly
from scalewright_services.common.problems import ReadOnlyError, UnknownKeyError
from scalewright_services.routes import SERVICES

_OF_EACH_SERVICE = ("/livez", "/readyz", "/metrics", "/api", "/openapi.json")
# These tell nothing of any project. Every other path needs a key, whether or not it exists.
OPEN_PATHS = frozenset(
    {"/", "/conformance", *_OF_EACH_SERVICE}
    | {f"/{name}{path}" for name in SERVICES for path in _OF_EACH_SERVICE}
)

SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "basic": {"type": "http", "scheme": "basic", "description": "The key is the password."},
}


async def authenticate(headers: Headers) -> keys.Caller:
    secret = _secret_in(headers)
    if not secret:
        raise UnknownKeyError("Send an API key, as in the header `Authorization: Bearer KEY`.")
    caller = await promptly(lambda connection: keys.authenticate(connection, secret))
    if caller is None:
        raise UnknownKeyError(
            "The API key is wrong or revoked. `scalewright keys create` makes a new one."
        )
    return caller


def require_writing(caller: keys.Caller, deed: str = "change anything") -> None:
    if not caller.can_write:
        raise ReadOnlyError(f"A read-only key cannot {deed}. Use a read-write key.")


def _secret_in(headers: Headers) -> str:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.strip()
    if scheme.lower() == "basic":
        try:
            user, _, password = b64decode(value).decode().partition(":")
        except ValueError:
            return ""
        return password or user
    return headers.get("x-api-key", "")


async def _reader(request: Request) -> keys.Caller:
    return request.state.caller


async def _writer(request: Request) -> keys.Caller:
    require_writing(request.state.caller)
    return request.state.caller


Reader = Annotated[keys.Caller, Depends(_reader)]
Writer = Annotated[keys.Caller, Depends(_writer)]
