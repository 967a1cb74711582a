"""Python's garbage collector, in a process that serves for a long time."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def settle_down() -> None:
    """Call it once all is loaded.

    Each full collection would otherwise walk all of Numba, and our work makes so many geometries
    and so few cycles that looking for those would take a fifth of its time.
    """
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
