"""The map specification: what legible means, and the agency's choices where there are any."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from scalewright.errors import SpecificationError, in_plain_words

# The upper bound catches ground metres typed where map millimetres belong.
Length = Annotated[float, Field(ge=0.01, le=3)]
Distance = Annotated[float, Field(ge=0, le=5)]
Value = str | bool | int | float
MergeRule = Literal["largest", "common", "sum", "mean", "min", "max", "list"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Legibility(_Section):
    min_side: Length
    min_area: Distance
    min_wall: Length
    min_neck: Length
    min_gap: Length
    min_courtyard: Length
    min_corner_degrees: float = Field(ge=0, le=60)
    road_gap: Distance
    reach: Length

    @model_validator(mode="after")
    def _smallest_building_is_legible(self) -> Self:
        if self.min_side < max(self.min_wall, self.min_neck):
            raise ValueError(f"min_side ({self.min_side}) must be at least min_wall and min_neck")
        return self


class Aggregation(_Section):
    merge_touching: bool
    merge_distance: Distance
    built_up_coverage: float = Field(gt=0, le=1)


class Elimination(_Section):
    outbuilding_m2: float = Field(ge=0)
    isolation: Distance
    ink: float = Field(ge=0.5, le=10)


class Buildings(_Section):
    protected: dict[str, list[Value]]
    keep_apart: dict[str, list[list[Value] | Value]]
    importance: dict[str, dict[str, float]]
    attributes: dict[str, MergeRule]


class RoadClass(_Section):
    width: Distance
    down_to: int | None = Field(None, gt=0)


class Roads(_Section):
    class_column: str
    tunnels: dict[str, list[Value]]
    unknown_width: Distance
    not_drawn: list[Value]
    classes: dict[str, RoadClass]


class Specification(_Section):
    """Every setting of a map. `default.toml` explains each and holds its default."""

    version: Literal[1]
    legibility: Legibility
    aggregation: Aggregation
    elimination: Elimination
    buildings: Buildings
    roads: Roads

    @classmethod
    def default(cls, /, **sections: Any) -> Self:
        """The default specification, with any settings of the given sections replaced.

        >>> Specification.default(legibility={"min_wall": 0.3}).legibility.min_wall
        0.3
        """
        settings = dict(_default_settings())
        for name, changes in sections.items():
            is_section = isinstance(changes, dict) and isinstance(settings.get(name), dict)
            settings[name] = settings[name] | changes if is_section else changes
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise SpecificationError(f"In the specification, {in_plain_words(error)}.") from None

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a TOML file. Settings that it leaves out keep their defaults."""
        try:
            sections = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise SpecificationError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise SpecificationError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise SpecificationError(f"{path} is not valid TOML: {error}.") from None
        return cls.default(**sections)

    def building_columns(self) -> list[str]:
        """The columns of the buildings that the rules read."""
        rules = self.buildings
        return sorted({*rules.protected, *rules.keep_apart, *rules.importance, *rules.attributes})

    def road_columns(self) -> list[str]:
        """The columns of the roads that the rules read."""
        return sorted({self.roads.class_column, *self.roads.tunnels})


@cache
def default_toml() -> str:
    """The default specification as commented TOML, ready for editing."""
    return files("scalewright").joinpath("default.toml").read_text(encoding="utf-8")


@cache
def _default_settings() -> dict[str, Any]:
    return tomllib.loads(default_toml())
