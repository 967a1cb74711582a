"""Colours for any number of categories."""

from functools import cache

import numpy as np

# Okabe and Ito's, which readers with a colour deficiency can tell apart too.
OKABE_ITO = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
NO_CATEGORY = "#c4c8ce"

# Björn Ottosson's Oklab, in which distance is perceived difference.
_TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
_TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


@cache
def distinct_colours(count: int) -> tuple[str, ...]:
    """After Okabe and Ito's, each is as unlike all before it as can be.

    >>> distinct_colours(2)
    ('#0072b2', '#d55e00')
    """
    levels = np.linspace(24, 240, 10).astype(np.uint8)
    choices = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    seen = _oklab(choices)
    # Neither nearly black or white, nor garish.
    is_usable = (abs(seen[:, 0] - 0.65) < 0.26) & (np.hypot(*seen[:, 1:].T) < 0.2)
    choices, seen = choices[is_usable], seen[is_usable]
    colours = list(OKABE_ITO)
    while len(colours) < count:
        taken = [list(bytes.fromhex(it[1:])) for it in (*colours, NO_CATEGORY, "#ffffff")]
        apart = np.linalg.norm(seen[:, None] - _oklab(np.array(taken)), axis=2).min(axis=1)
        colours.append(f"#{choices[apart.argmax()].tobytes().hex()}")
    return tuple(colours[:count])


def ink_on(colour: str) -> str:
    """Black or white, whichever is easier to read on the colour."""
    return "#000" if _oklab(np.array(list(bytes.fromhex(colour[1:]))))[0] > 0.6 else "#fff"


def _oklab(rgb: np.ndarray) -> np.ndarray:
    return np.cbrt((rgb / 255) ** 2.2 @ np.transpose(_TO_CONES)) @ np.transpose(_TO_OKLAB)
