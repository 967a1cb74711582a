"""Loading a layer into a table of its own, a batch at a time."""

from concurrent.futures import Future, ThreadPoolExecutor
from uuid import UUID

import numpy as np
import shapely
from pydantic import BaseModel
from pyproj import CRS

from scalewright import grid
from scalewright.api import Role
from scalewright.files import Batch, LayerStream
from scalewright.files.attributes import geo_frame
from scalewright.files.geometries import Shapes, decode, parsed
from scalewright.footprints import read_footprints
from scalewright.geometry.parts import single_parts
from scalewright.ground import require_crs
from scalewright.threads import thread_pool
from scalewright_db import bulk, datasets, features, own_tables, properties
from scalewright_db.contents import Contents, Field, extent_of
from scalewright_workers.importing.naming import Namer
from scalewright_workers.stages import Work

_SAMPLE = 2_000


class Loaded(BaseModel, frozen=True):
    """A layer in a table that has no indexes yet, and that no data set names."""

    id: UUID
    file: int  # among the job's
    is_companion: bool  # roads that came with the buildings asked for
    role: Role
    crs: str
    contents: Contents
    id_column: str | None
    id_field: Field
    made_ids: int
    notes: tuple[str, ...] = ()


def load(
    work: Work,
    stream: LayerStream,
    dataset_id: UUID,
    file: int,
    *,
    id_column: str | None = None,
    is_companion: bool = False,
) -> Loaded:
    connection, table = work.connection, datasets.table_of(dataset_id)
    nothing = geo_frame(stream.schema.empty_table(), np.empty(0, object), stream.crs)
    crs = require_crs(nothing, "features" if stream.role == "barrier" else stream.role)
    namer = Namer(nothing, id_column)
    contents = Contents(fields=tuple(map(Field.of, stream.schema)))
    own_tables.create(connection, table)
    # While one batch is prepared, the next is read and the last is copied.
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as copier:
        copying: Future[None] = copier.submit(lambda: None)
        reading = reader.submit(next, stream.batches, None)
        while (batch := reading.result()) is not None:
            reading = reader.submit(next, stream.batches, None)
            if not contents.count and stream.role == "buildings":
                _check_crs_suits(batch, crs)
            columns, more = _columns(batch, contents, namer, crs)
            contents = Contents.total([contents, more])
            copying.result()
            copying = copier.submit(bulk.copy_into, connection, table, columns, freeze=True)
            # A file may hold more rows than it declares.
            work.report(min(contents.count / (stream.count or np.inf), 1))
        copying.result()
    return Loaded(
        id=dataset_id,
        file=file,
        is_companion=is_companion,
        role=stream.role,
        crs=crs.srs,
        contents=contents,
        id_column=id_column,
        id_field=namer.given_field,
        made_ids=namer.made,
    )


def _check_crs_suits(batch: Batch, crs: CRS) -> None:
    """Refuse now what the engine would refuse later: buildings of impossible sizes."""
    sample = parsed(batch.wkb[:: len(batch) // _SAMPLE + 1])
    with thread_pool(1) as pool:
        read_footprints(sample, crs, pool)


def _columns(
    batch: Batch, before: Contents, namer: Namer, crs: CRS
) -> tuple[dict[str, bulk.Column], Contents]:
    ids, texts = namer.first_ids(batch), properties.encoded(batch.attributes)
    shapes = _indexable(batch)
    is_located = np.isfinite(shapes.bounds).all(axis=1)
    columns = {
        "row": before.count + np.arange(len(batch)),
        "cell": np.where(is_located, grid.cells_of(shapes.bounds, crs), features.NOWHERE),
        "digest": bulk.digests_of(ids, texts, shapes.wkb),
        "id": ids,
        "geom": shapes.wkb,
        "properties": texts,
    }
    return columns, Contents(
        fields=before.fields,
        count=len(batch),
        extent=extent_of(shapes.bounds),
        geometry_types=shapes.types,
        has_unlocated=not is_located.all(),
    )


def _indexable(shapes: Shapes) -> Shapes:
    """A part with a coordinate that is no number would hide the others from the spatial index.

    The engine would not use it, so it is left out.
    """
    unusual = parsed(shapes.wkb.take(shapes.unusual))
    with np.errstate(invalid="ignore"):
        is_spoilt = ~np.isfinite(shapely.length(unusual))
        parts, owners = single_parts(unusual[is_spoilt])
        is_sound = np.isfinite(shapely.length(parts))
    if not is_sound.any():
        return shapes
    rows, geometries = shapes.unusual[is_spoilt][owners[is_sound]], parsed(shapes.wkb)
    order = np.argsort(rows, kind="stable")
    shapely.geometrycollections(parts[is_sound][order], indices=rows[order], out=geometries)
    return decode(bulk.as_wkb(geometries))
