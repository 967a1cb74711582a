"""Finding what became of each building, from two maps of one area."""

from scalewright.matching.matcher import Matching, match, scene_of
from scalewright.matching.relations import RELATIONS, relations_of

__all__ = ["RELATIONS", "Matching", "match", "relations_of", "scene_of"]
