"""Classifying villages by the library, beside the same through a request or a job."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from scalewright.client import Client
from scalewright.cores import usable_cores
from scalewright.villages.extracting import extract
from scalewright.villages.features import Features
from scalewright.villages.imagery.opening import open_imagery
from scalewright.villages.report.reporting import make_report
from scalewright.villages.styles.classifying import classify
from scalewright.villages.styles.fitting import fit
from scalewright.villages.styles.model import StyleModel
from tests.stack import Stack
from tests.villages import scenes

_VILLAGES, _LABELS, _REPEATS = 192, 24, 20


def village_service(scratch: Path) -> Iterator[dict[str, object]]:
    """On drawn imagery, since the time depends on its size and not on what it shows."""
    scene = scenes.scene(scratch / "valley.tif", scenes.in_turn(_VILLAGES), across=16)
    scene.villages.to_parquet(scratch / "hamlets.parquet")
    scene.footprints.to_parquet(scratch / "houses.parquet")
    labels = scene.villages.set_index("village_id")["style"][:_LABELS]
    labels.to_csv(scratch / "labels.csv")
    with Stack() as stack, Client(stack.url, stack.key) as client:
        client.import_file(scene.path)
        client.import_file(scratch / "houses.parquet")
        client.import_file(scratch / "hamlets.parquet", role="villages")
        client.import_village_labels("hamlets", scratch / "labels.csv")
        data = {"imagery": "valley", "villages": "hamlets", "footprints": "houses"}
        threads = max(usable_cores() - 1, 1)  # as in a worker

        def by_library() -> tuple[Features, StyleModel, list[str]]:
            with open_imagery(scene.path) as imagery:
                given = {"footprints": scene.footprints, "workers": threads}
                features = extract(imagery, scene.villages, **given)
                made = make_report(features, model := fit(features, labels), imagery=imagery)
            made.files()
            return features, model, list(made.classification.villages["style"])

        seconds, (features, model, styles), job = _in_turns(
            by_library, lambda: client.wait(client.submit_report(**data, name="styles")), 1
        )
        client.export_files(job, scratch / "report")
        stored = Features.load(scratch / "report/features.parquet")
        np.testing.assert_allclose(stored.over_buildings, features.over_buildings, atol=1e-4)
        served = stack.get(f"/collections/{job.id}.villages/items?limit={_VILLAGES}").json()
        assert [it["properties"]["style"] for it in served["features"]] == styles
        yield _compared(f"{_VILLAGES} villages, from imagery to the report", "queue", *seconds)

        seconds, expected, answer = _in_turns(
            lambda: classify(features.select(np.array([30])), model),
            lambda: client.classify_village("styles", features=job, village="v30"),
        )
        np.testing.assert_allclose(
            [*answer.probabilities.values()], *expected.probabilities, atol=1e-3
        )
        yield _compared("one village, from stored features", "REST", *seconds)

        one = scenes.scene(scratch / "one.tif", scenes.in_turn(25), across=5).path

        def one_by_library() -> object:
            with open_imagery(one) as imagery:
                whole = scene.villages[:1].set_geometry(
                    list(imagery.mosaic().outlines), crs=imagery.crs
                )
                return classify(extract(imagery, whole, workers=usable_cores()), model)

        seconds, expected, answer = _in_turns(
            one_by_library, lambda: client.classify_village("styles", image=one), 5
        )
        assert (answer.buildings, answer.status) == (
            *expected.villages.loc[0, ["buildings", "status"]],
        )
        yield _compared("one posted village of 144 m, with detection", "REST", *seconds)


def _in_turns(library: Callable, platform: Callable, repeats: int = _REPEATS) -> tuple:
    """The median seconds and the answer of each, after a turn in which both load their models."""
    seconds = []
    for _ in range(1 + repeats):
        start, expected = time.perf_counter(), library()
        middle, answer = time.perf_counter(), platform()
        seconds.append((middle - start, time.perf_counter() - middle))
    return np.median(seconds[1:], axis=0), expected, answer


def _compared(name: str, way: str, library: float, platform: float) -> dict[str, object]:
    return {
        "input": name,
        "through": way,
        "seconds": round(float(platform), 4),
        "library, seconds": round(float(library), 4),
        "times as long": round(float(platform / library), 2),
    }
