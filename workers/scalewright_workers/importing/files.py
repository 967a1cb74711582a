"""Opening a job's files, and loading their layers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.files import is_osm, open_layer
from scalewright_db import storage
from scalewright_workers.fetching import fetch
from scalewright_workers.importing.loading import Loaded, load
from scalewright_workers.importing.making import loaded
from scalewright_workers.inputs import ImportInputs, Link, files_of, layer_ids
from scalewright_workers.stages import Work

MOST_VERTICES = 5_000_000  # in one feature
_LONGEST_NAME = 60
_FOR_VILLAGES = "scalewright_workers.villages.importing"


def load_files(work: Work) -> list[dict[str, Any]]:
    files = enumerate(files_of(work.job))
    return [layer.model_dump() for number, it in files for layer in _load_file(work, it, number)]


def _load_file(work: Work, inputs: ImportInputs, number: int) -> list[Loaded]:
    """The layer asked for, after the roads that come with it, if any do."""
    own_id, companion_id = layer_ids(work.job, number)
    with _on_disk(work, inputs, number) as path:
        if inputs.role == "imagery":
            images = needing_models(_FOR_VILLAGES).stored_images(path, own_id)
            return [loaded(work, [images], own_id, "imagery")]
        if inputs.role == "villages":
            villages, notes = needing_models(_FOR_VILLAGES).villages_in(path, inputs)
            layer = loaded(work, [villages], own_id, "villages")
            return [layer.model_copy(update={"notes": notes})]
        opened = partial(open_layer, path, crs=inputs.crs, max_vertices=MOST_VERTICES)
        asked: dict[str, Any] = {"layer": inputs.layer, "id_column": inputs.id_column}
        with opened(inputs.role, tags=inputs.tags, **asked) as stream:
            main = load(work, stream, own_id, number, id_column=inputs.id_column)
        if inputs.roads or not (inputs.roads_layer or (is_osm(path) and main.role == "buildings")):
            return [main]
        with opened("roads", layer=inputs.roads_layer, tags=inputs.road_tags) as stream:
            return [load(work, stream, companion_id, number, is_companion=True), main]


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
