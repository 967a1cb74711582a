"""How near villages are to each other in style: clusters, a network and a map."""

from scalewright.villages.proximity.relating import Proximity, proximity

__all__ = ["Proximity", "proximity"]
