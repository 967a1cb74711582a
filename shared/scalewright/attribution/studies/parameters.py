"""What a study takes, apart from its data and its model."""

from pydantic import Field

from scalewright.resunet.evaluation.parameters import ScoreParameters


class StudyParameters(ScoreParameters):
    """Test what a ResU-Net attends to, beside a network of random weights, in an HTML report."""

    samples: int = Field(100, ge=1, le=10_000, description="How many buildings to draw at random.")
    seed: int = Field(
        0, ge=0, lt=2**31, description="The same seed gives the same buildings and random weights."
    )
