"""Errors that a user can remedy. Each message states the cause and the remedy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ScalewrightError(Exception):
    """Base of every error that is the caller's to fix."""


class InputError(ScalewrightError):
    """The data or a parameter cannot be used as given."""


class OutputError(ScalewrightError):
    """The result cannot be written where it was asked for."""


class SpecificationError(ScalewrightError):
    """The map specification is unreadable, or does not fit the data."""


class SetUpError(ScalewrightError):
    """A server cannot be started or reached, or a setting is missing."""


class NotFoundError(ScalewrightError):
    """The project has no such data set, job or feature."""


class StateError(ScalewrightError):
    """The request is sound, but clashes with what is stored, or comes too early."""


class OverloadError(ScalewrightError):
    """There is too much work already. The same request may succeed later."""


def in_plain_words(error: "ValidationError") -> str:
    """One clause for each rejected field, without pydantic's links and type names."""
    clauses = []
    for problem in error.errors():
        field = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "no such setting"
        clauses.append(f"{field}: {message}" if field else message)
    return "; ".join(clauses)
