"""How much work a ResU-Net is, counted in houses that the slim network redraws."""

from scalewright.resunet.architecture import Architecture

_SLIM = Architecture.of("slim")
_HOUSE_PIXELS = 32


def cost_of(architecture: Architecture, extent: float = _HOUSE_PIXELS) -> float:
    """For one building that is so many pixels across. A narrower network saves little."""
    sides = architecture.side_for(extent) / _SLIM.side_for(_HOUSE_PIXELS)
    return (sides * max(architecture.width / _SLIM.width, 1)) ** 2
