"""Making a job's loaded and indexed layers known to its project, as data sets."""

from pyproj import CRS

from scalewright.identity import made_ids_note
from scalewright_db import datasets, own_tables, tasks
from scalewright_db.contents import Field
from scalewright_db.datasets import Dataset
from scalewright_db.reference_systems import srid_of
from scalewright_workers.importing import indexing
from scalewright_workers.inputs import files_of
from scalewright_workers.stages import Work


def record(work: Work) -> list[Dataset]:
    """A data set for each of the job's files. Roads that came with one are recorded too."""
    connection, job = work.connection, work.job
    layers = indexing.loaded_layers(work)
    indexed = [it for output in tasks.outputs(connection, job.id, indexing.STAGE) for it in output]
    recorded, roads_id = [], None
    for layer, found in zip(layers, indexed, strict=True):
        inputs, made = files_of(job)[layer.file], found["made"]
        own_tables.adopt(connection, datasets.table_of(layer.id))
        dataset = datasets.create(
            connection,
            job.project_id,
            f"{inputs.name}-roads" if layer.is_companion else inputs.name,
            id=layer.id,
            role=layer.role,
            crs=layer.crs,
            srid=srid_of(connection, CRS(layer.crs)),
            contents=layer.contents.model_dump(),
            id_field=(Field(name="id", type="string") if made else layer.id_field).model_dump(),
            digest=found["digest"],
            notes=[made_ids_note(made)] if made and layer.role == "buildings" else [],
            roads_id=roads_id or inputs.roads,
            job_id=job.id,
        )
        roads_id = dataset.id if layer.is_companion else None
        if not layer.is_companion:
            recorded.append(dataset)
    return recorded
