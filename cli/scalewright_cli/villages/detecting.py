"""The `train-detector` and `detect` commands."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pyarrow as pa

from scalewright import villages
from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.files import check_crs_fits, check_destination, stream_of, write_stream
from scalewright.villages.parameters import DetectParameters, TrainDetectorParameters
from scalewright_cli.progress import showing_progress
from scalewright_cli.stages import by_stage
from scalewright_cli.training_runs import training_run
from scalewright_cli.villages.sources import Sources


def train(
    sources: Sources,
    split: str | None,
    parameters: TrainDetectorParameters,
    out: Path,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    with training_run(out, sources.paths(), overwrite=overwrite) as run:
        cocos = [it for it in sources.images if it.suffix.lower() == ".json"]
        examples: list[Any] = [villages.CocoExamples(it, split) for it in cocos]
        if images := [it for it in sources.images if it not in cocos]:
            if sources.footprints is None:
                raise InputError(f"{images[0]} is not a COCO file, so give its --footprints.")
            imagery = replace(sources, images=images).imagery
            examples.append(villages.MappedExamples(imagery, sources.footprints))
        start = sources.detector if sources.detector_file else None
        detector = villages.train_detector(
            examples, start_from=start, workers=workers, **run.begin(), **dict(parameters)
        )
        detector.save(out, overwrite=overwrite)
    return detector.card.model_dump(mode="json", exclude={"history"}) | {
        "ap50": 1 - min(it.validation_loss for it in detector.card.history),
        "notes": [],
        "files": [str(out)],
    }


def detect(
    sources: Sources, parameters: DetectParameters, out: Path, workers: int, overwrite: bool
) -> dict[str, Any]:
    check_destination([out], overwrite=overwrite, inputs=sources.paths())
    detecting, counts = needing_models("scalewright.villages.detecting"), []

    def batches(parts: Iterator[gpd.GeoDataFrame]) -> Iterator[pa.Table]:
        for part in parts:
            counts.append(len(part))
            yield from stream_of(part).batches

    with sources.imagery as imagery, showing_progress() as progress:
        check_crs_fits(out, imagery.crs)
        notes = imagery.notes_for(sources.detector.card.pixel_m)
        parts = detecting.detected(
            imagery,
            detector=sources.detector,
            least_score=parameters.least_score,
            workers=workers,
            progress=by_stage(progress, counts_buildings=False),
        )
        empty = stream_of(detecting.no_footprints(imagery))
        stream = replace(empty, batches=batches(parts), geometry_types=("Polygon",))
        write_stream(stream, out, layer="buildings", overwrite=overwrite)
    return {"buildings": sum(counts), "notes": list(notes), "files": [str(out)]}
