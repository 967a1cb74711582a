"""What every explanation offers, whatever model it is of."""

from collections.abc import Callable
from typing import Any, Protocol

import geopandas as gpd

# Called often with the share that is done. It may raise, to cancel the work.
Progress = Callable[[float], None]


class Explanation(Protocol):
    """Of one building."""

    def summary(self) -> dict[str, Any]:
        """As JSON. It has at least `building`, `about`, `device`, and plain sentences in `text`."""

    def features(self) -> gpd.GeoDataFrame:
        """What it speaks of, in the buildings' CRS: `role`, `name`, `value` and a geometry."""

    def files(self) -> dict[str, bytes]:
        """Its pictures and arrays, by file name. The first is the main picture."""
