"""The commands that train and score a ResU-Net. Each imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scalewright.cores import usable_cores
from scalewright.errors import InputError
from scalewright.parameters import SHIPPED, CheckParameters
from scalewright.resunet.evaluation.parameters import ScoreParameters
from scalewright.resunet.parameters import TrainParameters
from scalewright_cli import options
from scalewright_cli.operator_commands import CpuMinutes, Key, NoKeys, Seed, Target, TargetLayer

app = typer.Typer(
    help="Train a network to draw buildings as a smaller map does, and score it.",
    no_args_is_help=True,
)

_FIELDS = TrainParameters.model_fields | ScoreParameters.model_fields
_HELP = {name: field.description for name, field in _FIELDS.items()}
_USUAL = TrainParameters()

Model = Annotated[Path, Option(metavar="FILE", help="A model from `scalewright resunet train`.")]
BoundaryWidth = Annotated[int, Option("-d", "--boundary-width", metavar="N", help=_HELP["d"])]


@app.command(
    help=f"{TrainParameters.__doc__}\n\nIf it is interrupted, the same command resumes it."
)
def train(
    maps: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE TARGET...",
            help="Detailed buildings, then the same on the smaller map; of one place or several.",
        ),
    ],
    model: Annotated[Path, Argument(help="The model, such as shapes.safetensors.")],
    scale: options.Scale,
    preset: Annotated[str, Option(metavar="NAME", help=_HELP["preset"])] = _USUAL.preset,
    width: Annotated[int | None, Option(metavar="N", help=_HELP["width"])] = None,
    boundary_weight: Annotated[
        float, Option(metavar="N", help=_HELP["boundary_weight"])
    ] = _USUAL.boundary_weight,
    start_from: Annotated[
        Path | None, Option(metavar="MODEL", help=f"A model to fine-tune: a file, or {SHIPPED}.")
    ] = None,
    seed: Seed = _USUAL.seed,
    epochs: Annotated[int | None, Option(metavar="N", help=_HELP["epochs"])] = None,
    cpu_minutes: CpuMinutes = None,
    roads: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Road centre lines: once for all pairs, or once for each."),
    ] = None,
    spec: options.Spec = None,
    barrier: options.Barriers = None,
    layer: options.Layer = None,
    target_layer: TargetLayer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    key: Key = None,
    no_keys: NoKeys = False,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    denominator = CheckParameters.parse(scale=scale).scale
    parameters = TrainParameters.parse(
        preset=preset,
        width=width,
        boundary_weight=boundary_weight,
        seed=seed,
        epochs=epochs,
        cpu_minutes=cpu_minutes,
    )
    places = _places(maps, roads or [])
    from scalewright_cli import inputs, pair_files, reports
    from scalewright_cli.resunet import training

    pairs = []
    for source, target, streets in places:
        files = inputs.InputFiles(source, layer, streets, roads_layer, barrier or (), spec, crs)
        pairs.append(pair_files.PairFiles(files, target, target_layer, id_column, key, not no_keys))
    summary = training.train(
        pairs,
        denominator,
        parameters,
        start_from,
        model,
        workers=workers or usable_cores(),
        overwrite=overwrite,
    )
    reports.show(summary, training.describe, as_json=as_json)


@app.command(help=ScoreParameters.__doc__, short_help="Score a network against a target map.")
def evaluate(
    source: options.Buildings,
    target: Target,
    model: Model = Path(SHIPPED),
    d: BoundaryWidth = 1,
    operators: options.Operators = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write each target's scores: .gpkg, .parquet, .fgb, .geojson, .csv.",
        ),
    ] = None,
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
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    parameters = ScoreParameters.parse(d=d)
    from scalewright_cli import inputs, pair_files, reports
    from scalewright_cli.resunet import evaluating

    files = inputs.InputFiles(source, layer, roads, roads_layer, barrier or (), spec, crs)
    summary = evaluating.evaluate(
        pair_files.PairFiles(files, target, target_layer, id_column, key, not no_keys),
        model,
        parameters,
        operators,
        out,
        workers=workers or usable_cores(),
        overwrite=overwrite,
    )
    reports.show(summary, evaluating.describe, as_json=as_json)


def _places(maps: list[Path], roads: list[Path]) -> list[tuple[Path, Path, Path | None]]:
    """Each source with its target and its roads."""
    count, is_odd = divmod(len(maps), 2)
    if is_odd:
        raise InputError("Name a source and a target for each place, and last the model to write.")
    if len(roads) not in (0, 1, count):
        raise InputError(f"Give --roads once, or once for each pair of maps: {count} times.")
    each = roads * (count // len(roads)) if roads else [None] * count
    return list(zip(maps[::2], maps[1::2], each, strict=True))
