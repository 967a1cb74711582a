"""What labelling, training and predicting take, apart from their data."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from scalewright.parameters import CheckParameters, Parameters, lower

Kind = Literal["block", "raster", "graph", "fused", "xgboost"]


class LabelParameters(CheckParameters):
    """Match the buildings of two maps, and say which operators each source building underwent."""

    key: str | None = Field(
        None,
        description="A column of the target that holds source ids. By default source_id, if "
        "there is one. Targets without a usable key are matched by geometry.",
    )
    use_keys: bool = Field(True, description="If false, match by geometry alone.")


class PredictParameters(CheckParameters):
    """Say which operators each building needs at a smaller scale."""


class TrainParameters(Parameters):
    """Train a model on labelled buildings."""

    kind: Annotated[Kind, BeforeValidator(lower)] = Field(
        "block",
        description="block: a whole block in one pass. raster, graph, fused: the paper's AlexNet, "
        "HGNN and their fusion. xgboost: a baseline on plain features.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="The same seed gives the same model.")
    epochs: int | None = Field(
        None, ge=1, le=10_000, description="The most passes over the labels. By default, enough."
    )
    cpu_minutes: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="Stop after so much processor time. The model then depends on the machine.",
    )
    use_roads: bool = Field(True, description="If false, the model sees no roads.")
