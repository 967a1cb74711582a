"""Finding what became of each building, from two maps of one area."""

from scalewright.matching.matcher import Matching, match
from scalewright.matching.relations import RELATIONS, relations_of
from scalewright.matching.scene import Scene

__all__ = ["RELATIONS", "Matching", "Scene", "match", "relations_of"]
