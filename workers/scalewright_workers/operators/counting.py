"""The summary of predictions. Those of several parts add up."""

from typing import Any

import geopandas as gpd

from scalewright.lineage import LABELS


def counts_in(predictions: gpd.GeoDataFrame, scale: int) -> dict[str, Any]:
    needed = {name: int(predictions[name].sum()) for name in LABELS if name in predictions}
    return {"scale": scale, "sources": len(predictions), "operators": needed}
