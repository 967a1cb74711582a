"""The commands that learn a style from two maps. Each imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scalewright.cores import usable_cores
from scalewright.operators.parameters import (
    LabelParameters,
    PredictParameters,
    TrainParameters,
)
from scalewright.parameters import SHIPPED
from scalewright_cli import options

app = typer.Typer(
    help="Learn which operators an agency uses from its maps, and predict them.",
    no_args_is_help=True,
)

_LABEL = {name: field.description for name, field in LabelParameters.model_fields.items()}
_TRAIN = {name: field.description for name, field in TrainParameters.model_fields.items()}

Table = Annotated[
    Path, Argument(help="A row for each building: .gpkg, .parquet, .fgb, .geojson or .csv.")
]
LabelFiles = Annotated[list[Path], Argument(help="Files from `scalewright operators label`.")]
Report = Annotated[Path, Argument(help="The report: .html.")]
Target = Annotated[Path, Argument(help="The same buildings on the smaller map.")]
TargetLayer = Annotated[
    str | None, Option(metavar="NAME", help="The layer that holds the target's buildings.")
]
Key = Annotated[str | None, Option(metavar="NAME", help=_LABEL["key"])]
NoKeys = Annotated[bool, Option("--no-keys", help="Match by geometry alone.")]
Kind = Annotated[str, Option("--kind", metavar="KIND", help=_TRAIN["kind"])]
Seed = Annotated[int, Option(metavar="N", help=_TRAIN["seed"])]
Epochs = Annotated[int | None, Option(metavar="N", help=_TRAIN["epochs"])]
CpuMinutes = Annotated[float | None, Option(metavar="N", help=_TRAIN["cpu_minutes"])]
NoRoads = Annotated[bool, Option("--no-roads", help="Hide the roads from the model.")]


@app.command(help=LabelParameters.__doc__, short_help="Derive labels from two maps of one area.")
def label(
    source: options.Buildings,
    target: Target,
    out: Table,
    scale: options.Scale,
    roads: options.Roads = None,
    spec: options.Spec = None,
    barrier: options.Barriers = None,
    layer: options.Layer = None,
    target_layer: TargetLayer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    key: Key = None,
    no_keys: NoKeys = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    parameters = LabelParameters.parse(
        scale=scale, id_column=id_column, key=key, use_keys=not no_keys
    )
    from scalewright_cli import inputs, reports
    from scalewright_cli.operators import labelling

    files = inputs.InputFiles(source, layer, roads, roads_layer, barrier or (), spec, crs)
    summary = labelling.label(files, target, target_layer, parameters, out, overwrite=overwrite)
    reports.show(summary, labelling.describe, as_json=as_json)


@app.command(
    help=f"{TrainParameters.__doc__}\n\nIf it is interrupted, the same command resumes it."
)
def train(
    labels: LabelFiles,
    out: Annotated[Path, Argument(help="The model, such as style.safetensors.")],
    kind: Kind = "block",
    start_from: Annotated[
        list[Path] | None,
        Option(
            metavar="MODEL",
            help=f"A model to fine-tune: a file, or {SHIPPED}. A fused model takes two.",
        ),
    ] = None,
    seed: Seed = 0,
    epochs: Epochs = None,
    cpu_minutes: CpuMinutes = None,
    no_roads: NoRoads = False,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    parameters = TrainParameters.parse(
        kind=kind, seed=seed, epochs=epochs, cpu_minutes=cpu_minutes, use_roads=not no_roads
    )
    from scalewright_cli import reports
    from scalewright_cli.operators import training

    summary = training.train(
        labels,
        parameters,
        start_from or [],
        out,
        workers=workers or usable_cores(),
        overwrite=overwrite,
    )
    reports.show(summary, training.describe, as_json=as_json)


@app.command(short_help="Score models on labels, in an HTML report.")
def evaluate(
    labels: LabelFiles,
    out: Report,
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help=f"A model to score, by default {SHIPPED}. Repeatable."),
    ] = None,
    urban: Annotated[
        Path | None,
        Option(metavar="FILE", help="Polygons of urban land. By default, density decides."),
    ] = None,
    urban_layer: Annotated[
        str | None, Option(metavar="NAME", help="The layer that holds the urban land.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Score only so many buildings, at random.")
    ] = None,
    crs: options.Crs = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Score models on labels that they have not learnt from, beside two baselines."""
    from scalewright_cli import reports
    from scalewright_cli.operators import evaluating

    summary = evaluating.evaluate(
        labels,
        model or [Path(SHIPPED)],
        out,
        urban=urban,
        urban_layer=urban_layer,
        crs=crs,
        sample=sample,
        workers=workers or usable_cores(),
        overwrite=overwrite,
    )
    reports.show(summary, evaluating.describe, as_json=as_json)


@app.command(help=PredictParameters.__doc__)
def predict(
    buildings: options.Buildings,
    out: Table,
    scale: options.Scale,
    roads: options.Roads = None,
    model: Annotated[
        Path, Option(metavar="FILE", help="A model from `scalewright operators train`.")
    ] = Path(SHIPPED),
    spec: options.Spec = None,
    barrier: options.Barriers = None,
    layer: options.Layer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    parameters = PredictParameters.parse(scale=scale, id_column=id_column)
    from scalewright_cli import inputs, reports
    from scalewright_cli.operators import predicting

    files = inputs.InputFiles(buildings, layer, roads, roads_layer, barrier or (), spec, crs)
    summary = predicting.predict(
        files, parameters, model, out, workers=workers or usable_cores(), overwrite=overwrite
    )
    reports.show(summary, predicting.describe, as_json=as_json)
