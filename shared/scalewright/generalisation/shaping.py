"""The outline of a group: drafted freely, to be moved into place, or carved to fit where it is."""

from scalewright.compiling import kernel, leaf
from scalewright.faults import is_too_small
from scalewright.generalisation.aggregation import edges_of, merge_distance
from scalewright.generalisation.enlargement import circle, symbol_for
from scalewright.generalisation.fronts import front_strips
from scalewright.generalisation.obstacles import cutters_for, no_obstacles, obstacles_within
from scalewright.generalisation.repair import CUT_MARGIN, repaired, smoothed, tidied
from scalewright.generalisation.walls import straightened
from scalewright.generalisation.workspace import Workspace, members_of
from scalewright.geometry.boxes import outline_of
from scalewright.geometry.morphology import closed
from scalewright.geometry.outlines import area, bounds_of, centroid, joined, polygons_of
from scalewright.geometry.vectors import Outline, Record
from scalewright.rules import Limits
from scalewright.sheet import box_of

# Where houses are just large enough to show, which is so many minimum squares, the back of a
# terrace is ragged even when legible. Its walls are made longer where that is cheap.
_CALM = 1.5
_CHEAP = 2.0
_TERRACE = 24
_RAGGED = (0.9, 3.5)


@leaf
def needs_symbol(work: Workspace, group: Record) -> bool:
    """Whether the group is too small for any shape but a rectangle."""
    limits, settings = work.sheet.limits, work.settings
    if not settings.enlargement:
        return False
    if group["width"] < limits.side or group["area"] < limits.area:
        return True
    is_compact = group["area"] > 0.65 * group["length"] * group["width"]
    return settings.simplification and is_compact and group["width"] < limits.wall + limits.neck


@kernel
def drafted(work: Workspace, group: Record) -> Outline:
    """One polygon for the group, whatever is around it. Empty if it will not make one."""
    limits, settings = work.sheet.limits, work.settings
    members = members_of(work.members, group)
    if group["is_round"] and (settings.simplification or needs_symbol(work, group)):
        least = 1.001 * limits.area if settings.enlargement else 0.0
        return circle(centroid(edges_of(work.sources, members, limits)), max(group["area"], least))
    if needs_symbol(work, group):
        return outline_of(symbol_for(box_of(group), group["area"], limits))
    outline = edges_of(work.sources, members, limits)
    if len(members) > 1:
        outline = closed(outline, _closing(work, group), outline[:0])
    if settings.simplification:
        outline = _simplified(outline, limits, settings.enlargement)
    if not len(outline) or (len(members) > 1 and len(polygons_of(outline)) != 1):
        return outline[:0]
    if settings.enlargement and is_too_small(outline, limits):
        return outline_of(symbol_for(box_of(group), group["area"], limits))
    return outline


@kernel
def _simplified(outline: Outline, limits: Limits, must_be_legible: bool) -> Outline:
    """The shape as one legible polygon. Failing that, nothing, or else the best that edits give."""
    if len(outline) and (must_be_legible or not is_too_small(outline, limits)):
        legible, is_sound = repaired(outline, no_obstacles(), limits, False)
        if is_sound and area(legible) > 0.6 * area(outline) and len(polygons_of(legible)) == 1:
            return legible
    if must_be_legible:
        return outline[:0]
    best = tidied(outline, no_obstacles(), limits)
    return best if area(best) > 0.6 * area(outline) else outline


@kernel
def carved(work: Workspace, group: Record) -> list[Outline]:
    """The group's polygons, cut back from the roads and from all that is drawn."""
    limits, settings = work.sheet.limits, work.settings
    members = members_of(work.members, group)
    curves = edges_of(work.sources, members, limits)
    obstacles = no_obstacles()
    if settings.displacement:
        obstacles = obstacles_within(work.sheet, bounds_of(curves, 2 * limits.side + limits.reach))
    if settings.enlargement:
        setback = limits.gap / 2 if group["is_built_up"] else 0.0
        depth = limits.wall + 3 * CUT_MARGIN
        curves = joined(curves, front_strips(work.sources, members, obstacles, depth, setback))
    cutters = cutters_for(curves, obstacles, CUT_MARGIN, limits.wall)
    outline = smoothed(curves, cutters, obstacles, limits, _closing(work, group), 1.01)
    house = group["area"] / (len(members) * limits.side**2)
    if len(members) >= _TERRACE and _RAGGED[0] < house < _RAGGED[1]:
        calm = Limits(limits.side, _CALM * limits.wall, *limits[2:])
        outline = tidied(outline, obstacles, limits)
        outline = straightened(outline, obstacles, calm, _CHEAP * calm.wall**2)
    return polygons_of(repaired(outline, obstacles, limits, True)[0])


@leaf
def _closing(work: Workspace, group: Record) -> float:
    """The width of the gaps that must be filled to make one shape of the group."""
    widest = max(group["closing"], work.sheet.limits.gap if work.settings.simplification else 0.0)
    for member in members_of(work.members, group):
        piece = work.sources.pieces[member]
        widest = max(widest, merge_distance(work.sources, piece, work.sheet.limits, False))
    return 1.03 * widest
