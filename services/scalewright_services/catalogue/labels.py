"""A project's label sets, and a cartographer's corrections to them."""

from typing import Annotated, Self

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StrictBool, StrictInt, model_validator
from starlette.concurrency import run_in_threadpool

from scalewright import api
from scalewright.errors import StateError
from scalewright.lineage import LABELS
from scalewright_db import label_sets, labels, storage
from scalewright_db.keys import Caller
from scalewright_db.label_sets import LabelSet
from scalewright_services.catalogue.lookup import LabelSetName
from scalewright_services.common.access import Reader, Writer
from scalewright_services.common.bodies import json_bytes, parse_json, validated
from scalewright_services.common.database import transaction
from scalewright_services.common.links import FILE_TYPES, GEOJSON, link, page_of
from scalewright_services.common.openapi import json_body
from scalewright_services.common.queries import Limit, Offset

router = APIRouter(prefix="/labels", tags=["Labels"])

_EXAMPLE = {"corrections": [{"source_id": 1, "displacement": True, "typification": None}]}


class Correction(BaseModel, extra="forbid"):
    """An operator that is left out stays as it is, and null is unknown."""

    source_id: StrictInt | Annotated[str, Field(pattern=r"^[^\x00]{1,1000}$")]
    enlargement: StrictBool | None = None
    aggregation: StrictBool | None = None
    typification: StrictBool | None = None
    displacement: StrictBool | None = None
    elimination: StrictBool | None = None
    revert: StrictBool = Field(False, description="First drop the building's earlier corrections.")

    def values(self) -> labels.Values:
        return self.model_dump(include=set(LABELS), exclude_unset=True)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.revert or self.values()):
            raise ValueError(f"give revert, or any of {', '.join(LABELS)}")
        return self


class Corrections(BaseModel, extra="forbid"):
    corrections: list[Correction] = Field(min_length=1, max_length=api.MOST_CORRECTIONS)

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        if len({str(it.source_id) for it in self.corrections}) < len(self.corrections):
            raise ValueError("a building is corrected twice; give each source_id once")
        return self


@router.get("", response_model_exclude_none=True)
def list_label_sets(
    request: Request, caller: Reader, limit: Limit = 100, offset: Offset = 0
) -> api.LabelSetList:
    """Newest first."""
    with transaction() as connection:
        found = label_sets.listed(connection, caller.project_id, limit=limit + 1, offset=offset)
    page, links = page_of(request, found, limit, offset)
    return api.LabelSetList(labels=[_described(request, it) for it in page], links=links)


@router.get("/{label_set}", response_model_exclude_none=True)
def get_label_set(request: Request, caller: Reader, label_set: LabelSetName) -> api.LabelSet:
    """Its labels are the collection LABEL_SET.labels."""
    with transaction() as connection:
        return _described(request, label_sets.get(connection, caller.project_id, label_set))


@router.patch(
    "/{label_set}",
    response_model_exclude_none=True,
    openapi_extra=json_body(Corrections, {"One building": _EXAMPLE}),
)
async def correct_labels(request: Request, caller: Writer, label_set: LabelSetName) -> api.LabelSet:
    """Make all the corrections or none. They outlast any later labelling of the set."""
    body = await json_bytes(request)
    return _described(request, await run_in_threadpool(_correct, caller, label_set, body))


@router.delete("/{label_set}", status_code=204)
def delete_label_set(
    caller: Writer,
    label_set: LabelSetName,
    discard_corrections: Annotated[bool, Query(description="Without it, any give 409.")] = False,
) -> None:
    """The models that have learnt from it stay."""
    with transaction() as connection:
        found = label_sets.get(connection, caller.project_id, label_set, lock=True)
        if found.corrected and not discard_corrections:
            raise StateError(
                f"The label set {found.name!r} has corrections to {found.corrected:,} of its "
                "buildings. Download it to keep them, then delete it with discard_corrections."
            )
        label_sets.delete(connection, found)
    storage.remove(storage.exports_of(found.id))


def _correct(caller: Caller, name: str, body: bytes) -> LabelSet:
    given = validated(Corrections, parse_json(body)).corrections
    values = {str(it.source_id): it.values() for it in given if it.values()}
    reverted = [str(it.source_id) for it in given if it.revert]
    with transaction() as connection:
        found = label_sets.get(connection, caller.project_id, name, lock=True)
        labels.correct(connection, found, caller.key_id, values, reverted)
        return label_sets.get(connection, caller.project_id, found.id)


def _described(request: Request, label_set: LabelSet) -> api.LabelSet:
    path, collection = f"/labels/{label_set.id}", f"/collections/{label_set.id}.{api.LABEL_TABLE}"
    return api.LabelSet(
        id=label_set.id,
        name=label_set.name,
        source=label_set.dataset.id,
        scale=label_set.scale,
        count=label_set.dataset.contents.count,
        corrected=label_set.corrected,
        summary=label_set.summary,
        job=label_set.job_id,
        created=label_set.created_at,
        links=[
            link(request, "self", path),
            link(request, "collection", collection),
            link(request, "items", f"{collection}/items", GEOJSON),
            link(request, "enclosure", f"{path}/files/{api.LABELS_FILE}", FILE_TYPES["gpkg"]),
        ],
    )
