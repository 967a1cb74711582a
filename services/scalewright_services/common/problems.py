"""Errors as RFC 9457 problems, by one table from exception to status."""

import errno
import logging
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from scalewright import errors
from scalewright.api import Problem
from scalewright_db.connection import is_outage

MEDIA_TYPE = "application/problem+json"
_OGC = "http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0"
_RETRY_SECONDS = 1
_MOST_CHARACTERS = 2_000

log = logging.getLogger(__name__)


class MalformedError(errors.InputError):
    """A parameter or the body cannot be read."""


class TooLargeError(errors.InputError):
    """The request is over a stated limit."""


class StalledError(errors.ScalewrightError):
    """The client stopped sending."""


class UnknownKeyError(errors.ScalewrightError):
    """There is no key, or it is wrong or revoked."""


class ReadOnlyError(errors.ScalewrightError):
    """The key may change nothing."""


class NoSuchProcessError(errors.NotFoundError):
    pass


class NoSuchJobError(errors.NotFoundError):
    pass


class ResultNotReadyError(errors.NotFoundError):
    pass


class JobFailedError(errors.ScalewrightError):
    """For a cause other than its input."""


class UnavailableError(errors.ScalewrightError):
    """The service cannot answer anyone just now."""


class NotInstalledError(errors.ScalewrightError):
    """The server lacks an extra, so asking again will not help."""


class DiskFullError(errors.ScalewrightError):
    pass


STATUSES: dict[type[Exception], int] = {
    MalformedError: 400,
    UnknownKeyError: 401,
    ReadOnlyError: 403,
    errors.NotFoundError: 404,
    StalledError: 408,
    errors.StateError: 409,
    TooLargeError: 413,
    errors.ScalewrightError: 422,
    errors.OverloadError: 429,
    JobFailedError: 500,
    NotInstalledError: 501,
    errors.SetUpError: 503,
    UnavailableError: 503,
    DiskFullError: 507,
}
_TYPES: dict[type[Exception], str] = {
    NoSuchProcessError: f"{_OGC}/no-such-process",
    NoSuchJobError: f"{_OGC}/no-such-job",
    ResultNotReadyError: f"{_OGC}/result-not-ready",
}
_HEADERS = {
    # Not Basic, which a browser would remember and send on behalf of any other site.
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(_RETRY_SECONDS)},
    503: {"Retry-After": str(_RETRY_SECONDS)},
}
_ROUTING = {
    404: "There is nothing at this path. /api lists the paths.",
    405: "This path does not take that method. The Allow header lists those that it takes.",
}


def response_to(error: Exception, request_id: str) -> Response:
    error = _explained(error)
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        detail = _ROUTING.get(status, error.detail)
    elif isinstance(error, errors.ScalewrightError):
        status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
        detail, headers = str(error), _HEADERS.get(status)
    else:
        log.error("The request failed", exc_info=error)
        status, headers = 500, None
        detail = f"The server failed. Its operator can find the cause under request {request_id}."
    problem = Problem(
        type=_TYPES.get(type(error), "about:blank"),
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail[:_MOST_CHARACTERS].encode(errors="replace").decode(),
        request_id=request_id,
    )
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


def _explained(error: Exception) -> Exception:
    """Other libraries' errors as ours, where the cause is known."""
    if isinstance(error, RequestValidationError):
        clauses = (f"{problem['loc'][1]}: {problem['msg']}" for problem in error.errors())
        return MalformedError("; ".join(clauses).replace("Value error, ", ""))
    if isinstance(error, ClientDisconnect):
        return MalformedError("The body was cut short. Send it again.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        log.error("The storage is full")
        return DiskFullError(
            "The server's storage is full. Delete data sets or jobs, or tell its operator."
        )
    if is_outage(error):
        log.warning("The database is away or busy: %s", error)
        return UnavailableError("The database is away or busy. Try again shortly.")
    return error
