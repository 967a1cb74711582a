"""The commands that classify villages from imagery. Each imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scalewright.cores import usable_cores
from scalewright.parameters import SHIPPED
from scalewright.villages.parameters import (
    DEFAULT_BACKBONE,
    DetectParameters,
    ExtractParameters,
    FitParameters,
    ImageryParameters,
    ProximityParameters,
    TrainDetectorParameters,
)
from scalewright_cli import options, reports
from scalewright_cli.declared import declared
from scalewright_cli.villages import wording
from scalewright_cli.villages.sources import Labelling, Sources

app = typer.Typer(
    help="Classify villages by style from overhead imagery. `run` does all the steps.",
    no_args_is_help=True,
)


def _file(text: str, metavar: str = "FILE") -> typer.models.OptionInfo:
    return Option(metavar=metavar, help=text)


Imagery = Annotated[
    list[Path], Argument(help="GeoTIFFs, or a folder of them, or a folder of JPEG or PNG chips.")
]
FeaturesFile = Annotated[Path, Argument(help="From `scalewright villages extract`.")]
ReportFolder = Annotated[Path, Argument(help="The folder for the report and its files.")]
Villages = Annotated[
    Path | None, _file("Points or polygons. By default each chip, or each group of buildings.")
]
Footprints = Annotated[Path | None, _file("The buildings, which then need not be detected.")]
VillagesLayer = Annotated[str | None, _file("The layer that holds the villages.", "NAME")]
Detector = Annotated[Path, _file("One of your own, or a torchvision state dict.")]
Model = Annotated[Path, _file("From `scalewright villages fit`.")]
Labels = Annotated[Path | None, _file("A CSV file of villages and their styles.")]
LabelColumn = Annotated[
    str | None, _file("The column of styles, in --labels or else in the villages.", "NAME")
]
Shown = Annotated[
    list[Path] | None, _file("That which the features came from, for pictures.", "PATH")
]


@app.command()
@declared
def run(
    imagery: Imagery,
    out: ReportFolder,
    *,
    labels: Labels = None,
    label_column: LabelColumn = None,
    villages: Villages = None,
    villages_layer: VillagesLayer = None,
    footprints: Footprints = None,
    layer: options.Layer = None,
    crs: options.Crs = None,
    detector: Detector = Path(SHIPPED),
    extracting: ExtractParameters,
    fitting: FitParameters,
    relating: ProximityParameters,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """From imagery and labels to the report: extract, fit, classify and report."""
    from scalewright_cli.villages import reporting

    sources = Sources(
        imagery, extracting, detector, footprints, layer, villages, villages_layer, crs
    )
    steps = (extracting, Labelling(labels, label_column), fitting, relating)
    summary = reporting.run(sources, *steps, out, workers or usable_cores(), overwrite)
    reports.show(summary, wording.of_report, as_json=as_json)


@app.command()
def fetch_backbone(
    folder: Annotated[
        Path | None,
        Argument(help="For SCALEWRIGHT_BACKBONES to name. By default the model hub's cache."),
    ] = None,
    backbone: Annotated[str, _file("Its name on the model hub.", "NAME")] = DEFAULT_BACKBONE,
) -> None:
    """Download the detector's backbone ahead of time, for a server with no internet."""
    from scalewright.villages.detector import hub

    typer.echo(f"The backbone is in {hub.fetch_backbone(backbone, folder)}")


@app.command(
    help=f"{TrainDetectorParameters.__doc__}\n\nIf it is interrupted, the same command resumes it.",
    short_help="Fine-tune the building detector, or train a new one.",
)
@declared
def train_detector(
    examples: Annotated[
        list[Path], Argument(help="COCO files (.json), or GeoTIFFs with --footprints.")
    ],
    out: Annotated[Path, Argument(help="The detector, such as detector.safetensors.")],
    *,
    footprints: Annotated[Path | None, _file("The buildings in the GeoTIFFs.")] = None,
    layer: options.Layer = None,
    crs: options.Crs = None,
    split: Annotated[
        str | None, _file("Only COCO images of this split. By default all but test.", "NAME")
    ] = None,
    start_from: Annotated[Path | None, _file("By default the shipped detector.")] = None,
    parameters: TrainDetectorParameters,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    from scalewright_cli.villages import detecting

    sources = Sources(examples, parameters, start_from, footprints, layer, crs=crs)
    summary = detecting.train(sources, split, parameters, out, workers or usable_cores(), overwrite)
    reports.show(summary, wording.of_detector, as_json=as_json)


@app.command(help=DetectParameters.__doc__)
@declared
def detect(
    imagery: Imagery,
    out: Annotated[Path, Argument(help="The footprints: .gpkg, .parquet, .fgb or .geojson.")],
    *,
    detector: Detector = Path(SHIPPED),
    parameters: DetectParameters,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    from scalewright_cli.villages import detecting

    sources = Sources(imagery, parameters, detector)
    summary = detecting.detect(sources, parameters, out, workers or usable_cores(), overwrite)
    reports.show(summary, wording.of_footprints, as_json=as_json)


@app.command(help=ExtractParameters.__doc__, short_help="Work out each village's features.")
@declared
def extract(
    imagery: Imagery,
    out: Annotated[Path, Argument(help="The features, such as features.parquet.")],
    *,
    villages: Villages = None,
    villages_layer: VillagesLayer = None,
    footprints: Footprints = None,
    layer: options.Layer = None,
    crs: options.Crs = None,
    detector: Detector = Path(SHIPPED),
    model: Annotated[Path | None, _file("Use this style model's level and backbone.")] = None,
    parameters: ExtractParameters,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    from scalewright_cli.villages import steps

    sources = Sources(
        imagery, parameters, detector, footprints, layer, villages, villages_layer, crs
    )
    summary = steps.extract(sources, parameters, model, out, workers or usable_cores(), overwrite)
    reports.show(summary, wording.of_features, as_json=as_json)


@app.command(help=FitParameters.__doc__, short_help="Learn the styles from a few labels.")
@declared
def fit(
    features: FeaturesFile,
    out: Annotated[Path, Argument(help="The style model, such as styles.safetensors.")],
    *,
    labels: Labels = None,
    label_column: LabelColumn = None,
    parameters: FitParameters,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    from scalewright_cli.villages import steps

    labelling = Labelling(labels, label_column)
    summary = steps.fit(features, labelling, parameters, out, workers or usable_cores(), overwrite)
    reports.show(summary, wording.of_model, as_json=as_json)


@app.command()
def classify(
    features: FeaturesFile,
    out: Annotated[Path, Argument(help="The villages: .gpkg, .parquet, .fgb, .geojson or .csv.")],
    model: Model,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Give each village its style, the probabilities, and the reason."""
    from scalewright_cli.villages import steps

    summary = steps.classify(features, model, out, overwrite)
    reports.show(summary, wording.of_classification, as_json=as_json)


@app.command()
@declared
def channel(
    features: FeaturesFile,
    number: Annotated[str, Argument(help="The channel, such as 89 or M89.")],
    *,
    picture: Annotated[Path | None, _file("Draw it. This needs --imagery.", "FILE.jpg")] = None,
    imagery: Shown = None,
    village: Annotated[
        list[str] | None, _file("Draw it over this village. Repeatable.", "ID")
    ] = None,
    name: Annotated[str | None, _file("Call it so in --model, such as patio.", "TEXT")] = None,
    model: Annotated[Path | None, _file("From `scalewright villages fit`.")] = None,
    footprints: Footprints = None,
    layer: options.Layer = None,
    crs: options.Crs = None,
    detector: Detector = Path(SHIPPED),
    reading: ImageryParameters,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """See what excites a channel, and name it."""
    from scalewright_cli.villages import channels

    sources = Sources(imagery or [], reading, detector, footprints, layer, crs=crs)
    summary = channels.show(features, number, model, name, sources, village, picture, overwrite)
    reports.show(summary, wording.of_channel, as_json=as_json)


@app.command()
@declared
def report(
    features: FeaturesFile,
    out: ReportFolder,
    *,
    model: Model,
    imagery: Shown = None,
    footprints: Footprints = None,
    layer: options.Layer = None,
    crs: options.Crs = None,
    detector: Detector = Path(SHIPPED),
    reading: ImageryParameters,
    relating: ProximityParameters,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write the report, the map of styles and the network of villages."""
    from scalewright_cli.villages import reporting

    sources = Sources(imagery or [], reading, detector, footprints, layer, crs=crs)
    summary = reporting.report(
        features, model, sources, relating, out, workers or usable_cores(), overwrite
    )
    reports.show(summary, wording.of_report, as_json=as_json)
