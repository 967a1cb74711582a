"""What each capability takes, apart from its data. Help texts and schemas come from here."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from scalewright.errors import InputError, in_plain_words

Operator = Literal[
    "simplification", "elimination", "enlargement", "aggregation", "typification", "displacement"
]
OPERATORS: tuple[Operator, ...] = get_args(Operator)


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
