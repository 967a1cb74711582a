"""What a layer holds, so that it can be described and written out without reading it first."""

from collections.abc import Sequence
from typing import Self

import pyarrow as pa
from pydantic import BaseModel

Box = tuple[float, float, float, float]


class Field(BaseModel, frozen=True):
    """A column, with the name of its Arrow type, which JSON would not keep."""

    name: str
    type: str
    zone: str | None = None

    @classmethod
    def of(cls, field: pa.Field) -> Self:
        if pa.types.is_timestamp(field.type):
            return cls(name=field.name, type=f"timestamp[{field.type.unit}]", zone=field.type.tz)
        return cls(name=field.name, type=str(field.type))

    def arrow(self) -> pa.Field:
        kind = pa.type_for_alias(self.type)
        return pa.field(self.name, pa.timestamp(kind.unit, self.zone) if self.zone else kind)


class Contents(BaseModel, frozen=True):
    fields: tuple[Field, ...]
    count: int = 0
    extent: Box | None = None
    geometry_types: tuple[str, ...] = ()
    has_unlocated: bool = False

    def arrow_schema(self) -> pa.Schema:
        return pa.schema(field.arrow() for field in self.fields)

    @classmethod
    def total(cls, shares: Sequence[Self]) -> Self:
        """The contents of several shares of one layer, with types wide enough for them all."""
        schemas = [share.arrow_schema() for share in shares]
        return cls(
            fields=tuple(map(Field.of, pa.unify_schemas(schemas, promote_options="permissive"))),
            count=sum(share.count for share in shares),
            extent=enclosing([share.extent for share in shares]),
            geometry_types=tuple(sorted({it for share in shares for it in share.geometry_types})),
            has_unlocated=any(share.has_unlocated for share in shares),
        )


def enclosing(boxes: Sequence[Box | None]) -> Box | None:
    if not any(boxes):
        return None
    wests, souths, easts, norths = zip(*filter(None, boxes), strict=True)
    return min(wests), min(souths), max(easts), max(norths)
