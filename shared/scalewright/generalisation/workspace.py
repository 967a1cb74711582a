"""The tables that the engine works on while it draws one unit, in map millimetres.

A *piece* is one polygon of a source building. A *group* is the pieces that will be drawn as one.
A *shape* is what is drawn.
"""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import view
from scalewright.geometry.index import Index
from scalewright.geometry.vectors import Indices, Outline, Record, Records
from scalewright.sheet import BOX_FIELDS, Sheet, edges_at

# How far a model leans against (-1) or towards (1) an operator, for one building.
LEANINGS = ("aggregation", "typification", "elimination", "enlargement", "displacement")
# A leaning beyond this, either way, is a firm one.
FIRM = 0.5

PIECE = np.dtype(
    [
        ("first", "i8"),  # its edges
        ("last", "i8"),
        ("area", "f8"),
        ("anchor", "c16"),  # a point inside it
        ("importance", "f8"),
        ("family", "i8"),  # only pieces of one family merge
        *((operator, "f8") for operator in LEANINGS),
        ("is_protected", "?"),
        ("is_pinned", "?"),
        ("group", "i8"),
        ("ink", "f8"),  # its area that no shape has shown yet
        ("shape", "i8"),  # what stands for it, or -1
    ],
    align=True,
)

GROUP = np.dtype(
    [
        *BOX_FIELDS,
        ("first", "i8"),  # its members
        ("last", "i8"),
        ("leader", "i8"),  # its first piece, which is the most important
        ("area", "f8"),
        ("row", "i8"),  # the row that typifies it, or -1
        ("closing", "f8"),  # gaps narrower than this are filled if it is a built-up area
        ("is_round", "?"),
        ("is_built_up", "?"),
    ],
    align=True,
)


class Settings(NamedTuple):
    """Which operators may be used, and the specification's choices."""

    simplification: bool
    elimination: bool
    enlargement: bool
    aggregation: bool
    typification: bool
    displacement: bool
    merge_touching: bool
    merge_distance: float
    built_up_coverage: float
    outbuilding: float  # square millimetres
    isolation: float
    ink: float


class Sources(NamedTuple):
    settings: Settings
    pieces: Records
    edges: Outline
    piece_index: Index
    found: Indices  # result of the latest query


class Workspace(NamedTuple):
    settings: Settings
    sources: Sources
    groups: Records
    members: Indices
    sheet: Sheet


@view
def source_of(sources: Sources, piece: int) -> Outline:
    return edges_at(sources.edges, sources.pieces[piece])


@view
def members_of(members: Indices, group: Record) -> Indices:
    return members[group["first"] : group["last"]]
