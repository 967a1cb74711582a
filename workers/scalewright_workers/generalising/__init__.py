"""Generalising a data set of any size, with the result that one call of the library would give."""

from dataclasses import replace

from scalewright_workers.generalising import drawing, finishing, network, planning, starting
from scalewright_workers.generalising.planning import MOST_SECONDS
from scalewright_workers.importing import LOADING
from scalewright_workers.stages import ORDER, Stage

# Any job that reads buildings by the parcel begins with these.
PREPARING = [
    *(replace(stage, message="Starting") for stage in LOADING),
    Stage(ORDER, "Starting", starting.start),
    Stage("lines", "Selecting the roads", network.draw_lines, network.runs_of_rows, weight=2),
    Stage("tiles", "Selecting the roads", network.lay_tiles, network.if_unfinished),
    Stage("faces", "Finding the street blocks", network.find_faces, network.tiles, weight=4),
    Stage("blocks", "Finding the street blocks", network.join_faces, network.if_unfinished),
]
# One that is divided by ground then has a task for each of `runs`.
DIVIDING = [*PREPARING, Stage("plan", "Dividing the work", planning.plan)]
STAGES = [
    *DIVIDING,
    Stage("draw", "Generalising", drawing.draw, planning.runs, 88, drawing.queue, MOST_SECONDS),
    Stage("finish", "Summing up", finishing.finish),
]
