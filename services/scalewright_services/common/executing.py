"""Running a process: a small request is answered at once, and any other becomes a job."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from scalewright_db import jobs
from scalewright_services.common import job_documents, limits
from scalewright_services.common.access import require_writing
from scalewright_services.common.bodies import json_bytes, parse_json, validated
from scalewright_services.common.data import MapRequest
from scalewright_services.common.inline import Frames, inline_frames, is_immediate
from scalewright_services.common.lanes import Lane, Places
from scalewright_services.common.links import GEOJSON, JSON
from scalewright_services.common.new_jobs import IdempotencyKey, NewJob, new_job
from scalewright_services.common.openapi import json_body
from scalewright_services.common.processes import Execution, Prefer, Preference, Process, answer_of
from scalewright_services.common.warming import Warmth
from scalewright_workers.inputs import Inputs

# A large body takes seconds to parse, for which small requests should not wait.
_BULK_BYTES = 1_000_000
_OUTPUTS = {
    "description": "Each output as a qualified value or as a link, unless asked for raw.",
    "content": {JSON: {"schema": {"type": "object"}}, GEOJSON: {}, "multipart/related": {}},
}

Outputs = dict[str, bytes]  # each as JSON


@dataclass(frozen=True)
class AtOnce:
    document: type[BaseModel]  # whose members are the outputs that need no job
    # From the inputs and the project's id. None if it finds that they need a job after all.
    answer: Callable[[Any, Frames, int], Outputs | None]


@dataclass(frozen=True)
class Capability:
    process: Process
    execution: type[Execution[Any]]
    examples: dict[str, Any]
    job_inputs: Callable[[Any, Frames, int, NewJob], Inputs] | None = None
    at_once: AtOnce | None = None


@dataclass(frozen=True)
class _Attempt:
    execution: Execution[Any]
    frames: Frames
    outputs: Outputs | None  # None if it needs a job
    digest: str = ""


class Executor:
    """What the processes of one service share."""

    def __init__(self, router: APIRouter) -> None:
        self.warmth, self.places = Warmth(), Places(32)
        self._router = router
        self._quick, self._bulk = Lane(patience_seconds=5), Lane(patience_seconds=10)

    def warm_up(self, exercise: Callable[[], object]) -> None:
        self.warmth.gain(self._quick, exercise)

    def lane_for(self, body: bytes = b"") -> Lane:
        return self._bulk if len(body) > _BULK_BYTES else self._quick

    def offer(self, capability: Capability, path: str, description: str) -> None:
        """At that path, and at the one that OGC API - Processes gives it."""
        self._offer_bare(capability, path, description)
        self._offer_standard(capability)

    def _offer_bare(self, capability: Capability, path: str, description: str) -> None:
        at_once, process = capability.at_once, capability.process

        @self._router.post(
            path,
            name=process.id,
            description=description,
            status_code=200 if at_once else 201,
            responses=(job_documents.CREATED if process.makes_jobs else {})
            | ({200: {"model": at_once.document}} if at_once else {}),
            openapi_extra=json_body(process.inputs, capability.examples),
        )
        async def run(
            request: Request, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
        ) -> Response:
            preference = Preference.of(prefer)
            _, outcome = await self._execute(
                capability, request, preference, idempotency_key, is_bare=True
            )
            if isinstance(outcome, dict):
                return document_of(outcome)
            job = await job_documents.wait_for(request, outcome, preference.wait_seconds or 0)
            return _accepted(request, job, preference)

    def _offer_standard(self, capability: Capability) -> None:
        examples = {name: {"inputs": it} for name, it in capability.examples.items()}

        @self._router.post(
            f"/processes/{capability.process.id}/execution",
            responses={200: _OUTPUTS, **job_documents.CREATED},
            openapi_extra=json_body(capability.execution, examples),
        )
        async def execute(
            request: Request, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
        ) -> Response:
            """The same, as in OGC API - Processes. Without respond-async it waits for a while."""
            preference = Preference.of(prefer)
            execution, outcome = await self._execute(
                capability, request, preference, idempotency_key, is_bare=False
            )
            return await _standard_answer(
                request, capability.process, execution, outcome, preference
            )

    async def _execute(
        self,
        capability: Capability,
        request: Request,
        preference: Preference,
        idempotency_key: str | None,
        *,
        is_bare: bool,
    ) -> tuple[Execution[Any], Outputs | jobs.Job]:
        caller, job_inputs = request.state.caller, capability.job_inputs
        if job_inputs and (preference.is_async or not capability.at_once):
            require_writing(caller, "start a job")
        with self.places.taken_by(caller.project_id):
            body = await json_bytes(request)
            attempt = await self.lane_for(body).run(
                partial(self._attempt, capability, body, preference, caller.project_id, is_bare),
                is_bounded=not job_inputs,
            )
            if attempt.outputs is not None:
                return attempt.execution, attempt.outputs
            assert job_inputs
            asked, frames = attempt.execution.inputs, attempt.frames
            async with new_job(request, idempotency_key) as job:
                inputs = await run_in_threadpool(job_inputs, asked, frames, caller.project_id, job)
                return attempt.execution, await job.submit(inputs, attempt.digest)

    def _attempt(
        self,
        capability: Capability,
        body: bytes,
        preference: Preference,
        project_id: int,
        is_bare: bool,
    ) -> _Attempt:
        document: Any = parse_json(body)
        execution = _execution_of(capability, document, is_bare=is_bare)
        asked, at_once = execution.inputs, capability.at_once
        frames = inline_frames(asked) if isinstance(asked, MapRequest) else {}
        if at_once and (
            not capability.job_inputs
            or (not _needs_job(execution, at_once, preference) and is_immediate(asked, frames))
        ):
            self.warmth.require()
            if outputs := at_once.answer(asked, frames, project_id):
                return _Attempt(execution, frames, outputs)
        given = document if is_bare else document["inputs"]
        digest = hashlib.sha256(orjson.dumps(given, option=orjson.OPT_SORT_KEYS)).hexdigest()
        # Parsed, the features take ten times the body's memory, and the frames now stand for them.
        for name in frames:
            asked.features()[name].clear()
        return _Attempt(execution, frames, None, digest)


def document_of(members: Mapping[str, bytes]) -> Response:
    document = {name: orjson.Fragment(value) for name, value in members.items()}
    return Response(orjson.dumps(document), media_type=JSON)


def _execution_of(capability: Capability, document: Any, *, is_bare: bool) -> Execution[Any]:
    if is_bare:
        inputs = validated(capability.process.inputs, document)
        return capability.execution.model_construct(inputs=inputs)
    execution = validated(capability.execution, document)
    execution.wanted_from(capability.process)
    return execution


def _needs_job(execution: Execution[Any], at_once: AtOnce, preference: Preference) -> bool:
    is_update = bool(getattr(execution.inputs, "previous", None))
    wants_more = not set(execution.outputs or ()) <= at_once.document.model_fields.keys()
    return preference.is_async or is_update or wants_more or execution.wants_references


async def _standard_answer(
    request: Request,
    process: Process,
    execution: Execution[Any],
    outcome: Outputs | jobs.Job,
    preference: Preference,
) -> Response:
    wanted = execution.wanted_from(process)
    if isinstance(outcome, dict):
        values = {name: value for name, value in outcome.items() if name in wanted}
        return answer_of(process, values, is_raw=execution.response == "raw")
    seconds = preference.wait_seconds
    if seconds is None:
        seconds = 0 if preference.is_async else limits.SYNCHRONOUS_SECONDS
    job = await job_documents.wait_for(request, outcome, seconds)
    if job.status in jobs.ACTIVE or not seconds:
        return _accepted(request, job, preference)
    results = job_documents.results_of(request, job)
    answer = document_of({name: orjson.dumps(it) for name, it in results.items() if name in wanted})
    status = job_documents.status_of(request, job, is_brief=True).links[0]
    answer.headers["Link"] = f'<{status.href}>; rel="monitor"'
    return answer


def _accepted(request: Request, job: jobs.Job, preference: Preference) -> Response:
    answer = job_documents.created(request, job)
    if preference.is_async:
        answer.headers["Preference-Applied"] = "respond-async"
    return answer
