"""The buildings that an update added, removed or modified, as one more layer of its result."""

import json
from uuid import UUID

import numpy as np
import shapely
import sqlalchemy as sa

from scalewright.files.attributes import unused_name
from scalewright_db import bulk, parts
from scalewright_db.contents import Contents, Field
from scalewright_db.tables import result_features

KINDS = ("added", "removed", "modified")

# A building's id derives from its outline, so one that is modified differs only in attributes.
_COMPARE = sa.text("""
    WITH before AS (
        SELECT id, geom, properties::text FROM result_features
        WHERE layer = 'buildings' AND part_id = ANY(:before)
    ), after AS (
        SELECT id, geom, properties::text FROM result_features
        WHERE layer = 'buildings' AND part_id = ANY(:after)
    ), changes AS (
        SELECT id, coalesce(after.geom, before.geom) AS geom,
            CASE WHEN before.id IS NULL THEN 'added' WHEN after.id IS NULL THEN 'removed'
                ELSE 'modified' END AS change,
            coalesce(after.properties, json_build_object('building_id', id)::text) AS properties
        FROM before FULL JOIN after USING (id)
        WHERE before.properties IS DISTINCT FROM after.properties
    ), stored AS (
        INSERT INTO result_features (part_id, layer, "row", block, id, geom, properties)
        SELECT :part_id, 'changes', row_number() OVER (ORDER BY id) - 1, 0, id, geom,
            ('{' || :member || ':"' || change || '",' || substr(properties, 2))::json
        FROM changes
    )
    SELECT change, count(*) FROM changes GROUP BY change
""")


def record(
    connection: sa.Connection, previous: UUID, job_id: UUID, buildings: Contents
) -> tuple[Contents, dict[str, int]]:
    """Store the changes, and return their description and how many there are of each kind."""
    before, after = (set(connection.scalars(parts.ids_of(job))) for job in (previous, job_id))
    part_id = parts.new_id(connection)
    name = unused_name("change", [field.name for field in buildings.fields])
    given = {"before": list(before - after), "after": list(after - before), "part_id": part_id}
    found = connection.execute(_COMPARE, given | {"member": json.dumps(name)}).tuples().all()
    counts = dict.fromkeys(KINDS, 0) | dict(found)

    extent = sa.select(bulk.wkb(sa.func.geometry(sa.func.ST_Extent(result_features.c.geom))))
    ground = shapely.from_wkb(connection.scalar(extent.where(result_features.c.part_id == part_id)))
    contents = Contents(
        fields=(Field(name=name, type="string"), *buildings.fields),
        count=sum(counts.values()),
        extent=ground.bounds if ground else None,
        geometry_types=("Polygon",),
    )
    ground = ground or shapely.Polygon()
    part = parts.Part(part_id, "", 0, 0, {"changes": contents}, counts, ground, ground)
    parts.create(connection, job_id, part, np.empty(0, np.int64))
    return contents, counts
