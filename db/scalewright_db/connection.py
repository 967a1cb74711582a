"""Connections to PostGIS, and the locks by which processes keep out of each other's way."""

import os
from enum import IntEnum
from functools import cache, partial
from typing import Any

import orjson
import psycopg
import sqlalchemy as sa

from scalewright_db.settings import settings

# Either side gives up on a silent peer within a minute, which frees the locks of a lost worker.
_KEEPALIVES = {"keepalives_idle": 20, "keepalives_interval": 10, "keepalives_count": 3}
# Compiling a plan takes longer than running any of ours.
_SESSION = {"jit": "off"} | {f"tcp_{name}": value for name, value in _KEEPALIVES.items()}
_PATIENCE_SECONDS = 5
_CONNECTION: dict[str, Any] = {
    "application_name": "scalewright",
    "connect_timeout": _PATIENCE_SECONDS,
    # The best plan depends on the boxes and arrays asked for, so none is prepared for reuse.
    "prepare_threshold": None,
}
LOCK_NUMBERS = 2**31


class Lock(IntEnum):
    """The kinds of advisory lock."""

    TASK = 7301
    SWEEP = 7302
    MIGRATION = 7303
    NAMES = 7304
    SHARING = 7305
    DEVICE = 7306
    REUSE = 7307


def engine() -> sa.Engine:
    """This process's pool of connections. A forked child gets its own."""
    return _engine(settings().database_url, os.getpid())


def hold(connection: sa.Connection, lock: Lock, number: int = 0) -> None:
    """Wait for the lock, and keep it until the transaction ends."""
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(*_lock_key(lock, number))))


def try_to_hold(connection: sa.Connection, lock: Lock, number: int = 0) -> bool:
    return bool(
        connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(*_lock_key(lock, number))))
    )


def is_outage(error: BaseException) -> bool:
    """Whether the database is away or busy, so that the same request may succeed later."""
    outages = (sa.exc.OperationalError, sa.exc.TimeoutError, psycopg.OperationalError)
    is_disconnect = isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated
    return isinstance(error, outages) or is_disconnect


def _lock_key(lock: Lock, number: int) -> tuple[sa.ColumnElement[int], ...]:
    return tuple(sa.literal(int(it), sa.Integer) for it in (lock, number % LOCK_NUMBERS))


@cache
def _engine(url: str, _process: int) -> sa.Engine:
    given = psycopg.conninfo.conninfo_to_dict(url.replace("postgresql+psycopg:", "postgresql:"))
    made = sa.create_engine(
        "postgresql+psycopg://",
        connect_args=_CONNECTION | _KEEPALIVES | given,
        json_serializer=partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY),
        pool_pre_ping=True,
        pool_size=8,
        max_overflow=8,
        pool_timeout=_PATIENCE_SECONDS,
        hide_parameters=True,
    )
    sa.event.listen(made, "connect", _set_up_session)
    return made


def _set_up_session(connection: psycopg.Connection, _record: object) -> None:
    connection.execute("; ".join(f"SET {name} = {value}" for name, value in _SESSION.items()))
    connection.commit()
