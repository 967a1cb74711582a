"""What training a ResU-Net takes, apart from its data."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from scalewright.parameters import Parameters, lower

Preset = Literal["slim", "paper"]


class TrainParameters(Parameters):
    """Train a ResU-Net to draw buildings as a smaller map does."""

    preset: Annotated[Preset, BeforeValidator(lower)] = Field(
        "slim",
        description="slim: 16 channels, on windows sized to the building. paper: 64 channels, on "
        "patches of 256 pixels.",
    )
    width: int | None = Field(
        None, ge=2, le=128, description="The first block's channels, in place of the preset's."
    )
    boundary_weight: float = Field(
        2.0, ge=0, le=100, description="How much Boundary IoU counts in the loss."
    )
    seed: int = Field(0, ge=0, lt=2**31, description="The same seed gives the same model.")
    epochs: int | None = Field(
        None, ge=1, le=10_000, description="The passes over the buildings. By default, enough."
    )
    cpu_minutes: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="Stop after so much processor time. The model then depends on the machine.",
    )
