"""What each capability takes, apart from its data. Help texts and schemas come from here."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from scalewright.errors import InputError, in_plain_words

Operator = Literal[
    "simplification", "elimination", "enlargement", "aggregation", "typification", "displacement"
]
OPERATORS: tuple[Operator, ...] = get_args(Operator)
# Wherever a model is named, this names the one that comes with the package.
SHIPPED = "shipped"


def _denominator(scale: object) -> object:
    if not isinstance(scale, str):
        return scale
    text = re.sub(r"^1[:/]", "", re.sub(r"[\s_'’]", "", scale.lower()))
    if re.fullmatch(r"\d+(\.\d+)?k", text):
        return round(float(text[:-1]) * 1000)
    if re.fullmatch(r"\d+([.,]\d{3})*", text):
        return int(re.sub(r"[.,]", "", text))
    raise ValueError(f"{scale!r} is not a scale; write it like 25000, 1:25,000 or 25k")


def words(listed: object) -> object:
    """A list that was typed as text, in lower case. Anything else is left for validation."""
    return re.findall(r"[^,;\s]+", listed.lower()) if isinstance(listed, str) else listed


def lower(word: object) -> object:
    return word.lower() if isinstance(word, str) else word


def _operator_names(operators: object) -> object:
    return OPERATORS if operators is None else words(operators)


Scale = Annotated[int, Field(ge=1_000, le=250_000), BeforeValidator(_denominator)]


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, **values: object) -> Self:
        """Validate the values, raising `InputError` for any that cannot be used."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(in_plain_words(error)) from None


class ShapesParameters(Parameters):
    """Where the outlines come from that the engine makes legible."""

    shapes: Annotated[Literal["engine", "resunet"] | None, BeforeValidator(lower)] = Field(
        None,
        description="engine: start from the footprints. resunet: from a network's outlines. By "
        "default engine, unless a shape model is named.",
    )
    shape_model: str | None = Field(
        None,
        description="A model from `scalewright resunet train`. By default the shipped one, which "
        "is for 1:10,000.",
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.shapes == "engine" and self.shape_model:
            raise ValueError("a shape model needs the shapes resunet, not engine")
        return self

    @property
    def named_shape_model(self) -> str | None:
        return self.shape_model or (SHIPPED if self.shapes == "resunet" else None)


class CheckParameters(Parameters):
    """Find and locate the legibility faults in a map."""

    scale: Scale = Field(description="The map's scale: 25000, 1:25,000 or 25k.")
    id_column: str | None = Field(
        None, description="The column that identifies a building. By default id, or the like."
    )


class GeneraliseParameters(CheckParameters):
    """Generalise building footprints into a legible map at a smaller scale."""

    operators: Annotated[tuple[Operator, ...], BeforeValidator(_operator_names)] = Field(
        OPERATORS,
        description=f"The operators to use, separated by commas: {', '.join(OPERATORS)}. "
        "By default all.",
    )
