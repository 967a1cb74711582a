"""Cosine similarity, and the clusters and neighbours that follow from it, with no n × n matrix.

Between unit vectors the squared distance is 2 - 2 cos, so the nearest are the most similar.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin, silhouette_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

Rows = NDArray[np.intp]
Matrix = NDArray[np.float64]

NO_CLUSTER = -1
# The silhouette compares every pair.
MOST_COMPARED = 2_000
MOST_SEARCHED = 20_000
_GROUP = 400
_LEAST_LINKED = 1e-4


def directions(vectors: NDArray[np.floating]) -> Matrix:
    """Unit vectors, whose products are the cosines. A zero vector stays zero."""
    return normalize(vectors.astype(float)) if len(vectors) else vectors.astype(float)


def sample(count: int, most: int, seed: int) -> Rows:
    """At most so many of the numbers below the count, in order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def clusters_of(units: Matrix, count: int, seed: int) -> Rows:
    """By k-means, numbered from 1 in order of size. There are no more than distinct vectors.

    The similarity matrix is the Gram matrix of the unit vectors, so this is kernel k-means on it.
    """
    count = min(count, len(np.unique(units.round(6), axis=0)))
    if count < 2:
        return np.ones(len(units), np.intp)
    # Threads would add up in any order, and a seed would no longer fix the result.
    with threadpool_limits(1):
        found = KMeans(count, n_init=10, random_state=seed).fit_predict(units)
    return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found] + 1


def silhouette(units: Matrix, clusters: Rows, seed: int) -> float | None:
    """From -1 to 1, by cosine distance. It takes two clusters, and one with two villages."""
    some = sample(len(units), MOST_COMPARED, seed)
    if not 1 < len(np.unique(clusters[some])) < len(some):
        return None
    return float(silhouette_score(units[some], clusters[some], metric="cosine"))


def links_of(units: Matrix, neighbours: int) -> tuple[Rows, Matrix]:
    """The pairs in which one is among the other's most similar, each once, and their cosines.

    Villages whose cosine is not positive are not alike, and are never linked.
    """
    count = len(units)
    if count < 2:
        return np.empty((0, 2), np.intp), np.empty(0)
    nearest = _nearest(units, min(neighbours, count - 1))
    cosines = np.column_stack([np.vecdot(units, units[it]) for it in nearest.T])
    own = np.arange(count)[:, None]
    keys, first = np.unique(
        np.minimum(own, nearest) * count + np.maximum(own, nearest), return_index=True
    )
    cosines = cosines.ravel()[first].clip(max=1)
    is_alike = cosines >= _LEAST_LINKED
    return np.column_stack(np.divmod(keys[is_alike], count)), cosines[is_alike]


def _nearest(units: Matrix, count: int) -> Rows:
    """Exact up to `MOST_SEARCHED`. Beyond that, a full search would grow as the square.

    Similar villages are then grouped, and each group searches only those nearest to its middle.
    """
    if len(units) <= MOST_SEARCHED:
        return NearestNeighbors(n_neighbors=count).fit(units).kneighbors(return_distance=False)
    seeds = sample(len(units), len(units) // _GROUP, 0)
    groups = pairwise_distances_argmin(units, units[seeds])
    nearest = np.empty((len(units), count), np.intp)
    for rows in pd.Series(groups).groupby(groups).indices.values():
        near = np.argpartition(units @ -units[rows].mean(axis=0), MOST_SEARCHED)[:MOST_SEARCHED]
        search = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(units[near])
        found = near[search.kneighbors(units[rows], return_distance=False)]
        others_first = np.argsort(found == rows[:, None], axis=1, kind="stable")
        nearest[rows] = np.take_along_axis(found, others_first[:, :count], axis=1)
    return nearest


def centres_of(units: Matrix, groups: Rows, count: int) -> Matrix:
    """The mean of each group from 0, or NaN. The product of two is their pairs' mean cosine."""
    return pd.DataFrame(units).groupby(groups).mean().reindex(range(count)).to_numpy()
