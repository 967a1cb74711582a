"""The network's inputs, for any number of blocks. This needs NumPy alone."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

NODE_FEATURES = 71
EDGE_FEATURES = 20
NEIGHBOURS = 9
LAYERS = 5
CHANNELS = 3
WINDOW_PIXELS = 16


class Scene(NamedTuple):
    """A row for each building, named as the network's arguments are."""

    nodes: NDArray[np.float32]  # its own measures
    windows: NDArray[np.uint8]  # the block's raster around it
    edges: NDArray[np.float32]  # its relation to each neighbour
    neighbours: NDArray[np.int64]  # their rows; its own where it has too few

    def reach(self, core: NDArray[np.int64]) -> NDArray[np.int64]:
        """Those rows, and after them, ring by ring, all others that their predictions depend on."""
        rows = ring = core
        for _ in range(LAYERS):
            ring = np.setdiff1d(self.neighbours[ring], rows)
            if not len(ring):
                break
            rows = np.append(rows, ring)
        return rows

    def around(self, core: NDArray[np.int64]) -> Self:
        """Their `reach`. So a block of any size can be predicted in parts, with the same result."""
        rows = self.reach(core)
        # The outermost rows lose neighbours, but what those would say never reaches the core.
        order = rows.argsort()
        places = np.searchsorted(rows, self.neighbours[rows], sorter=order) % len(rows)
        return type(self)(self.nodes[rows], self.windows[rows], self.edges[rows], order[places])
