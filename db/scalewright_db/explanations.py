"""The explanations of a job: each one's summary, and the names of its files in storage."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel

from scalewright_db import storage
from scalewright_db.tables import explanations

FORMAT_VERSION = 1


class Record(BaseModel, frozen=True):
    job_id: UUID
    number: int
    building: str
    format_version: int = FORMAT_VERSION
    summary: dict[str, Any]
    files: list[str]

    def key_of(self, filename: str) -> str:
        folder = f"{storage.exports_of(self.job_id)}/explanations"
        return f"{folder}/{self.number}-{self.files.index(filename)}"


def add(connection: sa.Connection, records: Sequence[Record]) -> None:
    connection.execute(explanations.insert(), [record.model_dump() for record in records])


def of_job(connection: sa.Connection, job_id: UUID, **wanted: Any) -> list[Record]:
    query = sa.select(explanations).filter_by(job_id=job_id, **wanted)
    return [Record(**it._mapping) for it in connection.execute(query.order_by("number"))]
