"""From each request to the inputs of its job, with every name resolved."""

from uuid import UUID

from scalewright.api import FEATURE_TABLE, ModelUsed
from scalewright.errors import InputError
from scalewright.parameters import SHIPPED, Parameters
from scalewright.villages.parameters import (
    DetectParameters,
    ExtractParameters,
    FitParameters,
    ProximityParameters,
)
from scalewright_db import datasets, jobs, models
from scalewright_services.common import named_models
from scalewright_services.common.database import transaction
from scalewright_services.common.inline import Frames
from scalewright_services.common.new_jobs import NewJob
from scalewright_services.villages.declaration import (
    DetectRequest,
    ExtractRequest,
    FitRequest,
    ReportRequest,
)
from scalewright_workers.inputs import (
    DetectInputs,
    ExtractInputs,
    Extraction,
    FitInputs,
    Fitting,
    ReportInputs,
    VillagesInputs,
    inputs_of,
)
from scalewright_workers.reserving import require_result


def detect(asked: DetectRequest, _frames: Frames, project_id: int, _job: NewJob) -> DetectInputs:
    return DetectInputs(
        name=asked.name,
        imagery=dataset_id(project_id, asked.imagery),
        detector=named_models.resolved(project_id, "detector", asked.detector),
        parameters=part_of(asked, DetectParameters),
    )


def extract(asked: ExtractRequest, _frames: Frames, project_id: int, _job: NewJob) -> ExtractInputs:
    return ExtractInputs(extraction=extraction_of(asked, project_id, None))


def fit(asked: FitRequest, _frames: Frames, project_id: int, _job: NewJob) -> FitInputs:
    features, extraction = extracted(project_id, asked.features)
    fitting = Fitting(name=asked.name, parameters=part_of(asked, FitParameters))
    return FitInputs(extraction=extraction, features=features, fitting=fitting)


def report(asked: ReportRequest, _frames: Frames, project_id: int, _job: NewJob) -> ReportInputs:
    model = named_models.resolved(project_id, "styles", asked.model) if asked.model else None
    features, extraction = (
        extracted(project_id, asked.features)
        if asked.features
        else (None, extraction_of(asked, project_id, model))
    )
    fitting = part_of(asked, FitParameters)
    return ReportInputs(
        extraction=extraction,
        features=features,
        fitting=Fitting(name=asked.name, parameters=fitting) if asked.name else None,
        model=model,
        parameters=part_of(asked, ProximityParameters),
    )


def extraction_of(asked: ExtractRequest, project_id: int, model: ModelUsed | None) -> Extraction:
    stored = {
        name: dataset_id(project_id, given)
        for name in ("imagery", "villages", "footprints")
        if isinstance(given := getattr(asked, name), str)
    }
    return Extraction(
        **stored,
        detector=detector_for(project_id, asked.detector, model),
        find_buildings=asked.find_buildings,
        parameters=part_of(asked, ExtractParameters),
    )


def extracted(project_id: int, job_id: UUID) -> tuple[UUID, Extraction]:
    """The job that holds the features which that job made or used, and how they were made."""
    with transaction() as connection:
        inputs = inputs_of(jobs.get(connection, project_id, job_id))
        if not isinstance(inputs, VillagesInputs):
            raise InputError(f"Job {job_id} has no features of villages. Name one that extracted.")
        job_id = inputs.features or job_id
        layer = require_result(connection, project_id, job_id, FEATURE_TABLE)[FEATURE_TABLE]
    return job_id, inputs.extraction.model_copy(update={"villages": layer.dataset.id})


def detector_for(project_id: int, reference: str | None, model: ModelUsed | None) -> ModelUsed:
    """By default the project's detector whose channels the style model knows, if it has one."""
    if model and not reference:
        network = named_models.stored(project_id, str(model.id)).card["recipe"]["network"]
        with transaction() as connection:
            found = models.listed(connection, project_id, kind="detector")
        reference = next((str(it.id) for it in found if it.card["digest"] == network), None)
    return named_models.resolved(project_id, "detector", reference or SHIPPED)


def dataset_id(project_id: int, name: str) -> UUID:
    with transaction() as connection:
        return datasets.get(connection, project_id, name).id


def part_of[Part: Parameters](asked: Parameters, kind: type[Part]) -> Part:
    return kind(**asked.model_dump(include=set(kind.model_fields)))
