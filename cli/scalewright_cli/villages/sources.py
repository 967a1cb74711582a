"""From the files named on the command line to what the library takes. Each is read once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scalewright import villages
from scalewright.errors import InputError
from scalewright.parameters import SHIPPED
from scalewright.villages.parameters import ExtractParameters, ImageryParameters

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from scalewright.villages.imagery.opening import Imagery


@dataclass(frozen=True)
class Sources:
    images: Sequence[Path]
    reading: ImageryParameters
    detector_file: Path | None = None
    footprints_file: Path | None = None
    layer: str | None = None
    villages_file: Path | None = None
    villages_layer: str | None = None
    crs: str | None = None

    def paths(self) -> list[Path]:
        files = (self.detector_file, self.footprints_file, self.villages_file)
        return [*self.images, *filter(None, files)]

    @cached_property
    def imagery(self) -> Imagery:
        bands, pixel_m = self.reading.bands, self.reading.chip_pixel_m
        return villages.open_imagery(self.images, bands=bands, chip_pixel_m=pixel_m)

    @cached_property
    def detector(self) -> villages.Detector:
        return villages.Detector.load(self.detector_file or SHIPPED)

    @cached_property
    def footprints(self) -> gpd.GeoDataFrame | None:
        from scalewright.files import read_buildings

        path = self.footprints_file
        return read_buildings(path, layer=self.layer, crs=self.crs) if path else None

    @cached_property
    def places(self) -> gpd.GeoDataFrame | None:
        from scalewright.files import read_layer

        path = self.villages_file
        return (
            read_layer(path, "villages", layer=self.villages_layer, crs=self.crs) if path else None
        )

    def extracted(self, parameters: ExtractParameters, **more: Any) -> villages.Features:
        given: dict[str, Any] = {"footprints": self.footprints, "detector": self.detector}
        with self.imagery as imagery:
            return villages.extract(imagery, self.places, **given, **more, **dict(parameters))


@dataclass(frozen=True)
class Labelling:
    file: Path | None
    column: str | None

    def __post_init__(self) -> None:
        if not (self.file or self.column):
            raise InputError("Give --labels FILE.csv, or name the villages' --label-column.")

    def of(self, table: pd.DataFrame | None) -> pd.Series:
        """The table is of villages with their ids, if they are known yet."""
        from scalewright.villages.labels import labels_in, matched_labels

        if table is None:
            raise InputError(
                "Labels need villages with ids. Give --villages; or let `scalewright villages "
                "extract` find them, open its file in a GIS, label some and run `fit`."
            )
        if self.file is None:
            return labels_in(table, str(self.column))
        labels = villages.read_labels(self.file, style_column=self.column)
        return matched_labels(labels, table["village_id"])
