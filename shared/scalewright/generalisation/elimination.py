"""Elimination: which buildings the map can do without, and which it would miss."""

from scalewright.compiling import leaf
from scalewright.generalisation.accounting import ANY, KIN, nearest_shape, stand_in_for
from scalewright.generalisation.enlargement import symbol_for
from scalewright.generalisation.ink import ink_near
from scalewright.generalisation.workspace import Workspace, members_of
from scalewright.geometry.vectors import Record
from scalewright.sheet import box_of

# The share of a symbol's area that a house, or an outbuilding, must find in ink.
_HOUSE_INK = 0.6
_OUTBUILDING_INK = 0.8
# A building of so many minimum squares is drawn however thin it is.
_ALWAYS_DRAWN = 2.0


@leaf
def is_dispensable(work: Workspace, group: Record) -> bool:
    """Whether a group need not be drawn, even where there is room."""
    limits, piece = work.sheet.limits, work.sources.pieces[group["leader"]]
    # It takes all its members to prefer that a group be dropped.
    leaning = piece["elimination"]
    for member in members_of(work.members, group):
        leaning = min(leaning, work.sources.pieces[member]["elimination"])
    if piece["importance"] > 0 or leaning < 0 or piece["enlargement"] > 0:
        return False
    is_outbuilding = group["area"] < work.settings.outbuilding
    if leaning == 0 or not work.settings.elimination:
        if not work.settings.enlargement or group["area"] >= _ALWAYS_DRAWN * limits.side**2:
            return work.settings.elimination and group["area"] < limits.area
        symbol = symbol_for(box_of(group), group["area"], limits)
        share = (_OUTBUILDING_INK if is_outbuilding else _HOUSE_INK) - 0.4 * piece["enlargement"]
        wanted = share * symbol.length * symbol.width
        if (
            work.settings.ink * group["area"] >= wanted
            or ink_near(work.sources, group["centre"], limits.side)[0] >= wanted
        ):
            return False
    return is_outbuilding or nearest_shape(work, piece, limits.reach, ANY, -1)[0] >= 0


@leaf
def is_missed(work: Workspace, piece: Record) -> bool:
    """Whether the map, as it stands, does too little for a piece."""
    settings, limits = work.settings, work.sheet.limits
    if piece["shape"] >= 0:
        return False
    if not settings.elimination:
        is_shown = nearest_shape(work, piece, limits.reach, KIN, -1)[0] >= 0
        return not is_shown and stand_in_for(work, piece)[0] < 0
    least = settings.outbuilding if settings.enlargement else max(settings.outbuilding, limits.area)
    is_minor = piece["area"] < least and piece["importance"] <= 0
    if nearest_shape(work, piece, limits.reach, ANY, -1)[0] >= 0:
        return False
    return not is_minor or nearest_shape(work, piece, settings.isolation, ANY, -1)[0] < 0
