"""Showing the progress of work that names its own stages."""

from collections.abc import Callable

from scalewright_cli.progress import Bar, Lines


def by_stage(
    progress: Bar | Lines, *, counts_buildings: bool = True
) -> Callable[[str, int, int], None]:
    current = None

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal current
        if stage != current:
            progress.begin((current := stage)[:1].upper() + stage[1:])
        if counts_buildings:
            progress.advance(done, total)
        else:
            progress.reach(done / max(total, 1))

    return advance
