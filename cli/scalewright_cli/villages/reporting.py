"""The `report` command, and `run`, which leads up to it."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from scalewright import villages
from scalewright.extras import needing_models
from scalewright.files import check_destination
from scalewright.villages.parameters import ExtractParameters, FitParameters, ProximityParameters
from scalewright_cli.progress import showing_progress
from scalewright_cli.stages import by_stage
from scalewright_cli.villages.sources import Labelling, Sources

FEATURES, MODEL = "features.parquet", "styles.safetensors"


def report(
    features_file: Path,
    model_file: Path,
    sources: Sources,
    relating: ProximityParameters,
    out: Path,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    _check_folder(out, [], [features_file, model_file, *sources.paths()], overwrite)
    features, model = villages.Features.load(features_file), villages.StyleModel.load(model_file)
    return _written(features, model, sources, relating, out, workers, overwrite)


def run(
    sources: Sources,
    extracting: ExtractParameters,
    labelling: Labelling,
    fitting: FitParameters,
    relating: ProximityParameters,
    out: Path,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    kept = [out / FEATURES, out / MODEL]
    _check_folder(out, kept, [*sources.paths(), *filter(None, [labelling.file])], overwrite)
    # Faults in the labels come to light before the long work.
    labels = labelling.of(_known_villages(sources, extracting))
    with showing_progress() as progress:
        tell = by_stage(progress, counts_buildings=False)
        features = sources.extracted(extracting, workers=workers, progress=tell)
        features.save(out / FEATURES, overwrite=overwrite)
        model = villages.fit(features, labels, workers=workers, progress=tell, **dict(fitting))
        model.save(out / MODEL, overwrite=overwrite)
    summary = _written(features, model, sources, relating, out, workers, overwrite)
    return summary | {"files": [*map(str, kept), *summary["files"]]}


def _check_folder(out: Path, others: list[Path], inputs: list[Path], overwrite: bool) -> None:
    names = needing_models("scalewright.villages.report").FILES
    check_destination([*others, *(out / it for it in names)], overwrite=overwrite, inputs=inputs)


def _known_villages(sources: Sources, asked: ExtractParameters) -> pd.DataFrame | None:
    from scalewright.villages.areas import identified

    if sources.places is not None:
        return identified(sources.places, asked.id_column)[0]
    if sources.imagery.chips:
        return needing_models("scalewright.villages.sites").Sites.of_chips(sources.imagery).villages
    if sources.footprints is not None:
        grouping = asked.model_dump(include={"gap_m", "least_buildings"})
        return villages.villages_of(sources.footprints, **grouping)
    return None


def _written(
    features: villages.Features,
    model: villages.StyleModel,
    sources: Sources,
    relating: ProximityParameters,
    out: Path,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    with sources.imagery if sources.images else nullcontext() as imagery, showing_progress() as bar:
        made = villages.make_report(
            features,
            model,
            imagery=imagery,
            detector=sources.detector if imagery else None,
            footprints=sources.footprints,
            workers=workers,
            progress=by_stage(bar, counts_buildings=False),
            **dict(relating),
        )
    return made.summary() | {"files": list(map(str, made.save(out, overwrite=overwrite)))}
