"""Detection and extraction: km² a minute beside a stock Mask R-CNN, and memory by raster size."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely
import torch
from affine import Affine
from rasterio.windows import Window
from torchvision.models.detection import maskrcnn_resnet50_fpn

from benchmarks import reference
from benchmarks.million import _peak_kilobytes
from scalewright.cores import usable_cores
from scalewright.learning.fitting import device
from scalewright.villages.detecting import detect, detected
from scalewright.villages.detector.card import PIXEL_M
from scalewright.villages.extracting import extract
from scalewright.villages.imagery.opening import Imagery, open_imagery

SCENES = reference.FOLDER / "data" / "imagery" / "scenes"
_CRS, _CORNER = "EPSG:32645", (470_000, 3_060_000)
_TILE = 1_024
_ON_GPU = device() == "cuda"
# A GPU gets all cores to read for it, and more ground.
_WORKERS = min(usable_cores(), 8) if _ON_GPU else 1


def speed(scratch: Path) -> Iterator[dict[str, object]]:
    """From the file to the result, by the clock. The peer gets pixels that are already read."""
    for name in ("zanzibar_1", "banepa_centre", "banepa_wide_unlabelled")[: 2 + _ON_GPU]:
        labelled = name.replace("wide_unlabelled", "centre")
        footprints = gpd.read_file(SCENES / f"{labelled}.geojson")
        with open_imagery(SCENES / f"{name}.tif") as imagery:
            whole = gpd.GeoDataFrame(geometry=imagery.mosaic().outlines, crs=imagery.crs)
            km2 = float(whole.to_crs(whole.estimate_utm_crs()).area.sum()) / 1e6
            extracting = partial(extract, imagery, workers=_WORKERS)
            extracting(footprints[:1])
            works = {
                "detection": partial(detect, imagery, workers=_WORKERS),
                "extraction with footprints": partial(extracting, whole, footprints=footprints),
                "extraction with detection": partial(extracting, whole),
            }
            rates = {task: _rate(km2, work) for task, work in works.items()}
            rates |= {f"stock, {side} px tiles": _stock(imagery, side) for side in (256, 800)}
            yield {"scene": name, "device": device(), "km²": round(km2, 2)} | rates


def _rate(km2: float, work: Callable[[], object]) -> float:
    times = []
    for _ in range(3 if _ON_GPU else 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return round(60 * km2 / min(times), 2)


@torch.inference_mode()
def _stock(imagery: Imagery, side: int) -> float:
    """It resizes a tile to 800 px. Its tiles do not overlap, and it draws no mask or polygon."""
    torch.set_num_threads(_WORKERS)
    options = {"weights": None, "weights_backbone": None, "num_classes": 2, "box_score_thresh": 1.0}
    network = maskrcnn_resnet50_fpn(**options).eval().to(device())
    rgb = imagery.picture(imagery.mosaic().outlines[0].bounds, PIXEL_M).rgb[:side, :side]
    count = 8 if _ON_GPU else 1

    def work() -> None:
        tile = torch.tensor(rgb).to(device()).permute(2, 0, 1) / 255
        network([tile] * count)[-1]["boxes"].cpu()

    return _rate(count * (side * PIXEL_M) ** 2 / 1e6, work)


def memory(scratch: Path) -> Iterator[dict[str, object]]:
    """Each in a process of its own: a town that fills the raster, or a village in a vast one."""
    with open_imagery(SCENES / "banepa_centre.tif") as imagery:
        town = imagery.picture(imagery.mosaic().outlines[0].bounds, PIXEL_M).rgb[:_TILE, :_TILE]
    filled = ((8, 8), (16, 16), (32, 32)) if _ON_GPU else ((2, 1), (6, 1), (16, 1))
    cases = [("detection", it) for it in filled] + [("village", (n, n)) for n in (2, 40, 800)]
    for task, (down, across) in cases:
        tiles = np.ndindex(down, across) if task == "detection" else np.ndindex(2, 2)
        _write(path := scratch / "raster.tif", town.transpose(2, 0, 1), down, across, tiles)
        size = {"pixels": f"{across * _TILE:,} × {down * _TILE:,}"}
        yield {"task": task} | size | reference.run_python("-m", __name__, task, path)


def _write(path: Path, tile: np.ndarray, down: int, across: int, places: np.ndindex) -> None:
    size = {"height": down * _TILE, "width": across * _TILE, "count": 3, "dtype": "uint8"}
    place = {
        "crs": _CRS,
        "transform": Affine.translation(*_CORNER) @ Affine.scale(PIXEL_M, -PIXEL_M),
    }
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "sparse_ok": True}
    with rasterio.open(path, "w", **size, **place, **layout, compress="jpeg", bigtiff=True) as file:
        for row, column in places:
            file.write(tile, window=Window(column * _TILE, row * _TILE, _TILE, _TILE))


def _measure(task: str, path: str) -> dict[str, float]:
    start = time.perf_counter()
    with open_imagery(path) as imagery:
        if task == "detection":
            count = sum(map(len, detected(imagery, workers=_WORKERS)))
        else:
            middle = shapely.Point(_CORNER[0] + 300, _CORNER[1] - 300)
            village = gpd.GeoDataFrame(geometry=[middle], crs=_CRS)
            count = int(extract(imagery, village, workers=_WORKERS).villages["buildings"].sum())
    return {
        "buildings": count,
        "s": round(time.perf_counter() - start, 1),
        "peak memory, GB": round(_peak_kilobytes() * 1024e-9, 2),
    }


if __name__ == "__main__":
    print(json.dumps(_measure(*sys.argv[1:])))
