"""Arguments and options, declared once for all the commands that take them."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scalewright.parameters import GeneraliseParameters, ShapesParameters

_FIELDS = GeneraliseParameters.model_fields | ShapesParameters.model_fields
_HELP = {name: field.description for name, field in _FIELDS.items()}

Scale = Annotated[str, Option("--scale", metavar="SCALE", help=_HELP["scale"])]
OptionalScale = Annotated[str | None, Option("--scale", metavar="SCALE", help=_HELP["scale"])]
Operators = Annotated[str | None, Option(metavar="NAMES", help=_HELP["operators"])]
IdColumn = Annotated[str | None, Option(metavar="NAME", help=_HELP["id_column"])]

INPUT_FORMATS = ".gpkg, .shp, .zip, .geojson, .fgb, .parquet, .gdb or .osm.pbf"
Buildings = Annotated[Path, Argument(help=f"The buildings: {INPUT_FORMATS}.")]
Roads = Annotated[
    Path | None,
    Option(metavar="FILE", help="Road centre lines. An .osm.pbf of buildings brings its own."),
]
Layer = Annotated[str | None, Option(metavar="NAME", help="The layer that holds the buildings.")]
RoadsLayer = Annotated[
    str | None,
    Option(metavar="NAME", help="The layer that holds the roads, in --roads or else in BUILDINGS."),
]
Barriers = Annotated[
    list[str] | None,
    Option(
        metavar="FILE[:LAYER]=WIDTH_MM",
        help="Railways, rivers or the like, with their symbol's width on the map. Repeatable.",
    ),
]
Crs = Annotated[
    str | None,
    Option("--crs", metavar="CRS", help="The CRS of any input that has none, such as EPSG:25832."),
]
Spec = Annotated[
    Path | None,
    Option(metavar="FILE", help="A map specification. `scalewright spec` prints the default."),
]

ResultFile = Annotated[Path, Argument(help="The result: .gpkg, .parquet, .fgb or .geojson.")]
FaultsFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write every fault as a point: .gpkg, .parquet, .fgb or .geojson."),
]
Picture = Annotated[
    Path | None, Option(metavar="FILE.png", help="Draw the densest part, before and after.")
]
OperatorModel = Annotated[
    Path | None,
    Option(metavar="MODEL", help="Follow the style of a model from `scalewright operators train`."),
]
Shapes = Annotated[str | None, Option(metavar="SOURCE", help=_HELP["shapes"])]
ShapeModel = Annotated[str | None, Option(metavar="MODEL", help=_HELP["shape_model"])]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace output files that exist.")]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON.")]
Wait = Annotated[bool, Option("--wait", help="Wait for the job. The status is 2 if it fails.")]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="How many cores to use. By default all.")
]
