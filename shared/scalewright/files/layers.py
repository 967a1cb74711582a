"""Listing the layers of a data set, and choosing among them."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyogrio

from scalewright.api import Role
from scalewright.errors import InputError
from scalewright.files.formats import GEOJSON, GEOPARQUET, OSM, gdal_name
from scalewright.files.screening import screened_format

# A target is the buildings of a generalised map, which may be point symbols.
Purpose = Role | Literal["target"]

_GEOMETRY_WORDS = {
    "buildings": "Polygon",
    "target": "Polygon|Point",
    "roads": "LineString",
    "barrier": "",
    "villages": "Polygon|Point",
    "imagery": "",
}
_OPTION = {
    "buildings": "--layer",
    "target": "--target-layer",
    "roads": "--roads-layer",
    "barrier": "FILE:LAYER=WIDTH_MM",
    "villages": "--villages-layer (in an import, --layer)",
}


@dataclass(frozen=True)
class Layer:
    path: Path
    name: str
    geometry_type: str


def list_layers(path: Path, *, needs_names: bool) -> list[Layer]:
    """The layers that have geometry."""
    file_format = screened_format(path)
    if file_format is GEOPARQUET:
        return [Layer(path, path.stem, "Unknown")]
    if file_format is GEOJSON and not needs_names:  # which would take a pass over the whole file
        return [Layer(path, "", "Unknown")]
    if file_format is OSM:
        return [Layer(path, "buildings", "MultiPolygon"), Layer(path, "roads", "LineString")]
    return [Layer(path, name, kind) for name, kind in pyogrio.list_layers(gdal_name(path)) if kind]


def choose_layer(
    layers: list[Layer], wanted: str | None, role: Purpose | None, source: Path
) -> Layer:
    """The layer asked for; else the one named after its role, or the only one that fits it."""
    if not layers:
        raise InputError(f"{source} holds no layer with geometry.")
    if role is None:
        role = "roads" if all(role_of(layer) == "roads" for layer in layers) else "buildings"
    labelled = dict(zip(_labels(layers), layers, strict=True))
    names = [wanted.casefold()] if wanted else [role, "buildings"] if role == "target" else [role]
    shortlists = [
        [layer for label, layer in labelled.items() if label.casefold() == name] for name in names
    ]
    if not wanted:
        fitting = [
            layer for layer in layers if re.search(_GEOMETRY_WORDS[role], layer.geometry_type)
        ]
        untyped = [layer for layer in layers if layer.geometry_type == "Unknown"]
        shortlists += [fitting + untyped, layers]
    for shortlist in shortlists:
        if len(shortlist) == 1:
            return shortlist[0]

    problem = f"has no layer {wanted!r}" if wanted else "has several layers"
    listing = ", ".join(f"{label} ({layer.geometry_type})" for label, layer in labelled.items())
    raise InputError(f"{source} {problem}. Choose the {role} with {_OPTION[role]}: {listing}.")


def role_of(layer: Layer) -> Role | None:
    """What the layer's declared geometry makes it, if anything."""
    if "Polygon" in layer.geometry_type:
        return "buildings"
    return "roads" if "LineString" in layer.geometry_type else None


def _labels(layers: list[Layer]) -> list[str]:
    """Layer names, with folder and file where an archive holds the same name twice."""
    uses = Counter(layer.name.casefold() for layer in layers)
    return [
        layer.name
        if uses[layer.name.casefold()] == 1
        else "/".join([*layer.path.parts[-2:], layer.name])
        for layer in layers
    ]
