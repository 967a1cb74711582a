"""Finding the buildings in imagery of any size, as a data set that can be generalised."""

from itertools import chain
from typing import Any

from scalewright.errors import InputError
from scalewright.villages.detecting import detected
from scalewright_db import datasets, models
from scalewright_workers.importing.making import made_dataset
from scalewright_workers.inputs import DetectInputs
from scalewright_workers.stages import Work
from scalewright_workers.villages import sources
from scalewright_workers.villages.ordering import following, threads


def detect(work: Work) -> dict[str, Any]:
    inputs, progress = DetectInputs(**work.job.inputs), following(work, "Finding the buildings")
    detector = sources.detector_of(work.job.project_id, inputs.detector)
    with sources.imagery_of(inputs.imagery, inputs.parameters) as imagery:
        notes = imagery.notes_for(detector.card.pixel_m)
        frames = detected(
            imagery,
            detector=detector,
            least_score=inputs.parameters.least_score,
            workers=threads(),
            progress=progress,
        )
        if (first := next(frames, None)) is None:
            raise InputError("No buildings were found. Check the bands, or lower least_score.")
        buildings = made_dataset(work, chain([first], frames), inputs.name, "buildings")
    # They need nothing of what they were made from.
    datasets.release(work.connection, work.job.id)
    models.release(work.connection, work.job.id)
    summary = {"buildings": buildings.contents.count, "notes": notes}
    return {"dataset": buildings.id, "summary": summary}
