"""The labels of villages, and results that are not maps at a scale."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for column in ("scale", "operators", "specification"):
        op.alter_column("results", column, nullable=True)
    now = sa.text("clock_timestamp()")
    op.create_table(
        "village_labels",
        sa.Column("dataset_id", sa.Uuid(), sa.ForeignKey("datasets.id"), primary_key=True),
        sa.Column("village_id", sa.Text(collation="C"), primary_key=True),
        sa.Column("style", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), sa.ForeignKey("api_keys.id"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=now, nullable=False),
    )
