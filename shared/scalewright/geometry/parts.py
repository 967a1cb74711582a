"""Taking shapely's collections apart. No kernel is needed, so readers may import this."""

import numpy as np
import shapely
from numpy.typing import NDArray

Geometries = NDArray[np.object_]


def single_parts(geometries: Geometries) -> tuple[Geometries, NDArray[np.int64]]:
    """The points, lines and polygons in the geometries, however nested, and the row of each."""
    parts, rows = geometries, np.arange(len(geometries))
    while (is_multiple := shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        inner, owners = shapely.get_parts(parts[is_multiple], return_index=True)
        parts = np.concatenate([parts[~is_multiple], inner])
        rows = np.concatenate([rows[~is_multiple], rows[is_multiple][owners]])
    return parts, rows
