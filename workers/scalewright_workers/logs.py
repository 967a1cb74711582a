"""Logs as JSON lines on standard error, each with the ids of the request or job in hand."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pythonjsonlogger.orjson import OrjsonFormatter

_fields: ContextVar[dict[str, object]] = ContextVar("fields")


def configure() -> None:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger"}
    handler.setFormatter(
        OrjsonFormatter([*names, "message"], rename_fields=names, timestamp="time")
    )
    handler.addFilter(_add_fields)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("scalewright_workers", "scalewright_services"):
        logging.getLogger(package).setLevel(logging.INFO)


@contextmanager
def context(**fields: object) -> Iterator[None]:
    """Add the fields to all that is logged within."""
    token = _fields.set(_fields.get({}) | fields)
    try:
        yield
    finally:
        _fields.reset(token)


def _add_fields(record: logging.LogRecord) -> bool:
    for name, value in _fields.get({}).items():
        vars(record).setdefault(name, value)
    return True
