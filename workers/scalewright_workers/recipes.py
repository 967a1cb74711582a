"""Recipes: hashes of all that a piece of work depends on, so that it need be done only once."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any
from uuid import UUID

import orjson
import sqlalchemy as sa

import scalewright
from scalewright_db import datasets, storage
from scalewright_db.datasets import Dataset
from scalewright_workers.inputs import ExplainInputs, Features, Inputs, Link


def digest_of(*ingredients: object) -> str:
    return hashlib.sha256(orjson.dumps(ingredients, option=orjson.OPT_SORT_KEYS)).hexdigest()


def content_of(dataset: Dataset) -> dict[str, Any]:
    """The same for a data set that was imported again unchanged."""
    return dataset.model_dump(include={"digest", "crs", "contents"})


def recipe_of(connection: sa.Connection, project_id: int, inputs: Inputs) -> str | None:
    """Of a whole job, if an earlier one may stand for it. What a link holds is not known yet."""
    if not isinstance(inputs, ExplainInputs):
        return None
    features = list(inputs.features())
    stored = inputs.buildings if isinstance(inputs.buildings, UUID) else None
    own = stored and datasets.get(connection, project_id, stored).roads_id
    if own and inputs.roads == "own":
        features.insert(1, ("roads", own))
    contents = [(role, _content(connection, project_id, it)) for role, it in features]
    if not all(content for _, content in contents):
        return None
    asked = inputs.model_dump(include={"scale", "specification", "ids", "parameters"})
    widths, operators = [it.width_mm for it in inputs.barriers], sorted(set(inputs.operators))
    return digest_of(contents, widths, asked, operators, inputs.model.sha256, _library_digest())


def _content(connection: sa.Connection, project_id: int, features: Features) -> object:
    if isinstance(features, UUID):
        return content_of(datasets.get(connection, project_id, features))
    if isinstance(features.file, Link):
        return None
    with storage.reading(features.file.key) as file:
        sha256 = hashlib.sha256(file.read()).hexdigest()
    return sha256, features.model_dump(exclude={"file", "name"})


@cache
def _library_digest() -> str:
    """An explanation draws on most of the library, from repairing a footprint to the figures."""
    sources = sorted(Path(scalewright.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
