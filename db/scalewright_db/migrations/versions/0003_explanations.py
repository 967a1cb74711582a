"""Explanations, jobs that may be reused, shape models, and models that can be deleted."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("recipe", sa.Text(), nullable=True))
    op.create_index(
        "jobs_project_id_recipe_idx",
        "jobs",
        ["project_id", "recipe"],
        postgresql_where=sa.text("recipe IS NOT NULL"),
    )
    op.add_column("results", sa.Column("shape_model_id", sa.Uuid(), nullable=True))
    op.add_column("results", sa.Column("shape_model_sha256", sa.Text(), nullable=True))
    op.create_table(
        "explanations",
        _job("results.job_id"),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("building", sa.Text(collation="C"), nullable=False),
        sa.Column("format_version", sa.Integer(), nullable=False),
        sa.Column("summary", postgresql.JSON(), nullable=False),
        sa.Column("files", postgresql.ARRAY(sa.Text()), nullable=False),
    )
    op.create_table(
        "job_models",
        _job("jobs.id"),
        sa.Column("model_id", sa.Uuid(), sa.ForeignKey("model_versions.id"), primary_key=True),
        sa.Index("job_models_model_id_idx", "model_id"),
    )
    op.execute(
        "INSERT INTO job_models SELECT jobs.id, model_versions.id FROM jobs JOIN model_versions "
        "ON model_versions.project_id = jobs.project_id "
        "AND strpos(jobs.inputs::text, model_versions.id::text) > 0 "
        "WHERE status IN ('accepted', 'running') OR (status = 'successful' AND process <> 'train')"
    )
    op.drop_constraint("results_model_id_fkey", "results")


def _job(target: str) -> sa.Column:
    owner = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column("job_id", sa.Uuid(), owner, primary_key=True)
