"""The commands for village styles on a platform. Each imports its work when run."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from scalewright.errors import InputError
from scalewright.villages.parameters import ExtractParameters, FitParameters, ProximityParameters
from scalewright_cli import client_options, options
from scalewright_cli.client_options import MODELS, WHERE

app = typer.Typer()

_FIELDS = (
    ExtractParameters.model_fields | FitParameters.model_fields | ProximityParameters.model_fields
)


def _parameter(name: str, metavar: str) -> Any:
    return Option(metavar=metavar, help=_FIELDS[name].description)


_IMAGERY = "A data set, or a GeoTIFF, a folder or a zip to import first."
_Bands = Annotated[str | None, _parameter("bands", "R,G,B")]
_LeastScore = Annotated[float | None, _parameter("least_score", "SCORE")]
_ChipPixel = Annotated[float | None, _parameter("chip_pixel_m", "METRES")]
_Radius = Annotated[float | None, _parameter("radius_m", "METRES")]
_Detector = Annotated[str | None, Option(metavar="MODEL", help=f"A detector: {MODELS}")]
_Features = Annotated[
    str | None, Option(metavar="JOB", help="In place of imagery: a job that has extracted it.")
]


@app.command(epilog=WHERE)
def submit_detect(
    imagery: Annotated[str, Argument(help=_IMAGERY)],
    name: Annotated[str, Argument(help="Of the buildings. Again, it is a new edition.")],
    detector: _Detector = None,
    least_score: _LeastScore = None,
    bands: _Bands = None,
    idempotency_key: client_options.IdempotencyKey = None,
    wait: options.Wait = False,
    as_json: options.Json = False,
) -> None:
    """Find the buildings in imagery as a job, and store them as a data set."""
    from scalewright.client import Client
    from scalewright_cli import client_villages, client_work

    with Client() as client:
        job = client.submit_detection(
            client_villages.stored(client, imagery, "imagery"),
            name=name,
            detector=detector,
            least_score=least_score,
            bands=bands,
            idempotency_key=idempotency_key,
        )
        client_work.see_through(client, job, None, wait=wait, overwrite=False, as_json=as_json)


@app.command(epilog=WHERE)
def submit_villages(
    imagery: Annotated[str | None, Argument(help=_IMAGERY)] = None,
    villages: Annotated[
        str | None, Option(metavar="FILE|DATASET", help="Points or polygons. Chips need none.")
    ] = None,
    footprints: Annotated[
        str | None, Option(metavar="FILE|DATASET", help="By default the buildings are detected.")
    ] = None,
    features: _Features = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Add these to the villages' stored labels.")
    ] = None,
    label_column: Annotated[
        str | None, Option(metavar="NAME", help="Or add those in this column of the villages.")
    ] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="Fit a model of this name. With labels, styles."),
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Or use this style model.")
    ] = None,
    detector: _Detector = None,
    no_buildings: Annotated[
        bool, Option("--no-buildings", help="Detect none, for --pooling image.")
    ] = False,
    level: Annotated[str | None, _parameter("level", "LEVEL")] = None,
    backbone: Annotated[str | None, _parameter("backbone", "NAME")] = None,
    radius_m: _Radius = None,
    gap_m: Annotated[float | None, _parameter("gap_m", "METRES")] = None,
    least_buildings: Annotated[int | None, _parameter("least_buildings", "N")] = None,
    least_score: _LeastScore = None,
    bands: _Bands = None,
    chip_pixel_m: _ChipPixel = None,
    channels: Annotated[str | None, _parameter("channels", "N")] = None,
    pooling: Annotated[str | None, _parameter("pooling", "OVER")] = None,
    resamples: Annotated[int | None, _parameter("resamples", "N")] = None,
    clusters: Annotated[int | None, _parameter("clusters", "N")] = None,
    neighbours: Annotated[int | None, _parameter("neighbours", "N")] = None,
    seed: Annotated[int | None, _parameter("seed", "N")] = None,
    idempotency_key: client_options.IdempotencyKey = None,
    wait: options.Wait = False,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Wait, and download the report and its data.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Classify a region's villages as a job. With no labels, name or model, only extract them."""
    if bool(imagery) == bool(features):
        raise InputError("Give either imagery, or --features.")
    if model and (name or labels or label_column):
        raise InputError("Give either --model, or labels and --name to fit one.")
    from scalewright.client import Client
    from scalewright_cli import client_villages

    if out:
        client_villages.check_folder(out, overwrite=overwrite)
    with Client() as client:
        job = client_villages.submit(
            client,
            {"imagery": imagery, "villages": villages, "footprints": footprints},
            labels,
            label_column,
            features=features,
            name=name or ("styles" if labels or label_column else None),
            model=model,
            detector=detector,
            find_buildings=False if no_buildings else None,
            level=level,
            backbone=backbone,
            radius_m=radius_m,
            gap_m=gap_m,
            least_buildings=least_buildings,
            least_score=least_score,
            bands=bands,
            chip_pixel_m=chip_pixel_m,
            channels=channels,
            pooling=pooling,
            resamples=resamples,
            clusters=clusters,
            neighbours=neighbours,
            seed=seed,
            idempotency_key=idempotency_key,
        )
        client_villages.see_through(
            client, job, out, wait=wait, overwrite=overwrite, as_json=as_json
        )


@app.command(epilog=WHERE)
def classify_village(
    model: Annotated[str, Argument(help="A style model: NAME, or NAME@VERSION.")],
    village: Annotated[str, Argument(help="An image's file, or with --features a village's id.")],
    features: _Features = None,
    footprints: Annotated[
        str | None, Option(metavar="FILE|DATASET", help="By default the buildings are detected.")
    ] = None,
    bands: _Bands = None,
    chip_pixel_m: _ChipPixel = None,
    as_json: options.Json = False,
) -> None:
    """Ask at once which style one village has, and why."""
    from scalewright.client import Client
    from scalewright_cli import client_reports, client_villages

    with Client() as client:
        answer = client.classify_village(
            model,
            **{"village" if features else "image": village},
            features=features,
            footprints=client_villages.footprints_in(footprints),
            bands=bands,
            chip_pixel_m=chip_pixel_m,
        )
    client_reports.show_village(answer, as_json=as_json)
