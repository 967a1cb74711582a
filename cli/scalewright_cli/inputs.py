"""From the files named on the command line to the data that the library takes."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import geopandas as gpd

from scalewright.barriers import Barrier
from scalewright.errors import InputError
from scalewright.files import is_osm, read_buildings, read_layer, read_roads
from scalewright.specification import Specification


def by_name(paths: Sequence[Path]) -> dict[str, Path]:
    """Each file once, by its name, or by its path where names repeat."""
    distinct = {os.path.realpath(path): path for path in paths}.values()
    names = {path: path.name.removesuffix(".safetensors") for path in distinct}
    uses = Counter(names.values())
    return {name if uses[name] == 1 else str(path): path for path, name in names.items()}


class BarrierFile(NamedTuple):
    path: Path
    layer: str | None
    width_mm: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read FILE[:LAYER]=WIDTH_MM, in which the file's own name may hold : or =."""
        source, _, width = text.rpartition("=")
        try:
            width_mm = float(width.lower().removesuffix("mm").replace(",", "."))
        except ValueError:
            width_mm = math.nan
        if not source or not 0 <= width_mm < math.inf:
            raise InputError(
                f"--barrier {text} is not FILE[:LAYER]=WIDTH_MM. Write it like rail.gpkg=0.6, "
                "with the symbol's width in millimetres on the map."
            )
        file, _, layer = source.rpartition(":")
        if file and Path(file).exists():
            return cls(Path(file), layer, width_mm)
        return cls(Path(source), None, width_mm)


@dataclass(frozen=True)
class InputFiles:
    buildings: Path
    layer: str | None = None
    roads: Path | None = None
    roads_layer: str | None = None
    barriers: Sequence[str] = ()
    specification: Path | None = None
    crs: str | None = None

    def paths(self) -> list[Path]:
        barriers = [BarrierFile.parse(text).path for text in self.barriers]
        return list(filter(None, [self.buildings, self.roads, self.specification, *barriers]))

    def read(self, id_column: str | None = None) -> Inputs:
        specification = (
            Specification.load(self.specification)
            if self.specification
            else Specification.default()
        )
        common: dict[str, Any] = {"crs": self.crs, "specification": specification}
        holds_roads = is_osm(self.buildings) or self.roads_layer
        roads = self.roads or (self.buildings if holds_roads else None)
        return Inputs(
            read_buildings(self.buildings, layer=self.layer, id_column=id_column, **common),
            read_roads(roads, layer=self.roads_layer, **common) if roads else None,
            [
                Barrier(read_layer(path, "barrier", layer=layer, **common), width_mm)
                for path, layer, width_mm in map(BarrierFile.parse, self.barriers)
            ],
            specification,
        )


class Inputs(NamedTuple):
    """Named like the arguments of `scalewright.generalise` and `scalewright.check`."""

    buildings: gpd.GeoDataFrame
    roads: gpd.GeoDataFrame | None
    barriers: list[Barrier]
    specification: Specification
