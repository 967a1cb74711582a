"""Taking in a model's file, which a user has uploaded."""

import json
from contextlib import suppress
from typing import Any, get_args

from scalewright.api import Family
from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright_db import storage
from scalewright_workers.inputs import ImportModelInputs, Upload
from scalewright_workers.models import loading
from scalewright_workers.models.registering import registered
from scalewright_workers.stages import START, Stage, Work

_MOST_CARD_BYTES = 2_000_000
_REBUILDING = "scalewright_workers.models.rebuilding"


def _import(work: Work) -> dict[str, Any]:
    inputs = ImportModelInputs(**work.job.inputs)
    family, given = _opened(inputs.file)
    _check_card(given.card.model_dump(mode="json"))
    is_plain = family == "styles"  # which holds only numbers, and has checked them
    model = given if is_plain else needing_models(_REBUILDING).rebuilt(given)
    return {"model": registered(work, inputs.name, family, model).model_dump()}


def _opened(file: Upload) -> tuple[Family, Any]:
    safetensors = needing_models("safetensors")
    # A tensor of a type that NumPy lacks raises TypeError.
    unreadable = suppress(safetensors.SafetensorError, TypeError)
    with storage.local_copy(file.key, "model") as path, unreadable:
        with safetensors.safe_open(path, "numpy") as opened:
            cards = opened.metadata() or {}
        for family in (it for it in get_args(Family) if f"scalewright.{it}" in cards):
            try:
                return family, loading.class_of(family).load(path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), "The file")) from None
    raise InputError(
        "The file is damaged, or is not a model from `scalewright resunet train`, "
        "`operators train`, `villages train-detector` or `villages fit`."
    )


def _check_card(card: dict[str, Any]) -> None:
    """It must be JSON that PostgreSQL takes, and that every list of models can carry."""
    with suppress(ValueError):
        text = json.dumps(card, allow_nan=False)
        if len(text) <= _MOST_CARD_BYTES and "\\u0000" not in text:
            return
    raise InputError(f"The model's card is damaged, or is over {_MOST_CARD_BYTES / 1e6:g} MB.")


STAGES = [Stage(START, "Checking the model", _import, most_seconds=600)]
