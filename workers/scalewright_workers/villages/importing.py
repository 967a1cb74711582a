"""Uploaded imagery and villages, as the tables of their data sets."""

from itertools import accumulate
from pathlib import Path
from typing import Any
from uuid import UUID

import geopandas as gpd

from scalewright.errors import InputError
from scalewright.files import open_layer, read_layer
from scalewright.files.archives import MAX_UNPACKED_GB, extracted
from scalewright.files.damage import explaining_damage
from scalewright.villages.areas import identified
from scalewright.villages.imagery.opening import chip_ids, open_imagery
from scalewright_workers.importing.files import MOST_VERTICES
from scalewright_workers.inputs import ImportInputs
from scalewright_workers.villages import mirroring

_MOST_VILLAGES = 1_000_000


def villages_in(path: Path, inputs: ImportInputs) -> tuple[gpd.GeoDataFrame, tuple[str, ...]]:
    """With the ids that the library would give them, and a note if any had to be made."""
    asked: dict[str, Any] = inputs.model_dump(include={"layer", "crs", "id_column"})
    with open_layer(path, "villages", max_vertices=MOST_VERTICES, **asked) as stream:
        if any(count > _MOST_VILLAGES for count in accumulate(map(len, stream))):
            raise InputError(f"{path} has over {_MOST_VILLAGES:,} villages. Split it by region.")
    return identified(read_layer(path, "villages", **asked), inputs.id_column)


def stored_images(path: Path, dataset_id: UUID) -> gpd.GeoDataFrame:
    """Return each image's `id`, name, size and outline. The file is a copy, alone in a folder."""
    if path.suffix.lower() == ".zip":
        # The folder takes the archive's place, so that messages name what is inside it.
        with explaining_damage(path), extracted(path, MAX_UNPACKED_GB) as unpacked:
            unpacked.mkdir(exist_ok=True)
            path.unlink()
            unpacked.rename(path)
    imagery, folder = open_imagery(path), path if path.is_dir() else path.parent
    mirroring.store(dataset_id, folder)
    rasters = imagery.mosaic().rasters if imagery.crs else list(imagery.chips.values())
    names = [it.path.relative_to(folder).as_posix() for it in rasters]
    sizes = {"width": [it.width for it in rasters], "height": [it.height for it in rasters]}
    return gpd.GeoDataFrame(
        {"id": chip_ids(names), "image": names, **sizes},
        geometry=imagery.mosaic().outlines if imagery.crs else [None] * len(names),
        crs=imagery.crs or "OGC:CRS84",  # a data set needs one, though chips have no place
    )
