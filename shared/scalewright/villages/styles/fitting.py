"""From features and a few labels to a style model."""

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
from scalewright.villages.styles.classifier import fitted_classifier, sharpness
from scalewright.villages.styles.familiarity import fitted_familiar
from scalewright.villages.styles.model import StyleModel
from scalewright.villages.styles.selection import Progress, select_channels
from scalewright.villages.styles.validation import FOLDS, folds

__all__ = ["fit", "fitted_classifier", "folds"]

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
    labels, notes = _usable(matched_labels(labels, ids).sort_index(), ids[is_seen])
    vectors, population = every[ids.get_indexer(labels.index)], every[is_seen]
    styles, codes = np.unique(labels.to_numpy(), return_inverse=True)
    select = partial(select_channels, channels=asked.channels, seed=asked.seed, workers=workers)

    selection = select(vectors, labels, resamples=asked.resamples, progress=progress)
    kept, splits = selection.channels, list(folds(codes))
    classifier = fitted_classifier(vectors[:, kept], labels, population=population[:, kept])

    margins = np.full((len(codes), len(styles)), np.nan)
    for done, (train, test) in enumerate(splits, 1):
        its = select(vectors[train], codes[train], resamples=-(-asked.resamples // FOLDS)).channels
        taught = fitted_classifier(
            vectors[train][:, its], codes[train], population=population[:, its]
        )
        margins[test] = taught.margins(vectors[test][:, its])
        if progress:
            progress("validating", done, len(splits))
    was_tested = ~np.isnan(margins[:, 0])
    confusion = np.zeros((len(styles), len(styles)), int)
    np.add.at(confusion, (codes[was_tested], margins[was_tested].argmax(axis=1)), 1)
    if splits:
        classifier = classifier.sharpened(sharpness(margins[was_tested], codes[was_tested]))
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
        accuracy=confusion.trace() / confusion.sum() if splits else None,
        confusion=confusion.tolist() if splits else None,
        notes=tuple(notes),
    )
    familiar = fitted_familiar(vectors, codes, population)
    return StyleModel(card, classifier, familiar, classifier.standardised(vectors[:, kept]))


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
