"""The findings as one HTML page."""

from string import ascii_uppercase

import numpy as np
import pandas as pd

from scalewright.reporting.colours import distinct_colours, ink_on
from scalewright.reporting.pages import template_of
from scalewright.villages.ablation import Trial
from scalewright.villages.proximity.layout import layout_of
from scalewright.villages.proximity.relating import Proximity
from scalewright.villages.proximity.similarity import links_of, sample
from scalewright.villages.report import plots
from scalewright.villages.report.findings import Findings
from scalewright.villages.report.pictures import Pictures
from scalewright.villages.styles.classifying import MIXED

_MOST_DRAWN = 400
_LETTERS = [first + second for first in ("", "A") for second in ascii_uppercase]


def render(found: Findings, trial: Trial, pictures: Pictures) -> str:
    near, regions = found.near, found.near.regions()
    # No cluster has a style's colour, since they are different things.
    tints = np.array(distinct_colours(len(near.styles) + len(found.clusters))[len(near.styles) :])
    letters = dict(zip(near.styles, _LETTERS, strict=False))
    has_map = regions is not None and len(regions) > 0
    ablation = found.ablation.astype(object).where(found.ablation.notna(), None)
    return template_of(__package__, ink_on=ink_on).render(
        found=found,
        card=found.model.card,
        statuses=found.classification.summary()["statuses"],
        count=len(near.classified),
        styled=len(near.members),
        near=near,
        colours=near.colours,
        letters=letters,
        tints=tints,
        map=plots.style_map(regions, near.classified, near.colours, letters) if has_map else None,
        networks=_networks(near, tints) if len(near.members) > 1 else None,
        between=_between(near.between_styles()),
        ablation=ablation.to_dict("records"),
        ablated=_ablated(trial, near, tints),
        compared=len(trial.rows),
        pictures=pictures,
        notes=found.notes(),
        mixed_from=MIXED,
    )


def _networks(near: Proximity, tints: np.ndarray) -> dict[str, str]:
    layout, clusters, (pairs, _) = (
        near.layout[near.members],
        near.clusters[near.members],
        near.links,
    )
    colours = near.classified["style"][near.members].map(near.colours).to_numpy()
    return {
        "styles": plots.network(layout, pairs, colours, 4.8),
        "clusters": plots.network(layout, pairs, tints[clusters - 1], 4.8, clusters),
    }


def _ablated(trial: Trial, near: Proximity, tints: np.ndarray) -> dict[int, str]:
    """As in the paper's Fig. 10, all five are coloured by the clusters of the last."""
    seed, neighbours = near.parameters.seed, near.parameters.neighbours
    some = sample(len(trial.rows), _MOST_DRAWN, seed)
    colours = tints[near.clusters[trial.rows[some]] - 1]
    return {
        setting.number: plots.network(
            layout_of(units[some], seed), links_of(units[some], neighbours)[0], colours, 2.6
        )
        for setting, units in trial.units.items()
    }


def _between(similarity: pd.DataFrame) -> dict[str, dict[str, float]]:
    return similarity.dropna(how="all").dropna(how="all", axis=1).to_dict("index")
