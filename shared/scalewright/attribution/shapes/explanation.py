"""A building's explanation as a summary, as features and as files."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from scalewright.attribution.shapes.activations import Activation
from scalewright.attribution.shapes.figure import (
    CHANNELS,
    as_png,
    attribution_figure,
    contact_sheet,
)
from scalewright.attribution.shapes.geotiffs import area_of, geotiff, transform_of
from scalewright.attribution.shapes.gradients import Attribution
from scalewright.attribution.shapes.targets import Target
from scalewright.attribution.shapes.wording import TARGETS, sentences
from scalewright.resunet.rasters import Raster
from scalewright.resunet.views import Grid

ARRAYS_VERSION = 1
_LONGEST_TITLE = 60


@dataclass(frozen=True)
class Piece:
    """One footprint, which the network draws in a window of its own."""

    name: str  # for a sentence
    grid: Grid
    pixel_m: float
    inputs: Raster
    probabilities: Raster  # as served
    target: Target
    attributions: dict[float, Attribution]  # by baseline, in square metres
    activations: dict[str, Activation]
    source: shapely.Polygon
    drawn: shapely.Polygon | None
    neighbours: dict[str, shapely.Geometry]
    facts: dict[str, Any]


@dataclass(frozen=True)
class ShapeExplanation:
    """A building has several pieces if it is a multipolygon, or if a road cuts it."""

    building: str
    pieces: tuple[Piece, ...]  # the largest first
    notes: tuple[str, ...]
    scale: int
    crs: CRS
    device: str

    def summary(self) -> dict[str, Any]:
        text = [line for it in self.pieces for line in sentences(it.name, it.facts)]
        return {
            "building": self.building,
            "about": "shape",
            "device": self.device,
            "scale": self.scale,
            "text": [*text, *self.notes],
            "is_complete": all(
                it.is_complete for piece in self.pieces for it in piece.attributions.values()
            ),
            "pieces": [it.facts for it in self.pieces],
        }

    def features(self) -> gpd.GeoDataFrame:
        """A footprint's value is its attribution against empty ground. All are square metres."""
        rows = [row for it in self.pieces for row in self._features(it)]
        return gpd.GeoDataFrame(rows, columns=["role", "name", "value", "geometry"], crs=self.crs)

    def files(self) -> dict[str, bytes]:
        return {
            (f"piece-{number}-" if number > 1 else "") + name: content
            for number, piece in enumerate(self.pieces, 1)
            for name, content in self._files(piece)
        }

    def _features(self, piece: Piece) -> Iterator[tuple[str, str, float, shapely.Geometry]]:
        found, attribution = piece.facts["baselines"][0], piece.attributions[0.0]
        yield "footprint", self.building, float(attribution.values[0].sum()), piece.source
        if piece.drawn:
            yield "prediction", self.building, piece.facts["change"]["area_m2"][1], piece.drawn
        yield "target", piece.target.kind, attribution.value, area_of(piece.target.mask, piece.grid)
        for it in found["neighbours"]:
            yield "neighbour", it["id"], it["m2"], piece.neighbours[it["id"]]

    def _files(self, piece: Piece) -> Iterator[tuple[str, bytes]]:
        name = _title(piece.name)
        figure = attribution_figure(
            piece.inputs,
            piece.probabilities,
            piece.attributions,
            target=piece.target.mask,
            title=f"Why the network draws {name} as it does. Target: {TARGETS[piece.target.kind]}.",
            north=piece.grid.a * 1j - piece.grid.b * 1j,
            pixel_m=piece.pixel_m,
            unit="m²",
        )
        yield "figure.png", as_png(figure)
        for layer, it in piece.activations.items():
            which = f"the {len(it.channels)} most varied of {it.width} channels"
            title = f"Layer {layer}{f', {which},' * (len(it.channels) < it.width)} for {name}"
            yield f"layer-{layer}.png", as_png(contact_sheet(it, title))

        seen = dict(zip(CHANNELS, piece.inputs, strict=True))
        drawn = {"probability": piece.probabilities, "target": piece.target.mask}
        yield "prediction.tif", geotiff(drawn | seen, piece.grid, self.crs)
        for baseline, attribution in piece.attributions.items():
            signed = dict(zip(CHANNELS, attribution.values, strict=True))
            bands = signed | {f"{it}_absolute": abs(values) for it, values in signed.items()}
            # Where nothing is attributed, the map shows through.
            yield f"attribution-{baseline:g}.tif", geotiff(bands, piece.grid, self.crs, nodata=0)
        yield "arrays.npz", self._arrays(piece)

    def _arrays(self, piece: Piece) -> bytes:
        arrays: dict[str, Any] = {
            "format_version": ARRAYS_VERSION,
            "crs": self.crs.to_wkt(),
            "transform": transform_of(piece.grid)[:6],
            "inputs": piece.inputs,
            "probabilities": piece.probabilities,
            "target": piece.target.mask,
            "baselines": list(piece.attributions),
            "attributions": [it.values for it in piece.attributions.values()],
        }
        for layer, it in piece.activations.items():
            arrays |= {f"activations.{layer}": it.maps, f"channels.{layer}": it.channels}
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return file.getvalue()


def _title(name: str) -> str:
    """Of a length that fits, on one line."""
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_TITLE else f"{name[:_LONGEST_TITLE]}…"
