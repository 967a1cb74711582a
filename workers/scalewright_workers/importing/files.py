"""From a job's files to data sets that its project can see."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit
from uuid import UUID

from scalewright.errors import InputError
from scalewright.files import is_osm, open_layer
from scalewright_db import datasets, own_tables, storage
from scalewright_db.datasets import Dataset, Role
from scalewright_db.reference_systems import srid_of
from scalewright_workers.fetching import fetch
from scalewright_workers.importing.loading import Loaded, load
from scalewright_workers.inputs import ImportInputs, Link
from scalewright_workers.stages import Work

MOST_VERTICES = 5_000_000  # in one feature
_LONGEST_NAME = 60


def import_files(work: Work, files: Sequence[ImportInputs]) -> list[Dataset]:
    # All are loaded before any is recorded, which takes locks that other imports need.
    loaded = [_load_file(work, inputs, number) for number, inputs in enumerate(files)]
    for layer in (layer for layers in loaded for layer in layers if layer):
        own_tables.adopt(work.connection, datasets.table_of(layer.id))
    made = []
    for inputs, (layer, roads) in zip(files, loaded, strict=True):
        roads_id = _record(work, roads, f"{inputs.name}-roads", None).id if roads else inputs.roads
        made.append(_record(work, layer, inputs.name, roads_id))
    return made


def _load_file(work: Work, inputs: ImportInputs, number: int) -> tuple[Loaded, Loaded | None]:
    """The layer asked for, and the roads that come with it."""
    with _on_disk(work, inputs, number) as path:

        def load_layer(role: Role | None, layer: str | None, id_column: str | None) -> Loaded:
            with open_layer(
                path,
                role,
                layer=layer,
                crs=inputs.crs,
                tags=inputs.tags,
                id_column=id_column,
                max_vertices=MOST_VERTICES,
            ) as stream:
                return load(work, stream, id_column)

        main = load_layer(inputs.role, inputs.layer, inputs.id_column)
        holds_roads = inputs.roads_layer or (is_osm(path) and main.role == "buildings")
        if holds_roads and not inputs.roads:
            return main, load_layer("roads", inputs.roads_layer, None)
        return main, None


@contextmanager
def _on_disk(work: Work, inputs: ImportInputs, number: int) -> Iterator[Path]:
    """The file under a harmless form of its name. Messages do not tell where it is."""
    if isinstance(inputs.file, Link):
        key = f"{storage.uploads_of(work.job.id)}/fetched-{number}"
        name = PurePosixPath(unquote(urlsplit(inputs.file.href).path)).name
        fetch(inputs.file.href, key)
    else:
        key, name = inputs.file.key, inputs.file.filename
    name = re.sub(r"[^\w .-]", "_", name)[-_LONGEST_NAME:].lstrip(". ") or "file"
    with storage.local_copy(key, name) as path:
        try:
            yield path
        except InputError as error:
            message = str(error).replace(str(path.resolve()), name)
            raise InputError(message.replace(f"{path.parent}/", "")) from None


def _record(work: Work, layer: Loaded, name: str, roads_id: UUID | None) -> Dataset:
    return datasets.create(
        work.connection,
        work.job.project_id,
        name,
        id=layer.id,
        role=layer.role,
        crs=layer.crs.srs,
        srid=srid_of(work.connection, layer.crs),
        contents=layer.contents.model_dump(),
        id_field=layer.id_field.model_dump(),
        digest=layer.digest,
        notes=layer.notes,
        roads_id=roads_id,
        job_id=work.job.id,
    )
