"""What each operator means. The engine's lineage and any matcher of two maps use these alone.

Enlargement is a rise in area, and displacement a move, beyond the thresholds here. Aggregation is
several sources in one target. Typification is a group redrawn as fewer, rearranged buildings.
Elimination is no target.
"""

from scalewright.parameters import OPERATORS

# What a source building is labelled with: the paper's four contextual operators, and elimination.
LABELS = ("enlargement", "aggregation", "typification", "displacement", "elimination")

ENLARGED_BY = 1.2
DISPLACED_BY_MM = 0.1

SIMPLIFICATION, ELIMINATION, ENLARGEMENT, AGGREGATION, TYPIFICATION, DISPLACEMENT = (
    1 << position for position in range(len(OPERATORS))
)

# The text for each combination of those bits.
OPERATOR_LISTS = tuple(
    ",".join(name for position, name in enumerate(OPERATORS) if bits >> position & 1)
    for bits in range(1 << len(OPERATORS))
)
