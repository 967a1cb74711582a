"""Heavy work, on a thread of its own, with a short queue in front and refusal beyond that."""

import asyncio
import contextvars
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from scalewright.errors import OverloadError
from scalewright_services.common import limits
from scalewright_services.common.problems import TooLargeError, UnavailableError


class Places:
    """How many requests may be in hand. No project may take more than half."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._taken: Counter[int] = Counter()

    @contextmanager
    def taken_by(self, project_id: int) -> Iterator[None]:
        if self._taken[project_id] >= self._count // 2:
            raise OverloadError(
                f"The project has {self._count // 2} such requests in hand. Send fewer at once."
            )
        if self._taken.total() >= self._count:
            raise UnavailableError("The service has too many requests. Try again shortly.")
        self._taken[project_id] += 1
        try:
            yield
        finally:
            self._taken[project_id] -= 1


class Lane:
    """One lasting thread. Small calls would only fight for the GIL, and PROJ warms up by thread."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience_seconds = patience_seconds
        self.thread = ThreadPoolExecutor(1)

    async def run[T](self, work: Callable[[], T], *, is_bounded: bool = False) -> T:
        """Work of a bounded size is overdue only while it loads or compiles something."""
        queued = self.thread.submit(contextvars.copy_context().run, work)
        outcome = asyncio.wrap_future(queued)
        await asyncio.wait([outcome], timeout=self._patience_seconds)
        if queued.cancel():
            raise UnavailableError("The service is busy. Try again shortly.")
        await asyncio.wait([outcome], timeout=limits.WORK_SECONDS)
        if not outcome.done() and is_bounded:
            raise UnavailableError("A network is still being loaded. Try again shortly.")
        if not outcome.done():
            raise TooLargeError("This takes too long. Send it with `Prefer: respond-async`.")
        return outcome.result()
