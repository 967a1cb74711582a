"""Letting a symbol that stands for several houses grow towards them, where there is room."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.displacement import fits
from scalewright.generalisation.workspace import Workspace
from scalewright.geometry.boxes import Box, put_box
from scalewright.geometry.vectors import cross, dot
from scalewright.sheet import Sheet, allow_roaming, box_of, edges_at, set_box, shape_count

# Growth in shortest sides. Less would not be seen.
_LEAST = 0.12
_MOST = 1.0


@kernel
def grow_stand_ins(work: Workspace) -> None:
    """Give each stand-in the ink that its sources still hold. Those of one row grow alike."""
    sheet, count = work.sheet, shape_count(work.sheet)
    ink, pull = np.zeros(count), np.zeros(count, np.complex128)
    for piece in work.sources.pieces:
        if piece["shape"] >= 0:
            ink[piece["shape"]] += piece["ink"]
            pull[piece["shape"]] += (
                piece["anchor"] - sheet.shapes[piece["shape"]]["centre"]
            ) * piece["ink"]
    allow_roaming(sheet, _MOST * sheet.limits.side)
    first = 0
    while first < count:
        row, last = sheet.shapes[first]["row"], first + 1
        while row >= 0 and last < count and sheet.shapes[last]["row"] == row:
            ink[first], pull[first], last = (
                ink[first] + ink[last],
                pull[first] + pull[last],
                last + 1,
            )
        for number in range(first, last):
            if sheet.shapes[number]["is_stand_in"] and sheet.shapes[number]["is_box"]:
                _grow(sheet, number, ink[first] / (last - first), pull[first])
        first = last


@leaf
def _grow(sheet: Sheet, number: int, ink: float, pull: complex) -> None:
    shape, side = sheet.shapes[number], sheet.limits.side
    box = box_of(shape)
    # A row's symbols grow only in depth, which keeps their spacing.
    is_lengthwise = shape["row"] < 0 and abs(dot(box.axis, pull)) > abs(cross(box.axis, pull))
    towards = box.axis if is_lengthwise else box.axis * 1j
    towards = towards if dot(towards, pull) >= 0 else -towards
    extra = min(ink / (box.width if is_lengthwise else box.length), _MOST * side)
    while extra >= _LEAST * side:
        length, width = (
            (box.length + extra, box.width) if is_lengthwise else (box.length, box.width + extra)
        )
        for direction in (towards, -towards):
            _redraw(
                sheet, number, Box(box.centre + direction * (extra / 2), box.axis, length, width)
            )
            if fits(sheet, number):
                return
        extra *= 0.6
        _redraw(sheet, number, box)


@leaf
def _redraw(sheet: Sheet, number: int, box: Box) -> None:
    shape = sheet.shapes[number]
    set_box(shape, box)
    put_box(edges_at(sheet.edges, shape), box)
    shape["area"], shape["is_untouched"] = box.length * box.width, False
