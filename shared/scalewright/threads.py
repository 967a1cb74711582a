"""Work on threads. The kernels and GEOS release the GIL, so threads use every core given."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from scalewright.errors import InputError
from scalewright.geometry.vectors import Indices

# Buildings to a task: enough to hide the cost of Python, and few enough to show progress.
CHUNK = 8_000
MOST_WORKERS = 1_024


@contextmanager
def thread_pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that, on an error or Ctrl-C, drops the tasks that it has not begun."""
    if not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS:,}; got {workers}.")
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def chunks(count: int) -> list[Indices]:
    """The numbers below the count, in at least one run."""
    return np.array_split(np.arange(count), count // (4 * CHUNK) + 1)
