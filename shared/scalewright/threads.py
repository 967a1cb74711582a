"""Work on threads. The kernels and GEOS release the GIL, so threads use every core given."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from scalewright.errors import InputError
from scalewright.geometry.vectors import Indices

# Buildings to a task: enough to hide the cost of Python, and few enough to show progress.
CHUNK = 8_000
MOST_WORKERS = 1_024


@contextmanager
def thread_pool(workers: int) -> Iterator[Executor]:
    """A pool that, on an error or Ctrl-C, drops the tasks that it has not begun."""
    if not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS:,}; got {workers}.")
    pool = ThreadPoolExecutor(workers) if workers > 1 else _ThisThread()
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


class _ThisThread(Executor):
    """Spares a small job a new thread, for which PROJ would open its database again."""

    def submit[T](self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future

    def map[T](self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        return map(fn, *iterables)


def chunks(count: int) -> list[Indices]:
    """The numbers below the count, in at least one run."""
    return np.array_split(np.arange(count), count // (2 * CHUNK) + 1)


def gathered[T](parts: list[T]) -> T:
    """Dataclasses whose fields are columns, joined end to end."""
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*map(np.concatenate, columns))
