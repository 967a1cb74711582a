"""The labels of a data set's villages: all at once as CSV, or one at a time."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import sqlalchemy as sa
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from scalewright import api
from scalewright.errors import InputError, NotFoundError
from scalewright.villages.labels import labels_in, matched_labels, read_labels
from scalewright_db import datasets, layers, village_labels
from scalewright_db.datasets import Dataset
from scalewright_db.keys import Caller
from scalewright_services.common import limits
from scalewright_services.common.access import Reader, Writer
from scalewright_services.common.bodies import chunks_of, json_bytes, parse_json, validated
from scalewright_services.common.database import transaction
from scalewright_services.common.links import GEOJSON, MEDIA_TYPES, link
from scalewright_services.common.openapi import content_of, json_body
from scalewright_services.common.problems import MalformedError
from scalewright_services.common.queries import Word
from scalewright_services.villages.lookup import Village, VillagesName, require_village

router = APIRouter(prefix="/villages/labels/{villages}")

_ONE = "/{village:path}"


class NewLabel(BaseModel, extra="forbid"):
    style: str = Field(min_length=1)


@router.get("", response_model_exclude_none=True)
def get_village_labels(
    request: Request, caller: Reader, villages: VillagesName
) -> api.VillageLabels:
    """How many there are of each style. The labels are the collection VILLAGES.labels."""
    with transaction() as connection:
        return _described(request, connection, _villages(connection, caller, villages))


@router.post(
    "",
    response_model_exclude_none=True,
    openapi_extra={"requestBody": content_of(MEDIA_TYPES["csv"])},
)
async def add_village_labels(
    request: Request,
    caller: Writer,
    villages: VillagesName,
    column: Annotated[
        Word | None, Query(description="In place of a body: the villages' own column of styles.")
    ] = None,
) -> api.VillageLabels:
    """Store all the labels in a CSV file, or none. Other villages keep theirs."""
    too_large = f"The labels are over the limit of {limits.JSON_BYTES / 1e6:g} MB."
    body = b"".join([it async for it in chunks_of(request, limits.JSON_BYTES, too_large)])
    if bool(body) == bool(column):
        raise MalformedError("Send a CSV file itself as the body, or else give ?column=.")

    def add() -> api.VillageLabels:
        with transaction() as connection:
            found = _villages(connection, caller, villages)
            ids = datasets.ids_of(connection, found.id)
            if column:
                table = layers.of_dataset(found).whole(connection)
                given = labels_in(table.assign(village_id=ids), column)
            else:
                given = _read(body)
            _store(connection, caller, found, given, ids)
            return _described(request, connection, found)

    return await run_in_threadpool(add)


@router.delete("", status_code=204)
def delete_village_labels(caller: Writer, villages: VillagesName) -> None:
    """All of them. The models that have learnt from them stay."""
    with transaction() as connection:
        village_labels.remove(connection, _villages(connection, caller, villages).id)


@router.get(_ONE)
def get_village_label(caller: Reader, villages: VillagesName, village: Village) -> api.VillageLabel:
    with transaction() as connection:
        return _label_of(connection, _villages(connection, caller, villages, village), village)


@router.put(_ONE, openapi_extra=json_body(NewLabel, {"A style": {"style": "Courtyard"}}))
async def put_village_label(
    request: Request, caller: Writer, villages: VillagesName, village: Village
) -> api.VillageLabel:
    style = validated(NewLabel, parse_json(await json_bytes(request))).style

    def put() -> api.VillageLabel:
        with transaction() as connection:
            found = _villages(connection, caller, villages, village)
            _store(connection, caller, found, pd.Series({village: style}), [village])
            return _label_of(connection, found, village)

    return await run_in_threadpool(put)


@router.delete(_ONE, status_code=204)
def delete_village_label(caller: Writer, villages: VillagesName, village: Village) -> None:
    with transaction() as connection:
        found = _villages(connection, caller, villages, village)
        village_labels.remove(connection, found.id, village_id=village)


def _villages(
    connection: sa.Connection, caller: Caller, name: str, village: str | None = None
) -> Dataset:
    found = datasets.get(connection, caller.project_id, name)
    if not found.has_villages:
        raise InputError(f"{found.name!r} was imported as {found.role}, not as villages or chips.")
    datasets.keep(connection, found.id)
    if village is not None:
        require_village(connection, found, village)
    return found


def _read(body: bytes) -> pd.Series:
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        (path := Path(scratch, "labels.csv")).write_bytes(body)
        try:
            return read_labels(path)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}/", "")) from None


def _store(
    connection: sa.Connection, caller: Caller, found: Dataset, given: pd.Series, ids: list[str]
) -> None:
    """A style that differs from a stored one only in letter case is that style."""
    if (matched := matched_labels(given, ids)).empty:
        raise InputError("The style is blank. Name one, or delete the label.")
    known = {name.casefold(): name for name in village_labels.counts(connection, found.id)}
    styles = {village: known.get(it.casefold(), it) for village, it in matched.items()}
    village_labels.put(connection, found.id, caller.key_id, styles)


def _label_of(connection: sa.Connection, found: Dataset, village: str) -> api.VillageLabel:
    for label in village_labels.of_dataset(connection, found.id, village_id=village):
        return api.VillageLabel(**label)
    raise NotFoundError(f"The village {village!r} has no label.")


def _described(request: Request, connection: sa.Connection, found: Dataset) -> api.VillageLabels:
    links = [
        link(request, "self", f"/villages/labels/{found.id}"),
        link(request, "items", f"/collections/{found.id}.{api.LABEL_TABLE}/items", GEOJSON),
    ]
    styles = village_labels.counts(connection, found.id)
    return api.VillageLabels(villages=found.id, styles=styles, links=links)
