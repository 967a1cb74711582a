"""The database, on so few threads that none of them waits for a connection."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import anyio
import sqlalchemy as sa
from anyio import to_thread

from scalewright_db.connection import engine
from scalewright_services.common import limits
from scalewright_services.common.problems import UnavailableError

# Together they are the pool's size.
_HANDLER_THREADS = 12
_PROMPT_THREADS = anyio.CapacityLimiter(4)
_PROMPT_SECONDS = 5
_MOST_WAITING = 96


def limit_threads() -> None:
    to_thread.current_default_thread_limiter().total_tokens = _HANDLER_THREADS


def refuse_if_crowded() -> None:
    limiters = (to_thread.current_default_thread_limiter(), _PROMPT_THREADS)
    if sum(limiter.statistics().tasks_waiting for limiter in limiters) >= _MOST_WAITING:
        raise UnavailableError("The service has too many requests. Try again shortly.")


@contextmanager
def transaction() -> Iterator[sa.Connection]:
    """For a handler that runs on a thread."""
    with engine().begin() as connection:
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{limits.QUERY_SECONDS}s'")
        yield connection


async def promptly[T](query: Callable[[sa.Connection], T]) -> T:
    """Run a trivial query, which neither queues behind the handlers nor hangs with the database."""

    def run() -> T:
        with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            return query(connection)

    with anyio.move_on_after(_PROMPT_SECONDS):
        return await to_thread.run_sync(run, abandon_on_cancel=True, limiter=_PROMPT_THREADS)
    raise UnavailableError("The database does not answer. Try again shortly.")
