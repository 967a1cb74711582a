"""The tables. A change here needs a migration, which a test holds to.

Geometry is kept exactly as it came, in its own CRS and without an SRID. The CRS is the owner's.

`features`, `network_lines` and `street_blocks` stay empty. Each data set or network has tables
that inherit from them, whose indexes are built in one sort after loading, and which leave nothing
to vacuum when they are dropped.
"""

from typing import Any

import sqlalchemy as sa
from geoalchemy2 import Geometry
from sqlalchemy.dialects.postgresql import ARRAY, JSON, JSONB

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)

# Sorted by their bytes, which is several times as fast as by the rules of a language.
_ID = sa.Text(collation="C")
_TIME = sa.DateTime(timezone=True)


def _column(
    name: str, kind: Any, *rest: Any, nullable: bool = False, **options: Any
) -> sa.Column[Any]:
    return sa.Column(name, kind, *rest, nullable=nullable, **options)


def _geometry(name: str, *, nullable: bool) -> sa.Column[Any]:
    return sa.Column(name, Geometry(None, spatial_index=False), nullable=nullable)


def _serial() -> sa.Column[int]:
    return _column("id", sa.BigInteger, sa.Identity(), primary_key=True)


def _created() -> sa.Column[Any]:
    return _column("created_at", _TIME, server_default=sa.func.clock_timestamp())


def _owner(name: str, target: str, **options: Any) -> sa.Column[Any]:
    """A reference to a row with which this one is deleted."""
    return _column(name, None, sa.ForeignKey(target, ondelete="CASCADE"), **options)


def _reference(name: str, target: str, **options: Any) -> sa.Column[Any]:
    """A reference that keeps its target from being deleted."""
    return _column(name, None, sa.ForeignKey(target), **options)


def _spatial_index(column: str) -> sa.Index:
    return sa.Index(None, column, postgresql_using="gist")


projects = sa.Table("projects", metadata, _serial(), _column("name", sa.Text, unique=True))

api_keys = sa.Table(
    "api_keys",
    metadata,
    _column("id", sa.Text, primary_key=True),
    _reference("project_id", "projects.id"),
    _column("digest", sa.LargeBinary, unique=True),
    _column("can_write", sa.Boolean),
    _column("label", sa.Text),
    _created(),
    sa.Column("revoked_at", _TIME),
)

jobs = sa.Table(
    "jobs",
    metadata,
    _column("id", sa.Uuid, primary_key=True),
    _reference("project_id", "projects.id"),
    _column("process", sa.Text),
    _column("inputs", JSON),
    _column("status", sa.Text, server_default="accepted"),
    _column("message", sa.Text, server_default="Waiting for a worker"),
    _column("progress", sa.Float, server_default="0"),
    _column("is_bad_input", sa.Boolean, server_default=sa.false()),
    _column("open_tasks", sa.Integer, server_default="0"),
    _column("stage_tasks", sa.Integer, server_default="0"),
    sa.Column("outputs", JSON),
    _reference("needs_job_id", "jobs.id", nullable=True, index=True),
    _column("is_listed", sa.Boolean),
    sa.Column("idempotency_key", sa.Text),
    _column("request_digest", sa.Text),
    _column("request_id", sa.Text),
    sa.Column(
        "recipe", sa.Text
    ),  # the same for jobs that would give the same, if they may be reused
    _created(),
    sa.Column("started_at", _TIME),
    sa.Column("finished_at", _TIME),
    _column("updated_at", _TIME, server_default=sa.func.clock_timestamp()),
    sa.UniqueConstraint("project_id", "idempotency_key"),
    sa.Index(None, "project_id", "created_at"),
    sa.Index(None, "project_id", "status"),
    sa.Index(None, "project_id", "recipe", postgresql_where=sa.text("recipe IS NOT NULL")),
)

tasks = sa.Table(
    "tasks",
    metadata,
    _serial(),
    _owner("job_id", "jobs.id", index=True),
    _column("stage", sa.Text),
    _column("number", sa.Integer),  # within its stage
    _column("queue", sa.Text),
    _column("payload", JSON),
    _column("attempts", sa.Integer, server_default="0"),
    _column("is_sent", sa.Boolean, server_default=sa.false()),  # and not taken up since
    _column("due_at", _TIME, server_default=sa.func.clock_timestamp()),
    sa.Column("done_at", _TIME),
    sa.Column("output", JSON),
    sa.Index("tasks_open_idx", "queue", postgresql_where=sa.text("done_at IS NULL")),
)

datasets = sa.Table(
    "datasets",
    metadata,
    _column("id", sa.Uuid, primary_key=True),
    _reference("project_id", "projects.id"),
    _column("name", sa.Text),
    _column("edition", sa.Integer),
    _column("role", sa.Text),
    _column("crs", sa.Text),
    sa.Column("srid", sa.Integer),
    _column("contents", JSON),
    _column("id_field", JSON),
    _column("digest", sa.BigInteger),
    _column("notes", JSON),
    _reference("roads_id", "datasets.id", nullable=True, index=True),
    _reference("job_id", "jobs.id", index=True),
    _created(),
    sa.UniqueConstraint("project_id", "name", "edition"),
)

job_datasets = sa.Table(
    "job_datasets",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    _reference("dataset_id", "datasets.id", primary_key=True, index=True),
)

features = sa.Table(
    "features",
    metadata,
    _column("row", sa.BigInteger),  # in the file, from 0
    _column("cell", sa.BigInteger),
    _column("digest", sa.BigInteger),
    _column("id", _ID),
    _geometry("geom", nullable=True),
    _column("properties", JSON),
)

# A data set's features, summed up by the grid cell that holds the middle of each.
cells = sa.Table(
    "cells",
    metadata,
    _column("dataset_id", sa.Uuid, primary_key=True),  # written before the data set is recorded
    _column("cell", sa.BigInteger, primary_key=True),
    _column("count", sa.BigInteger),
    _column("digest", sa.BigInteger),
    _geometry("extent", nullable=True),
)

# The roads and barriers as one map draws them. Jobs with the same recipe share one.
networks = sa.Table(
    "networks",
    metadata,
    _serial(),
    _reference("project_id", "projects.id"),
    _column("recipe", sa.Text, index=True),
    _column("is_ready", sa.Boolean, server_default=sa.false()),
    _column("notes", JSON, server_default="[]"),
    sa.Column("extent", ARRAY(sa.Float)),
)

network_lines = sa.Table(
    "network_lines",
    metadata,
    _column("digest", sa.BigInteger),
    _column("width_mm", sa.Float),
    _geometry("geom", nullable=False),
)

# A block that spans several tiles of the network has a row for its piece in each.
street_blocks = sa.Table(
    "street_blocks",
    metadata,
    _column("digest", sa.BigInteger),
    _column("block", sa.BigInteger),
    _column("block_area", sa.Float),
    _geometry("geom", nullable=False),
)

model_versions = sa.Table(
    "model_versions",
    metadata,
    _column("id", sa.Uuid, primary_key=True),
    _reference("project_id", "projects.id"),
    _column("name", sa.Text),
    _column("version", sa.Integer),
    _column("kind", sa.Text),
    _column("sha256", sa.Text),
    _column("card", JSONB),
    _created(),
    sa.UniqueConstraint("project_id", "name", "version"),
)

job_models = sa.Table(
    "job_models",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    _reference("model_id", "model_versions.id", primary_key=True, index=True),
)

label_sets = sa.Table(
    "label_sets",
    metadata,
    _column("id", sa.Uuid, primary_key=True),
    _reference("project_id", "projects.id"),
    _column("name", sa.Text),
    _reference("dataset_id", "datasets.id", index=True),
    _column("scale", sa.Integer),
    _column("summary", JSON),
    _reference("job_id", "jobs.id"),
    _column("revision", sa.Integer, server_default="1"),
    _created(),
    sa.UniqueConstraint("project_id", "name"),
)

# The lines that a label set's smaller map draws. With these it needs no data set but its source.
label_roads = sa.Table(
    "label_roads",
    metadata,
    _owner("label_set_id", "label_sets.id", primary_key=True),
    _column("row", sa.BigInteger, primary_key=True),
    _column("width_mm", sa.Float),
    _geometry("geom", nullable=False),
)

corrections = sa.Table(
    "corrections",
    metadata,
    _owner("label_set_id", "label_sets.id", primary_key=True),
    _column("feature_id", _ID, primary_key=True),
    _column("value", JSONB),  # only the operators that were corrected
    _reference("key_id", "api_keys.id"),
    _created(),
)

# As they were derived from two maps.
labels = sa.Table(
    "labels",
    metadata,
    _owner("dataset_id", "datasets.id", primary_key=True),
    _column("label_set", sa.Text, primary_key=True),
    _column("feature_id", _ID, primary_key=True),
    _column("value", JSONB),
    _column("origin", sa.Text),
    _created(),
)

# Of a data set of villages or of chips. People gave these, so they keep it from deletion.
village_labels = sa.Table(
    "village_labels",
    metadata,
    _reference("dataset_id", "datasets.id", primary_key=True),
    _column("village_id", _ID, primary_key=True),
    _column("style", sa.Text),
    _reference("key_id", "api_keys.id"),
    _created(),
)

results = sa.Table(
    "results",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    _column("dataset_id", sa.Uuid),  # kept by job_datasets until the job is dismissed
    _reference("network_id", "networks.id", nullable=True, index=True),
    sa.Column("model_id", sa.Uuid),  # of operators; kept likewise, by job_models
    sa.Column("model_sha256", sa.Text),  # which alone identifies a shipped model
    sa.Column("shape_model_id", sa.Uuid),
    sa.Column("shape_model_sha256", sa.Text),
    sa.Column("scale", sa.Integer),  # null, like the next two, in a result about villages
    sa.Column("operators", ARRAY(sa.Text)),
    sa.Column("specification", JSON),
    _column("software_version", sa.Text),
    sa.Column("layers", JSON),  # null until the job is done
)

# Their geometry is the result's layer of evidence, and their files are in storage.
explanations = sa.Table(
    "explanations",
    metadata,
    _owner("job_id", "results.job_id", primary_key=True),
    _column("number", sa.Integer, primary_key=True),  # in the request, from 0
    _column("building", _ID),
    _column("format_version", sa.Integer),
    _column("summary", JSON),
    _column("files", ARRAY(sa.Text)),
)

# What one task drew. A part never changes, so an update shares those that it need not redo.
parts = sa.Table(
    "parts",
    metadata,
    _serial(),
    _column("recipe", sa.Text),
    _column("first_cell", sa.BigInteger),
    _column("end_cell", sa.BigInteger),
    _column("blocks", ARRAY(sa.BigInteger)),  # the fingerprints of those that were drawn
    _column("layers", JSON),
    _column("summary", JSON),
    _geometry("ground", nullable=False),  # all that the task looked at
    _geometry("extent", nullable=False),  # all that it drew
    _spatial_index("extent"),
)

result_parts = sa.Table(
    "result_parts",
    metadata,
    _owner("job_id", "results.job_id", primary_key=True),
    _reference("part_id", "parts.id", primary_key=True, index=True),
)

# The rows of every layer of a result, from buildings to the features of villages. They are found
# by their part's extent, since indexing each geometry would cost a third of drawing it.
result_features = sa.Table(
    "result_features",
    metadata,
    _column("part_id", sa.BigInteger),
    _column("row", sa.BigInteger),
    _column("block", sa.BigInteger),
    _column("layer", _ID),
    sa.Column("id", _ID),
    _geometry("geom", nullable=True),
    _column("properties", JSON),
    sa.PrimaryKeyConstraint("part_id", "layer", "row"),
    sa.Index(None, "part_id", "id", postgresql_where=sa.text("id IS NOT NULL")),
)
