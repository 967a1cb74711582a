"""Making a job's loaded and indexed layers known to its project, as data sets."""

from typing import Any
from uuid import UUID

from pyproj import CRS

from scalewright.identity import made_ids_note
from scalewright_db import datasets, own_tables, tasks
from scalewright_db.contents import Field
from scalewright_db.datasets import Dataset
from scalewright_db.reference_systems import srid_of
from scalewright_workers.importing import indexing
from scalewright_workers.importing.loading import Loaded
from scalewright_workers.inputs import files_of
from scalewright_workers.stages import Work


def record(work: Work) -> list[Dataset]:
    """A data set for each of the job's files. Roads that came with one are recorded too."""
    connection, job = work.connection, work.job
    layers = indexing.loaded_layers(work)
    indexed = [it for output in tasks.outputs(connection, job.id, indexing.STAGE) for it in output]
    recorded, roads_id = [], None
    for layer, found in zip(layers, indexed, strict=True):
        inputs = files_of(job)[layer.file]
        name = f"{inputs.name}-roads" if layer.is_companion else inputs.name
        dataset = record_layer(work, layer, found, name, roads_id or inputs.roads)
        roads_id = dataset.id if layer.is_companion else None
        if not layer.is_companion:
            recorded.append(dataset)
    return recorded


def record_layer(
    work: Work, layer: Loaded, indexed: dict[str, Any], name: str, roads_id: UUID | None = None
) -> Dataset:
    connection, made = work.connection, indexed["made"]
    own_tables.adopt(connection, datasets.table_of(layer.id))
    return datasets.create(
        connection,
        work.job.project_id,
        name,
        id=layer.id,
        role=layer.role,
        crs=layer.crs,
        srid=srid_of(connection, CRS(layer.crs)),
        contents=layer.contents.model_dump(),
        id_field=(Field(name="id", type="string") if made else layer.id_field).model_dump(),
        digest=indexed["digest"],
        notes=[made_ids_note(made)] if made and layer.role == "buildings" else layer.notes,
        roads_id=roads_id,
        job_id=work.job.id,
    )
