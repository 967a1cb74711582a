"""The generalisation service: a small request is answered at once, and any other becomes a job."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from scalewright_db import jobs
from scalewright_services.common import job_documents, limits
from scalewright_services.common.access import Reader, require_writing
from scalewright_services.common.bodies import json_bytes, parse_json, validated
from scalewright_services.common.building import service
from scalewright_services.common.lanes import Lane, Places
from scalewright_services.common.links import GEOJSON, JSON
from scalewright_services.common.new_jobs import IdempotencyKey, new_job
from scalewright_services.common.openapi import json_body
from scalewright_services.common.processes import Prefer, Preference, answer_of
from scalewright_services.generalisation import immediate, queued
from scalewright_services.generalisation.declaration import (
    GENERALISE,
    CheckRequest,
    Faults,
    GeneraliseExecution,
    GeneraliseRequest,
    Map,
)
from scalewright_services.generalisation.examples import EXAMPLES, INLINE

PROCESSES = (GENERALISE,)

_PLACES = Places(32)
# A large body takes seconds to parse, for which small requests should not wait.
_BULK_BYTES = 1_000_000
_QUICK, _BULK = Lane(patience_seconds=5), Lane(patience_seconds=10)

router = APIRouter(tags=["Generalisation"])


@dataclass(frozen=True)
class _Attempt:
    execution: GeneraliseExecution
    frames: immediate.Frames
    outputs: dict[str, bytes] | None  # None if it needs a job
    digest: str = ""


@router.post(
    "/generalisation/generalise",
    responses={200: {"model": Map}, **job_documents.CREATED},
    openapi_extra=json_body(GeneraliseRequest, EXAMPLES),
)
async def generalise(
    request: Request, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """A few buildings in the request are answered with the map. All else makes a job."""
    preference = Preference.of(prefer)
    _, outcome = await _execute(request, preference, idempotency_key, is_bare=True)
    if isinstance(outcome, dict):
        return _document(outcome)
    job = await job_documents.wait_for(request, outcome, preference.wait_seconds or 0)
    return _accepted(request, job, preference)


@router.post(
    "/processes/generalise/execution",
    responses={
        200: {
            "description": "Each output as a qualified value or as a link, unless asked for raw.",
            "content": {JSON: {"schema": {"type": "object"}}, GEOJSON: {}, "multipart/related": {}},
        },
        **job_documents.CREATED,
    },
    openapi_extra=json_body(
        GeneraliseExecution, {name: {"inputs": it} for name, it in EXAMPLES.items()}
    ),
)
async def execute(
    request: Request, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """The same, as in OGC API - Processes. Without respond-async it waits a while for a job."""
    preference = Preference.of(prefer)
    execution, outcome = await _execute(request, preference, idempotency_key, is_bare=False)
    wanted = execution.wanted_from(GENERALISE)
    if isinstance(outcome, dict):
        values = {name: value for name, value in outcome.items() if name in wanted}
        return answer_of(GENERALISE, values, is_raw=execution.response == "raw")
    seconds = preference.wait_seconds
    if seconds is None:
        seconds = 0 if preference.is_async else limits.SYNCHRONOUS_SECONDS
    job = await job_documents.wait_for(request, outcome, seconds)
    if job.status in jobs.ACTIVE or not seconds:
        return _accepted(request, job, preference)
    results = job_documents.results_of(request, job)
    answer = _document({name: orjson.dumps(it) for name, it in results.items() if name in wanted})
    status = job_documents.status_of(request, job, is_brief=True).links[0]
    answer.headers["Link"] = f'<{status.href}>; rel="monitor"'
    return answer


@router.post(
    "/generalisation/check",
    responses={200: {"model": Faults}},
    openapi_extra=json_body(CheckRequest, {"Three houses": INLINE}),
)
async def check(request: Request, caller: Reader) -> Response:
    """Find and locate the legibility faults in a few buildings, given as GeoJSON."""
    immediate.require_warm()
    with _PLACES.taken_by(caller.project_id):
        body = await json_bytes(request)
        lane = _lane_for(body)
        found = await lane.run(lambda: immediate.check(validated(CheckRequest, parse_json(body))))
    return _document(found)


@service("generalisation", router, require_warm=immediate.require_warm)
class Generalisation:
    """Generalises and checks maps."""

    def __init__(self) -> None:
        immediate.warm_up(_QUICK)


async def _execute(
    request: Request, preference: Preference, idempotency_key: str | None, *, is_bare: bool
) -> tuple[GeneraliseExecution, dict[str, bytes] | jobs.Job]:
    caller = request.state.caller
    if preference.is_async:
        require_writing(caller, "start a job")
    with _PLACES.taken_by(caller.project_id):
        body = await json_bytes(request)
        attempt = await _lane_for(body).run(partial(_attempt, body, preference, is_bare=is_bare))
        if attempt.outputs is not None:
            return attempt.execution, attempt.outputs
        asked, frames = attempt.execution.inputs, attempt.frames
        async with new_job(request, idempotency_key) as job:
            inputs = await run_in_threadpool(
                queued.job_inputs, asked, frames, caller.project_id, job
            )
            return attempt.execution, await job.submit(inputs, attempt.digest)


def _attempt(body: bytes, preference: Preference, *, is_bare: bool) -> _Attempt:
    document: Any = parse_json(body)
    if is_bare:
        execution = GeneraliseExecution.model_construct(
            inputs=validated(GeneraliseRequest, document)
        )
    else:
        execution = validated(GeneraliseExecution, document)
        execution.wanted_from(GENERALISE)
    asked = execution.inputs
    frames = immediate.inline_frames(asked)
    wants_job = preference.is_async or asked.previous or execution.wants_references
    needs_job = not set(execution.outputs or ()) <= Map.model_fields.keys()
    if not (wants_job or needs_job) and immediate.is_possible(asked, frames):
        immediate.require_warm()
        return _Attempt(execution, frames, immediate.generalise(asked, frames))
    given = orjson.dumps(document if is_bare else document["inputs"], option=orjson.OPT_SORT_KEYS)
    # Parsed, the features take ten times the body's memory, and the frames now stand for them.
    for features in asked.features().values():
        if isinstance(features, dict):
            features.clear()
    return _Attempt(execution, frames, None, hashlib.sha256(given).hexdigest())


def _lane_for(body: bytes) -> Lane:
    return _BULK if len(body) > _BULK_BYTES else _QUICK


def _document(members: Mapping[str, bytes]) -> Response:
    document = {name: orjson.Fragment(value) for name, value in members.items()}
    return Response(orjson.dumps(document), media_type=JSON)


def _accepted(request: Request, job: jobs.Job, preference: Preference) -> Response:
    answer = job_documents.created(request, job)
    if preference.is_async:
        answer.headers["Preference-Applied"] = "respond-async"
    return answer
