"""Finding the few blocks on which the engine fails, so that all the others can be drawn."""

import logging
import os
import signal
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from scalewright.geometry.vectors import Indices
from scalewright_workers.stages import Work

FAILED = "failed"  # the reason given for the sources of such a block
# After so many attempts that were cut short, it may be this task that kills its worker.
SUSPECT_AFTER = 3
# More than this in one task is a fault of ours, and not of the blocks.
_MOST_BAD = 50
_TRIAL_SECONDS = 120


log = logging.getLogger(__name__)


def salvaged[T](work: Work, run: Callable[[Indices], T], items: Indices) -> tuple[T, list[int]]:
    """What `run` makes of all the items but those that make it fail, and those.

    It must not use the database.
    """
    if work.task.attempts > SUSPECT_AFTER:
        trial = _survives
    else:
        try:
            return run(items), []
        except Exception:
            log.exception("looking for the blocks that fail")
        trial = _succeeds
    bad = list(islice(_culprits(lambda some: trial(lambda: run(some)), items), _MOST_BAD + 1))
    if len(bad) > _MOST_BAD:
        raise RuntimeError(f"more than {_MOST_BAD} blocks fail")
    return run(items[~np.isin(items, bad)]), bad


def _culprits(passes: Callable[[Indices], bool], items: Indices) -> Iterator[int]:
    if not len(items) or passes(items):
        return
    if len(items) == 1:
        yield int(items[0])
        return
    for half in np.array_split(items, 2):
        yield from _culprits(passes, half)


def _succeeds(call: Callable[[], object]) -> bool:
    try:
        call()
    except Exception:
        return False
    return True


def _survives(call: Callable[[], object]) -> bool:
    """Try it in a copy of this process, which may crash or hang without harm."""
    # The time that trials take is not held against the task's own deadline.
    deadline = signal.alarm(0)
    if not (child := os.fork()):
        signal.alarm(_TRIAL_SECONDS)
        os._exit(0 if _succeeds(call) else 1)
    _, status = os.waitpid(child, 0)
    signal.alarm(deadline)
    return status == 0
