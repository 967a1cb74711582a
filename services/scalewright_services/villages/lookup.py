"""The villages that a path names."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import Path

from scalewright.errors import NotFoundError
from scalewright_db import datasets
from scalewright_db.datasets import Dataset
from scalewright_services.common.queries import VillageId

VillagesName = Annotated[
    str, Path(description="A data set of villages or of chips.", examples=["hamlets"])
]
Village = Annotated[VillageId, Path(description="Its id.", examples=["Mill"])]


def require_village(connection: sa.Connection, villages: Dataset, village: str) -> int:
    """Return its row."""
    column = datasets.table_of(villages.id).c
    if (row := connection.scalar(sa.select(column.row).where(column.id == village))) is None:
        raise NotFoundError(f"{villages.name!r} has no village {village!r}.")
    return row
