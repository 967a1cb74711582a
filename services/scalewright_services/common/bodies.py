"""Request bodies, which are held to their limits both before and while they are read."""

from collections.abc import AsyncIterator
from typing import Any

import anyio
import orjson
from fastapi import Request
from pydantic import BaseModel, ValidationError

from scalewright.errors import InputError, in_plain_words
from scalewright_services.common import limits
from scalewright_services.common.problems import MalformedError, StalledError, TooLargeError


def chunks_of(request: Request, most_bytes: float, too_large: str) -> AsyncIterator[bytes]:
    """A body that declares itself too large is refused now, and any other when it proves so."""
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise TooLargeError(too_large)
    if request.headers.get("content-encoding", "identity") != "identity":
        raise MalformedError("Send the body without a Content-Encoding.")
    return _counted(request.stream(), most_bytes, too_large)


async def json_bytes(request: Request) -> bytes:
    too_large = (
        f"The body is over the limit of {limits.JSON_BYTES / 1e6:g} MB. Upload the data to "
        "/datasets, and name the data set."
    )
    return b"".join([chunk async for chunk in chunks_of(request, limits.JSON_BYTES, too_large)])


def parse_json(body: bytes) -> Any:
    try:
        document = orjson.loads(body)
        # orjson writes no more than 254 levels, which keeps later code clear of the stack's end.
        orjson.dumps(document)
    except orjson.JSONDecodeError as error:
        raise MalformedError(f"The body is not JSON: {error}.") from None
    except orjson.JSONEncodeError:
        raise MalformedError("The body is nested more than 254 levels deep.") from None
    return document


def validated[Model: BaseModel](model: type[Model], document: Any) -> Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise InputError(in_plain_words(error)) from None


async def _counted(
    chunks: AsyncIterator[bytes], most_bytes: float, too_large: str
) -> AsyncIterator[bytes]:
    size = 0
    while True:
        with anyio.move_on_after(limits.SILENT_SECONDS) as patience:
            chunk = await anext(chunks, None)
        if patience.cancelled_caught:
            raise StalledError(f"The body stopped for {limits.SILENT_SECONDS} s. Send it again.")
        if chunk is None:
            return
        if (size := size + len(chunk)) > most_bytes:
            raise TooLargeError(too_large)
        yield chunk
