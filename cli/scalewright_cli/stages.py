"""Showing the progress of work that names its own stages."""

from collections.abc import Callable

from scalewright_cli.progress import Bar, Lines


def by_stage(progress: Bar | Lines) -> Callable[[str, int, int], None]:
    current = None

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal current
        if stage != current:
            progress.begin(current := stage)
        progress.advance(done, total)

    return advance
