"""One view of a data set, a label set and each layer of a result, for all who only read them."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

import geopandas as gpd
import sqlalchemy as sa
from pyproj import CRS

from scalewright.api import LABEL_TABLE, PREDICTION_TABLE
from scalewright.files.attributes import geo_frame
from scalewright_db import bulk, labels, properties, village_labels
from scalewright_db.contents import Box, Contents
from scalewright_db.datasets import Dataset, table_of
from scalewright_db.label_sets import LabelSet
from scalewright_db.tables import datasets, parts, result_features, result_parts, results


@dataclass(frozen=True)
class Layer:
    name: str  # a data set's role, or the name of a table such as lineage or labels
    contents: Contents
    dataset: Dataset  # itself, or that which the result was made from, whose CRS it has
    job_id: UUID | None = None  # of a result
    label_set: LabelSet | None = None

    @property
    def owner_id(self) -> UUID | None:
        """What it is a table of, unless it is a data set itself."""
        if self.name == LABEL_TABLE:
            return (self.label_set or self.dataset).id
        return self.job_id

    @property
    def has_geometry(self) -> bool:
        return self.name != "lineage"

    def rows(self, near: Box | None = None) -> sa.Select:
        """Those whose bounds meet the box: part_id, row, id, geom and properties.

        They are indexed by part_id and row, and by id, which lineage and conflicts lack.
        """
        if self.job_id is None:
            table = table_of(self.dataset.id)
            query = sa.select(*_columns(table))
            if self.label_set:
                query = labels.rows_of(self.label_set, table)
            elif self.name == LABEL_TABLE:
                query = village_labels.rows_of(self.dataset.id, table)
            query = query.add_columns(sa.literal(0).label("part_id"))
        else:
            table = result_features
            own = sa.select(result_parts.c.part_id).where(result_parts.c.job_id == self.job_id)
            if near:
                own = own.join(parts).where(sa.func.ST_Intersects(parts.c.extent, envelope(near)))
            query = sa.select(table.c.part_id, *_columns(table)).where(
                table.c.layer == self.name,
                table.c.part_id == sa.any_(sa.func.array(own.scalar_subquery())),
            )
        return query.where(table.c.geom.bool_op("&&")(envelope(near))) if near else query

    def in_order(self) -> sa.Select:
        """Every row's properties as text, and its geometry as WKB."""
        rows = self.rows().subquery()
        query = sa.select(sa.cast(rows.c.properties, sa.Text), bulk.wkb(rows.c.geom))
        if self.name == PREDICTION_TABLE:  # whose rows have their sources' numbers
            return query.order_by(rows.c.row)
        return query.order_by(rows.c.part_id, rows.c.row)

    def whole(self, connection: sa.Connection) -> gpd.GeoDataFrame:
        texts, wkbs = bulk.fetch(connection, self.in_order())
        attributes = properties.decoded(texts, self.contents.arrow_schema())
        return geo_frame(attributes, bulk.geometries_of(wkbs), CRS(self.dataset.crs))


def of_dataset(dataset: Dataset) -> Layer:
    return Layer(dataset.role, dataset.contents, dataset)


def of_labels(label_set: LabelSet) -> Layer:
    dataset = label_set.dataset
    contents = dataset.contents.model_copy(update={"fields": labels.fields_of(label_set)})
    return Layer(LABEL_TABLE, contents, dataset, label_set=label_set)


def of_village_labels(connection: sa.Connection, dataset: Dataset) -> Layer:
    count = sum(village_labels.counts(connection, dataset.id).values())
    contents = dataset.contents.model_copy(update={"fields": village_labels.FIELDS, "count": count})
    return Layer(LABEL_TABLE, contents, dataset)


def of_result(connection: sa.Connection, job_id: UUID) -> dict[str, Layer]:
    """The layers of a job, if it has a finished result."""
    query = sa.select(results.c.layers, datasets).where(results.c.dataset_id == datasets.c.id)
    row = connection.execute(query.where(results.c.job_id == job_id)).first()
    if row is None or row.layers is None:
        return {}
    dataset = Dataset(**row._mapping)
    return {name: Layer(name, Contents(**it), dataset, job_id) for name, it in row.layers.items()}


def envelope(box: Box) -> sa.ColumnElement[Any]:
    return sa.func.ST_MakeEnvelope(*map(float, box))


def _columns(table: sa.TableClause) -> list[sa.ColumnElement[Any]]:
    return [table.c[name] for name in ("row", "id", "geom", "properties")]
