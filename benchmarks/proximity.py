"""Proximity and the report for many made-up villages, beside a full similarity matrix."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity

from benchmarks import reference
from benchmarks.million import _peak_kilobytes
from scalewright.villages.proximity import Proximity, proximity
from scalewright.villages.report import make_report
from scalewright.villages.styles.classifying import classify
from scalewright.villages.styles.fitting import fit
from tests.villages.made_up import made_up_features, made_up_labels

_COUNTS = (1_000, 10_000, 100_000)
# The matrix of 100,000 villages would take 40 GB.
_MOST_FOR_PEER = 10_000
_STYLES = tuple("ABCDEFGHIJ")
_WAYS = {
    "peer": "full matrix, k-means on its rows, links",
    "same": "clusters and links",
    "report": "the whole report and its files",
}


def many_villages(scratch: Path) -> Iterator[dict[str, object]]:
    for count in _COUNTS:
        for way, work in _WAYS.items():
            if way != "peer" or count <= _MOST_FOR_PEER:
                run = reference.run_python("-m", __name__, count, way)
                yield {"villages": count, "work": work, **run}


def _measure(count: int, way: str) -> dict[str, float | None]:
    """In a process of its own, whose peak includes the features: 256 channels, pooled twice."""
    features = made_up_features(count, styles=_STYLES, channels=256, empty=0)
    model = fit(features, made_up_labels(features), channels=16, resamples=20)
    classification, page = classify(features, model), None
    start = time.perf_counter()
    if way == "peer":
        matrix = cosine_similarity(model.semantics(features).astype(np.float32))
        clusters = KMeans(len(_STYLES), n_init=10, random_state=0).fit_predict(matrix)
        np.argpartition(matrix, -9, axis=1)
    elif way == "same":
        near = proximity(features, model, classification)
        clusters, _ = near.clusters, near.edges
    else:
        made = make_report(features, model)
        near = made.proximity
        clusters, page = near.clusters, made.files()["report.html"]
    seconds, truth = time.perf_counter() - start, features.villages["truth"]
    return {
        "time, s": round(seconds, 1),
        "peak memory, GB": round(_peak_kilobytes() * 1024e-9, 2),
        "ARI of the clusters": round(
            adjusted_rand_score(truth.dropna(), clusters[truth.notna()]), 3
        ),
        "nearest found": None if way == "peer" else _share_found(near),
        "page, MB": round(len(page) / 1e6, 1) if page else None,
    }


def _share_found(near: Proximity) -> float:
    """Of the links that a full search gives to 500 of the villages."""
    pairs, found = near.links[0], []
    for row in range(500):
        cosines = near.units @ near.units[row]
        cosines[row] = -1
        nearest = np.argsort(-cosines)[: near.parameters.neighbours]
        found.extend(np.isin(nearest, pairs[(pairs == row).any(axis=1)]))
    return round(float(np.mean(found)), 4)


if __name__ == "__main__":
    print(json.dumps(_measure(int(sys.argv[1]), sys.argv[2])))
