"""The paper's fourth step, on the selected channels."""

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.reporting.colours import NO_CATEGORY, distinct_colours
from scalewright.villages.features import Features
from scalewright.villages.parameters import ProximityParameters
from scalewright.villages.proximity.cells import cells_of
from scalewright.villages.proximity.gexf import gexf_of
from scalewright.villages.proximity.layout import layout_of
from scalewright.villages.proximity.similarity import (
    NO_CLUSTER,
    Matrix,
    Rows,
    centres_of,
    clusters_of,
    directions,
    links_of,
    silhouette,
)
from scalewright.villages.styles.classifying import Classification
from scalewright.villages.styles.model import StyleModel

MOST_VILLAGES = 1_000_000
_DESCRIBING = ["village_id", "status", "style", "confidence", "cluster"]


@dataclass(frozen=True)
class Proximity:
    """Each part is worked out when it is first asked for.

    Attributes:
        classified: The classification's villages.
        members: The rows of those that have features to compare.
        units: The members' selected channels, standardised and then scaled to length 1.
    """

    classified: gpd.GeoDataFrame
    members: Rows
    units: Matrix
    styles: tuple[str, ...]
    parameters: ProximityParameters

    @cached_property
    def clusters(self) -> Rows:
        """Each village's, from 1 for the largest, and -1 where it has no features."""
        count = self.parameters.clusters or len(self.styles)
        clusters = np.full(len(self.classified), NO_CLUSTER)
        clusters[self.members] = clusters_of(self.units, count, self.parameters.seed)
        return clusters

    @cached_property
    def layout(self) -> Matrix:
        """Each village's place in the network, from -1 to 1, or NaN."""
        layout = np.full((len(self.classified), 2), np.nan)
        layout[self.members] = layout_of(self.units, self.parameters.seed)
        return layout

    @cached_property
    def links(self) -> tuple[Rows, Matrix]:
        """Pairs of positions among the members, and their cosines."""
        return links_of(self.units, self.parameters.neighbours)

    @property
    def edges(self) -> pd.DataFrame:
        pairs, cosines = self.links
        source, target = (self.classified["village_id"].array[self.members[it]] for it in pairs.T)
        return pd.DataFrame({"source": source, "target": target, "similarity": cosines})

    @property
    def villages(self) -> gpd.GeoDataFrame:
        """The classification's, with `cluster`."""
        clusters = pd.arrays.IntegerArray(self.clusters, self.clusters == NO_CLUSTER)
        return self.classified.assign(cluster=clusters)

    @property
    def colours(self) -> dict[str, str]:
        return dict(zip(self.styles, distinct_colours(len(self.styles)), strict=True))

    @cached_property
    def silhouette(self) -> float | None:
        return silhouette(self.units, self.clusters[self.members], self.parameters.seed)

    def mix(self) -> pd.DataFrame:
        """For each cluster, its villages of each style."""
        members = self.villages.iloc[self.members]
        counts = pd.crosstab(members["cluster"], members["style"])
        clusters = range(1, self.clusters.max(initial=0) + 1)
        return counts.reindex(index=clusters, columns=self.styles, fill_value=0)

    def typical_of_clusters(self, count: int = 3) -> list[Rows]:
        """For each, the rows of the villages that are on average most like its others."""
        clusters = int(self.clusters.max(initial=0))
        return self._typical(self.clusters[self.members] - 1, clusters, count)

    def typical_of_styles(self, count: int = 3) -> list[Rows]:
        """Likewise, and of those only that were classified with no doubt."""
        is_sure = self.classified["status"].eq("classified").to_numpy()[self.members]
        return self._typical(np.where(is_sure, self._style_numbers, -1), len(self.styles), count)

    def between_styles(self) -> pd.DataFrame:
        """The mean cosine between the villages of two styles. NaN where a style has none."""
        centres = centres_of(self.units, self._style_numbers, len(self.styles))
        return pd.DataFrame(centres @ centres.T, self.styles, self.styles)

    def gexf(self) -> bytes:
        """The network for Gephi, laid out, and coloured by style."""
        members = self.villages.iloc[self.members]
        # Gephi keeps the name "label" for itself.
        nodes = members[_DESCRIBING].assign(given_style=members["label"]).set_index("village_id")
        colours = nodes["style"].map(self.colours).fillna(NO_CATEGORY)
        return gexf_of(nodes, self.layout[self.members], colours, *self.links)

    def regions(self) -> gpd.GeoDataFrame | None:
        """The Voronoi cell of each village that has a style. Chips have no map."""
        if self.classified.crs is None:
            return None
        table = self.villages.loc[self._cells.index, _DESCRIBING].dropna(subset="style")
        table["colour"] = table["style"].map(self.colours).astype("str")
        cells = self._cells[table.index]
        return gpd.GeoDataFrame(table, geometry=cells, crs=cells.crs).reset_index(drop=True)

    @cached_property
    def _cells(self) -> gpd.GeoSeries:
        """Villages with no style take part, so that their ground is left blank."""
        surest = self.classified.sort_values(["confidence", "village_id"], ascending=[False, True])
        cells = cells_of(surest.geometry)
        return cells[~cells.is_empty].sort_index()

    @property
    def _style_numbers(self) -> Rows:
        return pd.Index(self.styles).get_indexer(self.classified["style"].iloc[self.members])

    def _typical(self, groups: Rows, group_count: int, count: int) -> list[Rows]:
        typical = []
        for group, centre in enumerate(centres_of(self.units, groups, group_count)):
            own = np.flatnonzero(groups == group)
            order = np.argsort(-self.units[own] @ centre, kind="stable")
            typical.append(self.members[own[order[:count]]])
        return typical


def proximity(
    features: Features, model: StyleModel, classification: Classification, **parameters: object
) -> Proximity:
    """Relate the villages by the cosine of their selected channels. See `ProximityParameters`."""
    settings = ProximityParameters.parse(**parameters)
    check_size(features)
    villages = classification.villages.reset_index(drop=True)
    if villages["village_id"].tolist() != features.villages["village_id"].tolist():
        raise InputError("The classification is of other villages. Classify these features first.")
    semantics = model.semantics(features)
    members = np.flatnonzero(np.isfinite(semantics).all(axis=1))
    styles = tuple(model.card.styles)
    return Proximity(villages, members, directions(semantics[members]), styles, settings)


def check_size(features: Features) -> None:
    if len(features) > MOST_VILLAGES:
        raise InputError(
            f"There are {len(features):,} villages, and at most {MOST_VILLAGES:,} can be compared. "
            "Split them by region."
        )
