"""What each step of village classification takes, apart from its data."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from scalewright.parameters import Parameters, lower, words

DEFAULT_BACKBONE = "timm/resnet50.a1_in1k"
RADIUS_M, GAP_M, LEAST_BUILDINGS = 150.0, 50.0, 5
BACKBONE_NAME = r"^[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*$"
BackboneName = Annotated[str, Field(pattern=BACKBONE_NAME, max_length=200)]
Band = Annotated[int, Field(ge=1, le=65_535)]
Pooling = Annotated[Literal["buildings", "image"], BeforeValidator(lower)]
Seed = Annotated[int, Field(ge=0, lt=2**31, description="The same seed gives the same result.")]


def _level(level: object) -> object:
    text = str(level).strip().lower().removeprefix("p")
    return int(text) if text.isdecimal() else text


class ImageryParameters(Parameters):
    """How to read imagery."""

    bands: Annotated[tuple[Band, Band, Band] | None, BeforeValidator(words)] = Field(
        None,
        description="The numbers of the red, green and blue bands, from 1. By default the bands "
        "that the file marks so, or else its first three.",
    )
    chip_pixel_m: float = Field(
        0.3, ge=0.01, le=10, description="The size of a pixel, in images with no georeferencing."
    )


class TrainDetectorParameters(ImageryParameters):
    """Train a Mask R-CNN to find buildings, or fine-tune one."""

    backbone: BackboneName | None = Field(
        None,
        description=f"Train a new detector over this backbone, such as {DEFAULT_BACKBONE}. "
        "By default an existing one is fine-tuned.",
    )
    held_back: float = Field(
        0.15, ge=0, le=0.5, description="The share of the tiles that choose the best round."
    )
    seed: Seed = 0
    epochs: int | None = Field(
        None, ge=1, le=10_000, description="The passes over the tiles. By default, enough."
    )
    cpu_minutes: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="Stop after so much processor time. The model then depends on the machine.",
    )


class DetectParameters(ImageryParameters):
    """Find the buildings in imagery."""

    least_score: float = Field(
        0.5, ge=0.05, le=1, description="How sure the detector must be of a building."
    )


class ExtractParameters(DetectParameters):
    """Pool a level of the feature pyramid over each building, and then over each village."""

    level: Annotated[Literal[2, 3, 4, 5, "auto"], BeforeValidator(_level)] = Field(
        3, description="The pyramid's level, from P2 to P5, or auto to suit the largest buildings."
    )
    backbone: BackboneName | None = Field(
        None, description="Take the channels of this backbone's own stage, and not the pyramid's."
    )
    radius_m: float = Field(
        RADIUS_M, ge=10, le=5_000, description="How far a village that is given as a point reaches."
    )
    gap_m: float = Field(
        GAP_M, ge=1, le=500, description="Where no villages are given, a wider gap parts two."
    )
    least_buildings: int = Field(
        LEAST_BUILDINGS, ge=1, description="Where no villages are given, fewer make none."
    )
    id_column: str | None = Field(
        None, description="The column that identifies a village. By default id, name or the like."
    )


MOST_CHANNELS = 256
Channels = Annotated[int, Field(ge=1, le=MOST_CHANNELS)] | Literal["paper"] | None


class FitParameters(Parameters):
    """Select the channels that tell the styles apart, and fit a classifier on them."""

    channels: Annotated[Channels, BeforeValidator(lower)] = Field(
        None,
        description="How many to keep, or paper for each style's best one. By default 16, or two "
        "for each style if that is more.",
    )
    pooling: Pooling = Field(
        "buildings", description="Use what was pooled over the buildings, or over the whole image."
    )
    resamples: int = Field(500, ge=1, le=10_000, description="Of 60 % of each style's villages.")
    seed: Seed = 0


class ProximityParameters(Parameters):
    """Cluster villages by their cosine similarity, and join each to those most like it."""

    clusters: int | None = Field(
        None, ge=2, le=100, description="For k-means. By default as many as there are styles."
    )
    neighbours: int = Field(8, ge=1, le=50, description="Link each village to so many others.")
    seed: Seed = 0
