"""What an explanation takes, apart from its data and its model."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from scalewright.parameters import Parameters, lower, words

Subject = Literal["shape", "operators"]
Decision = Literal["enlargement", "displacement", "aggregation", "typification", "elimination"]

MOST_BUILDINGS = 100
MOST_LAYERS = 16


def _numbers(typed: object) -> object:
    return typed.replace(",", " ").split() if isinstance(typed, str) else typed


Box = Annotated[
    tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat], BeforeValidator(_numbers)
]
Place = Annotated[tuple[FiniteFloat, FiniteFloat], BeforeValidator(_numbers)]


class ExplainParameters(Parameters):
    """Explain why a model drew a building as it did, or chose its operators."""

    about: Annotated[Subject, BeforeValidator(lower)] = Field(
        "shape",
        description="shape: the ResU-Net's outline. operators: the operator model's choice.",
    )
    region: Box | None = Field(
        None,
        description="Explain only this part of the shape: west, south, east, north in the "
        "buildings' CRS.",
    )
    pixel: Place | None = Field(
        None, description="Explain only the pixel at this place: x, y in the buildings' CRS."
    )
    layers: Annotated[tuple[str, ...], BeforeValidator(words)] = Field(
        ("conv1", "upconv1"),
        max_length=MOST_LAYERS,
        description="The ResU-Net's layers whose activations to show, separated by commas.",
    )
    decisions: Annotated[tuple[Decision, ...], BeforeValidator(words)] = Field(
        (),
        max_length=5,
        description="The operators to explain, separated by commas. By default those that the "
        "model chose, or else the likeliest.",
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.region and self.pixel:
            raise ValueError("give a region or a pixel, not both")
        if self.region and not (
            self.region[0] < self.region[2] and self.region[1] < self.region[3]
        ):
            raise ValueError("a region is west, south, east, north, in that order")
        if self.about == "shape" and self.decisions:
            raise ValueError("decisions are explained with --about operators")
        if self.about == "operators" and (self.region or self.pixel):
            raise ValueError("a region or a pixel is part of a shape, not of an operator")
        return self
