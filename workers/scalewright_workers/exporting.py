"""Writing a data set, labels or a result as files, and putting those in storage."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyproj import CRS

from scalewright.api import LABEL_TABLE
from scalewright.errors import NotFoundError, OutputError
from scalewright.files import (
    GEOMETRY,
    TableStream,
    check_crs_fits,
    write_result_tables,
    write_stream,
)
from scalewright.specification import Specification
from scalewright_db import bulk, datasets, jobs, label_sets, layers, properties, results, storage
from scalewright_db.layers import Layer
from scalewright_workers.inputs import ExportInputs
from scalewright_workers.operators.labelling import write_label_set
from scalewright_workers.stages import START, Stage, Work

_BATCH = 50_000


def _export(work: Work) -> dict[str, object]:
    inputs = ExportInputs(**work.job.inputs)
    found = _layers(work, inputs)
    name = Path(f"{inputs.subject}.{inputs.extension}")
    check_crs_fits(name, CRS(found[0].dataset.crs))
    total, done = sum(layer.contents.count for layer in found), 0

    def advance(rows: int) -> None:
        nonlocal done
        done += rows
        work.report(done / total)

    streams = {layer.name: _stream(work, layer, advance) for layer in found}
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        try:
            paths = _write(work, inputs, streams, Path(scratch, name))
        except OutputError as error:
            # Not the caller's to remedy, and it names a folder of the server's.
            raise OSError(error) from error
        # The first file is stored last, so that where it is there, so are the others.
        for path in reversed(paths):
            storage.put(path, inputs.key_of(path.name))
    try:
        _layers(work, inputs)
    except NotFoundError:
        storage.remove(storage.exports_of(inputs.owner))
        raise
    return {"files": [path.name for path in paths]}


def _layers(work: Work, inputs: ExportInputs) -> list[Layer]:
    """Asked again at the end, since their owner may have been deleted meanwhile."""
    connection, project_id = work.connection, work.job.project_id
    if inputs.subject == "data":
        return [layers.of_dataset(datasets.get(connection, project_id, inputs.owner))]
    if inputs.subject == LABEL_TABLE:
        return [layers.of_labels(label_sets.get(connection, project_id, inputs.owner))]
    if jobs.get(connection, project_id, inputs.owner).status != "successful":
        raise NotFoundError(f"The result of job {inputs.owner} has been deleted.")
    found = layers.of_result(connection, inputs.owner).values()
    return [it for it in found if (it.name == "changes") == (inputs.subject == "changes")]


def _write(
    work: Work, inputs: ExportInputs, streams: dict[str, TableStream], path: Path
) -> list[Path]:
    if inputs.subject == LABEL_TABLE:
        write_label_set(work, inputs.owner, path)
        # The files of earlier revisions will never be asked for again.
        storage.remove(storage.exports_of(inputs.owner))
        return [path]
    if inputs.subject != "map":
        [(name, stream)] = streams.items()
        write_stream(stream, path, layer=name)
        return [path]
    record = results.get(work.connection, inputs.owner)
    outputs = jobs.get(work.connection, work.job.project_id, inputs.owner).outputs or {}
    return write_result_tables(
        streams,
        path,
        scale=record.scale,
        specification=Specification(**record.specification),
        notes=outputs["summary"]["notes"],
        software_version=record.software_version,
    )


def _stream(work: Work, layer: Layer, advance: Callable[[int], None]) -> TableStream:
    contents, stored = layer.contents, layer.contents.arrow_schema()
    schema = stored.append(pa.field(GEOMETRY, pa.binary())) if layer.has_geometry else stored

    def batches() -> Iterator[pa.Table]:
        for texts, wkbs in bulk.fetch_in_batches(work.connection, layer.in_order(), _BATCH):
            geometry = [pa.array(wkbs, pa.binary())] if layer.has_geometry else []
            yield pa.table([*properties.decoded(texts, stored).columns, *geometry], schema=schema)
            advance(len(texts))

    crs = CRS(layer.dataset.crs) if layer.has_geometry else None
    return TableStream(
        schema, batches(), crs, contents.geometry_types, contents.has_unlocated, contents.extent
    )


STAGES = [Stage(START, "Writing the files", _export)]
