"""Made-up features and labels, of any size, which need neither imagery nor PyTorch."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from scalewright.villages.features import MOST_EXCITING, Features, Recipe

STYLES = ("Courtyard", "Row", "Scattered", "Tower")
CRS = "EPSG:32633"
_CORNER = np.array([400_000.0, 5_000_000.0])
_SPACING_M = 600
_SIGNS = 3


def telling_channels(style: int, styles: int, channels: int) -> list[int]:
    """Those that a style raises, the strongest first."""
    return [(style + rank * styles) * (channels // (_SIGNS * styles)) + 1 for rank in range(_SIGNS)]


def made_up_features(
    count: int = 200,
    *,
    styles: tuple[str, ...] = STYLES,
    channels: int = 32,
    contrast: float = 6.0,
    mixed: float = 0.05,
    empty: float = 0.03,
    chips: bool = False,
    seed: int = 0,
) -> Features:
    """Styles lie in bands from west to east, and blend with the next along a band's eastern edge.

    The villages' column `truth` is the style, and is missing for the mixed and the empty ones.
    `blend` marks the mixed. `contrast` is a style's strongest channel in standard deviations.
    """
    random = np.random.default_rng(seed)
    east, north = (random.permutation(count) + 0.5) / count, random.random(count)
    own, within = np.divmod(east * len(styles), 1)
    own = own.astype(int)
    is_empty = random.random(count) < empty
    is_blend = (within > 1 - mixed) & ~is_empty
    signs = np.zeros((len(styles), channels))
    for style, row in enumerate(signs):
        row[telling_channels(style, len(styles), channels)] = contrast / np.arange(1, _SIGNS + 1)
    signal = (signs[own] + signs[(own + is_blend) % len(styles)]) / 2
    over_buildings = (signal + random.normal(size=signal.shape)).astype(np.float32)
    over_image = (over_buildings / 2 + random.normal(size=signal.shape)).astype(np.float32)
    over_buildings[is_empty] = np.nan
    ids = pd.Series([f"v{it:04}" for it in range(count)])
    places = _CORNER + np.c_[east, north] * _SPACING_M * count**0.5
    villages = gpd.GeoDataFrame(
        {
            "village_id": ids,
            "buildings": pd.array(np.where(is_empty, 0, random.integers(5, 80, count)), "Int64"),
            "covered": 1.0,
            "image": ids + ".jpg" if chips else pd.Series(index=ids.index, dtype="str"),
            "truth": pd.Series(np.array(styles)[own]).mask(is_empty | is_blend),
            "blend": is_blend,
        },
        geometry=[None] * count if chips else shapely.points(places),
        crs=None if chips else CRS,
    )
    exciting = _exciting(over_buildings, ids, np.full_like(places, 100) if chips else places)
    recipe = Recipe(network="made-up", level=3, channels=channels, pixel_m=0.3)
    return Features(villages, over_buildings, over_image, exciting, recipe)


def made_up_labels(features: Features, each: int = 8) -> pd.Series:
    """So many villages of each style, as `read_labels` gives them."""
    known = features.villages.dropna(subset="truth").groupby("truth").head(each)
    return known.set_index("village_id")["truth"].rename("style")


def _exciting(vectors: np.ndarray, ids: pd.Series, places: np.ndarray) -> pd.DataFrame:
    rows = np.argsort(-vectors, axis=0)[:MOST_EXCITING].T
    channels, rows = np.indices(rows.shape)[0].ravel(), rows.ravel()
    (west, south), (east, north) = (places[rows] - 6).T, (places[rows] + 6).T
    found = {"channel": channels, "value": vectors[rows, channels], "village_id": ids.array[rows]}
    boxes = {"west": west, "south": south, "east": east, "north": north}
    return pd.DataFrame(found | boxes).dropna(subset="value").reset_index(drop=True)
