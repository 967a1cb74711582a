"""What every explanation offers, whatever model it is of."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import geopandas as gpd

# Called often with the share that is done. It may raise, to cancel the work.
Progress = Callable[[float], None]


class Explanation(Protocol):
    """Of one building."""

    def summary(self) -> dict[str, Any]:
        """As JSON. With at least `building`, `about`, `device` and `text`, a list of sentences."""

    def features(self) -> "gpd.GeoDataFrame":
        """What it speaks of, in the buildings' CRS: `role`, `name`, `value` and a geometry."""

    def files(self) -> dict[str, bytes]:
        """Its pictures and arrays, by file name. The first is the main picture."""


def part_of(progress: Progress, done: int, total: int) -> Progress:
    """The progress of the next of so many equal parts of the work."""
    return lambda share: progress((done + share) / total)
