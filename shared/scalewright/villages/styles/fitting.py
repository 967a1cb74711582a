"""From features and a few labels to a style model."""

import math
from functools import partial

import numpy as np
import pandas as pd

from scalewright import __version__
from scalewright.errors import InputError
from scalewright.villages.features import Features
from scalewright.villages.label_ids import listed
from scalewright.villages.labels import matched_labels
from scalewright.villages.parameters import FitParameters
from scalewright.villages.styles.card import MOST_LABELS, MOST_STYLES, Card
from scalewright.villages.styles.classifier import fitted_classifier
from scalewright.villages.styles.familiarity import Examples
from scalewright.villages.styles.model import StyleModel
from scalewright.villages.styles.selection import Progress, select_channels
from scalewright.villages.styles.validation import FOLDS, cross_validated

_FEW_LABELS = 3


def fit(
    features: Features,
    labels: pd.Series,
    *,
    workers: int = 1,
    progress: Progress | None = None,
    **parameters: object,
) -> StyleModel:
    """Select channels on the labelled villages, and fit a calibrated classifier on them.

    Args:
        labels: Styles by village id, as from `read_labels`.
        parameters: See `FitParameters`.
    """
    asked = FitParameters.parse(**parameters)
    every, ids = features.pooled(asked.pooling), pd.Index(features.villages["village_id"])
    is_seen = np.isfinite(every).all(axis=1)
    if asked.pooling == "buildings" and features.villages["buildings"].isna().all():
        raise InputError(
            "No buildings were looked for, or the imagery shows no village. Extract again, or set "
            "the pooling to image."
        )
    labels, notes = _usable(matched_labels(labels, ids).sort_index(), ids[is_seen])
    vectors, population = every[ids.get_indexer(labels.index)], every[is_seen]
    select = partial(select_channels, channels=asked.channels, seed=asked.seed, workers=workers)
    selection = select(vectors, labels, resamples=asked.resamples, progress=progress)
    kept = selection.channels
    if isinstance(asked.channels, int) and len(kept) < asked.channels:
        notes.append(f"Only {len(kept)} channels were of any use in telling the styles apart.")
    classifier = fitted_classifier(vectors[:, kept], labels, population=population[:, kept])
    # Together the folds then cost no more than the selection itself.
    select = partial(select, resamples=math.ceil(asked.resamples / FOLDS))
    trial = cross_validated(vectors, labels, population, select, progress)
    if trial is not None:
        classifier = classifier.sharpened(trial.sharpness)
    card = Card(
        made_by=__version__,
        recipe=features.recipe,
        pooling=asked.pooling,
        resamples=asked.resamples,
        seed=asked.seed,
        styles=selection.styles,
        channels=kept.tolist(),
        importance=selection.importance[:, kept].tolist(),
        stability=selection.stability.tolist(),
        labels=labels.to_dict(),
        accuracy=trial.accuracy if trial else None,
        confusion=trial.confusion.tolist() if trial else None,
        notes=tuple(notes),
    )
    return StyleModel(card, classifier, Examples.of(vectors, population))


def _usable(labels: pd.Series, seen: pd.Index) -> tuple[pd.Series, list[str]]:
    """The labels of villages that have features, and what the user should know about them."""
    kept, notes = labels[labels.index.isin(seen)], []
    if len(unseen := labels.index.difference(kept.index)):
        notes.append(
            "These labelled villages have no buildings or no imagery, and were left out: "
            f"{listed(list(unseen))}."
        )
    counts = kept.value_counts().sort_index()
    if lost := sorted(set(labels) - set(kept)):
        notes.append(f"No village is left to teach these styles: {listed(lost)}.")
    if len(counts) < 2:
        found = f"there is only {counts.index[0]!r}" if len(counts) else "there are none"
        raise InputError(" ".join([f"Label villages of at least two styles; {found}.", *notes]))
    if len(counts) > MOST_STYLES or len(kept) > MOST_LABELS:
        raise InputError(
            f"There are {len(kept):,} labels of {len(counts):,} styles, and the limits are "
            f"{MOST_LABELS:,} and {MOST_STYLES}. Check the column of styles, or use fewer."
        )
    if few := [f"{style} ({count})" for style, count in counts[counts < _FEW_LABELS].items()]:
        notes.append(f"These styles have too few labels to rely on: {listed(few)}. Aim for eight.")
    return kept, notes
