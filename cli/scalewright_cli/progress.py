"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

QUIET_SECONDS = 2.0
SECONDS_BETWEEN_LINES = 10.0


def tell(message: str) -> None:
    # Not typer.echo: the bar replaces sys.stderr while it shows, to keep messages above it.
    print(message, file=sys.stderr, flush=True)


def mention_compiling(module: str) -> None:
    from scalewright.compiling import is_cached

    if not is_cached(module):
        tell("The first run compiles the engine, which takes up to a minute.")


class Bar:
    """Appears once the run has proved long, and leaves nothing behind."""

    def __init__(self, console: Console, delay: float = QUIET_SECONDS) -> None:
        columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        self._display = Progress("{task.description}", *columns, console=console, transient=True)
        self._task = self._display.add_task("", total=None)
        self._delay = threading.Timer(delay, self._display.start)
        self._delay.start()

    def begin(self, stage: str) -> None:
        self._display.remove_task(self._task)
        self._task = self._display.add_task(stage, total=None)

    def advance(self, done: int, total: int) -> None:
        self._display.update(self._task, completed=done, total=total)

    def reach(self, share: float) -> None:
        self._display.update(self._task, completed=share, total=1)

    def close(self) -> None:
        self._delay.cancel()
        self._delay.join()
        if self._display.live.is_started:
            self._display.stop()


class Lines:
    """Says where the run stands, but never more often than every `interval` seconds."""

    def __init__(self, interval: float = SECONDS_BETWEEN_LINES) -> None:
        self._interval = interval
        self._stage = ""
        self._last_told = time.monotonic()

    def begin(self, stage: str) -> None:
        self._stage = stage
        self._tell_if_due(stage)

    def advance(self, done: int, total: int) -> None:
        self._tell_if_due(f"{self._stage}: {done:,} of {total:,} buildings")

    def reach(self, share: float) -> None:
        self._tell_if_due(f"{self._stage}: {share:.0%}")

    def _tell_if_due(self, message: str) -> None:
        if time.monotonic() - self._last_told >= self._interval:
            self._last_told = time.monotonic()
            tell(message)


@contextmanager
def showing_progress() -> Iterator[Bar | Lines]:
    console = Console(stderr=True)
    if console.is_interactive:
        with closing(Bar(console)) as bar:
            yield bar
    else:
        yield Lines()
