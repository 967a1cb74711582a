"""What scoring a ResU-Net takes, apart from its data."""

from pydantic import Field

from scalewright.parameters import Parameters


class ScoreParameters(Parameters):
    """Score a ResU-Net's polygons, and the map made from them, by IoU and Boundary IoU."""

    d: int = Field(
        1, ge=1, le=256, description="The boundary's width, in pixels of 0.05 mm on the map."
    )
