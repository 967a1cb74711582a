"""Where the network draws each village."""

import numpy as np
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from scalewright.villages.proximity.similarity import Matrix, sample

MOST_LANDMARKS = 1_500
_ANCHORS = 6
# Of the layout's half width. An anchor further than this from the nearest one has little pull.
_ISLAND = 0.05


def layout_of(units: Matrix, seed: int) -> Matrix:
    """Places from -1 to 1, where similar villages lie together.

    t-SNE lays out a sample, and each of the others goes among those of it that are most like it.
    """
    if len(units) < 4:
        angles = np.linspace(0, 2 * np.pi, len(units), endpoint=False)
        return np.column_stack([np.cos(angles), np.sin(angles)])
    landmarks = sample(len(units), MOST_LANDMARKS, seed)
    places = _embedded(units[landmarks], seed)
    if len(landmarks) == len(units):
        return places
    layout = _among(places, *NearestNeighbors().fit(units[landmarks]).kneighbors(units, _ANCHORS))
    layout[landmarks] = places
    return layout


def _embedded(units: Matrix, seed: int) -> Matrix:
    # The noise parts equal villages, and gives a single channel the second axis that PCA needs.
    padded = np.pad(units, ((0, 0), (0, 1)))
    padded += np.random.default_rng(seed).normal(0, 1e-3, padded.shape)
    perplexity = min(30, (len(units) - 1) / 3)
    with threadpool_limits(1):
        places = TSNE(perplexity=perplexity, max_iter=500, random_state=seed).fit_transform(padded)
    places = places.astype(float) - (places.min(axis=0) + places.max(axis=0)) / 2
    return places / abs(places).max()


def _among(places: Matrix, distances: Matrix, anchors: np.ndarray) -> Matrix:
    """A plain mean would leave a village in the void between two islands."""
    spots = places[anchors]
    apart = np.linalg.norm(spots - spots[:, :1], axis=2)
    weights = np.exp(-((apart / _ISLAND) ** 2)) / (distances + 1e-9) ** 2
    return (spots * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
