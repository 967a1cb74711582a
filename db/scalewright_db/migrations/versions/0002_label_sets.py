"""Label sets with their roads and corrections, and the hash of the model behind a result."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("results", sa.Column("model_sha256", sa.Text(), nullable=True))
    op.create_table(
        "label_sets",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("project_id", sa.BigInteger(), sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Uuid(), sa.ForeignKey("datasets.id"), nullable=False),
        sa.Column("scale", sa.Integer(), nullable=False),
        sa.Column("summary", postgresql.JSON(), nullable=False),
        sa.Column("job_id", sa.Uuid(), sa.ForeignKey("jobs.id"), nullable=False),
        sa.Column("revision", sa.Integer(), server_default="1", nullable=False),
        _created(),
        sa.UniqueConstraint("project_id", "name", name="label_sets_project_id_name_key"),
        sa.Index("label_sets_dataset_id_idx", "dataset_id"),
    )
    op.create_table(
        "label_roads",
        _label_set(),
        sa.Column("row", sa.BigInteger(), primary_key=True),
        sa.Column("width_mm", sa.Float(), nullable=False),
        sa.Column("geom", Geometry(None, spatial_index=False), nullable=False),
    )
    op.create_table(
        "corrections",
        _label_set(),
        sa.Column("feature_id", sa.Text(collation="C"), primary_key=True),
        sa.Column("value", postgresql.JSONB(), nullable=False),
        sa.Column("key_id", sa.Text(), sa.ForeignKey("api_keys.id"), nullable=False),
        _created(),
    )


def _label_set() -> sa.Column:
    owner = sa.ForeignKey("label_sets.id", ondelete="CASCADE")
    return sa.Column("label_set_id", sa.Uuid(), owner, primary_key=True)


def _created() -> sa.Column:
    now = sa.text("clock_timestamp()")
    return sa.Column("created_at", sa.DateTime(timezone=True), server_default=now, nullable=False)
