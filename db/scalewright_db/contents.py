"""What a layer holds, so that it can be described and written out without reading it first."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

Box = tuple[float, float, float, float]
VECTOR = pa.list_(pa.float32())


class Field(BaseModel, frozen=True):
    """A column, with the name of its Arrow type, which JSON would not keep."""

    name: str
    type: str
    zone: str | None = None
    is_empty: bool = False  # so its type is a guess, which gives way to any other

    @classmethod
    def of(cls, field: pa.Field) -> Self:
        if pa.types.is_timestamp(field.type):
            return cls(name=field.name, type=f"timestamp[{field.type.unit}]", zone=field.type.tz)
        return cls(name=field.name, type=str(field.type))

    def arrow(self) -> pa.Field:
        kind = VECTOR if self.type == str(VECTOR) else pa.type_for_alias(self.type)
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
        alike = zip(*(share.fields for share in shares), strict=True)
        return cls(
            fields=tuple(map(_widest, alike)),
            count=sum(share.count for share in shares),
            extent=enclosing([share.extent for share in shares]),
            geometry_types=tuple(sorted({it for share in shares for it in share.geometry_types})),
            has_unlocated=any(share.has_unlocated for share in shares),
        )


def _widest(fields: Sequence[Field]) -> Field:
    known = [pa.schema([field.arrow()]) for field in set(fields) if not field.is_empty]
    if not known:
        return fields[0]
    return Field.of(pa.unify_schemas(known, promote_options="permissive")[0])


def extent_of(bounds: NDArray[np.float64]) -> Box | None:
    """Of the features with these bounds, but for any whose bounds are not numbers."""
    bounds = bounds[np.isfinite(bounds).all(axis=1)]
    if not len(bounds):
        return None
    (west, south), (east, north) = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    return float(west), float(south), float(east), float(north)


def enclosing(boxes: Sequence[Box | None]) -> Box | None:
    if not any(boxes):
        return None
    wests, souths, easts, norths = zip(*filter(None, boxes), strict=True)
    return min(wests), min(souths), max(easts), max(norths)
