"""Keeps the parts running, and their logs within bounds."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from scalewright.errors import SetUpError
from scalewright_cli.progress import tell
from scalewright_cli.stack.process import Process

ROUND_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30.0
LONGEST_LOG_BYTES = 50 * 2**20


@dataclass
class _Watched:
    part: Process
    pause: float = 0.0
    launched_at: float = 0.0
    due_at: float | None = None

    def tend(self, now: float) -> None:
        if self.part.is_running():
            return
        if self.due_at is None:
            self.part.kill()
            has_lasted = now - self.launched_at > 2 * LONGEST_PAUSE_SECONDS
            self.pause = 0 if has_lasted else min(2 * self.pause + 1, LONGEST_PAUSE_SECONDS)
            self.due_at = now + self.pause
            tell(f"{self.part.name} has stopped, and is being restarted. See {self.part.log}")
        if now >= self.due_at:
            self.due_at, self.launched_at = None, now
            try:
                self.part.launch()
            except (OSError, SetUpError) as error:
                tell(f"{self.part.name} could not be restarted: {error}")


def supervise(parts: Sequence[Process]) -> NoReturn:
    watched = [_Watched(part) for part in parts]
    while True:
        for each in watched:
            each.tend(time.monotonic())
            rotate(each.part.log)
        time.sleep(ROUND_SECONDS)


def rotate(log: Path, longest_bytes: int = LONGEST_LOG_BYTES) -> None:
    """The part keeps its log open, so the file is emptied rather than renamed."""
    with suppress(OSError):
        if log.stat().st_size > longest_bytes:
            shutil.copy(log, log.with_suffix(".log.1"))
            log.write_bytes(b"")
