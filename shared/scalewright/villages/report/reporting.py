"""From features and a style model to the report and its files."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from scalewright.files.destination import staging
from scalewright.files.table_stream import stream_of
from scalewright.files.tables import write_table
from scalewright.files.writing import write_in_place
from scalewright.reporting.writing import write_page
from scalewright.villages.ablation import Trial
from scalewright.villages.features import Features
from scalewright.villages.proximity.relating import Proximity, check_size, proximity
from scalewright.villages.report.findings import Findings
from scalewright.villages.report.page import render
from scalewright.villages.report.pictures import Pictures
from scalewright.villages.styles.classifying import Classification, classify
from scalewright.villages.styles.model import StyleModel
from scalewright.villages.styles.selection import Progress

if TYPE_CHECKING:
    from scalewright.villages.detector.model import Detector
    from scalewright.villages.imagery.opening import Imagery

FILES = PAGE, MAP, TABLE, NETWORK = "report.html", "villages.gpkg", "villages.csv", "network.gexf"


@dataclass(frozen=True)
class Report:
    """It is complete when made, so the imagery may be closed."""

    classification: Classification
    proximity: Proximity
    ablation: pd.DataFrame
    regions: gpd.GeoDataFrame | None
    _page: str
    _summary: dict[str, Any]

    def html(self) -> str:
        return self._page

    def summary(self) -> dict[str, Any]:
        """The classification's, with `accuracy`, `channels`, `clusters`, `ablation` and `notes`."""
        return self._summary

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write all the `FILES` or none. Chips have no map."""
        paths = [Path(folder, it) for it in FILES if it != MAP or self.regions is not None]
        villages = self.proximity.villages
        with staging(paths, overwrite=overwrite) as staged:
            write_page(self._page, staged / PAGE, overwrite=False)
            write_table(villages, staged / TABLE, layer="villages")
            (staged / NETWORK).write_bytes(self.proximity.gexf())
            if self.regions is not None:
                for layer, table in (("villages", villages), ("regions", self.regions)):
                    write_in_place(stream_of(table), staged / MAP, layer)
        return paths

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by name."""
        with TemporaryDirectory() as folder:
            return {it.name: it.read_bytes() for it in self.save(folder)}


def make_report(
    features: Features,
    model: StyleModel,
    *,
    imagery: "Imagery | None" = None,
    detector: "Detector | None" = None,
    footprints: gpd.GeoDataFrame | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    **parameters: object,
) -> Report:
    """Classify the villages, relate them, and run the ablation.

    Args:
        imagery: That which the features came from. Without it the page has no photographs.
        detector: That which they came from, if it is not the shipped one.
        footprints: Those which they came from, if any, to be outlined in place of detected ones.
        workers: The number of threads that run the network for the photographs.
        parameters: See `ProximityParameters`.
    """
    tell = progress or (lambda *_: None)
    check_size(features)
    classification = classify(features, model)
    near = proximity(features, model, classification, **parameters)
    steps = (lambda: near.clusters, lambda: near.links, lambda: near.layout, near.regions)
    for done, step in enumerate(steps):
        tell("relating", done, len(steps))
        step()
    tell("relating", len(steps), len(steps))
    trial = Trial(features, model, near.parameters)
    found = Findings(features, model, classification, near, trial.table(tell))
    pictures = Pictures(
        found, imagery, tell, detector=detector, footprints=footprints, workers=workers
    )
    page = render(found, trial, pictures)
    summary = classification.summary() | {
        "accuracy": model.card.accuracy,
        "channels": [{"channel": it, "name": model.name_of(it)} for it in model.card.channels],
        "clusters": near.mix().to_dict("records"),
        "silhouette": near.silhouette,
        "ablation": json.loads(found.ablation.to_json(orient="records")),
        "notes": found.notes(),
    }
    return Report(classification, near, found.ablation, near.regions(), page, summary)
