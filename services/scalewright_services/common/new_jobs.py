"""Making a job, and leaving none of its uploads behind if it is not made."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated
from uuid import uuid4

from fastapi import Header, Request
from starlette.concurrency import run_in_threadpool

from scalewright_db import storage
from scalewright_db.jobs import Job
from scalewright_services.common.access import require_writing
from scalewright_workers import submitting
from scalewright_workers.inputs import Inputs

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,200}$",
        description="Sending the same request and key again gives the first job, not a second.",
    ),
]


class NewJob:
    def __init__(self, request: Request, idempotency_key: str | None) -> None:
        self.id = uuid4()
        self.upload_count = 0
        self.is_made = False
        self._state = request.state
        self._idempotency_key = idempotency_key

    def next_upload_key(self) -> str:
        self.upload_count += 1
        return f"{storage.uploads_of(self.id)}/{self.upload_count - 1}"

    async def submit(self, inputs: Inputs, digest: str) -> Job:
        """`digest` tells a resent request from another that has the same idempotency key."""
        job = await run_in_threadpool(
            submitting.submit,
            self._state.caller.project_id,
            inputs,
            job_id=self.id,
            idempotency_key=self._idempotency_key,
            request_digest=digest,
            request_id=self._state.request_id,
        )
        self.is_made, self._state.job_id = job.id == self.id, job.id
        return job


@asynccontextmanager
async def new_job(request: Request, idempotency_key: str | None) -> AsyncIterator[NewJob]:
    require_writing(request.state.caller, "start a job")
    draft = NewJob(request, idempotency_key)
    try:
        yield draft
    finally:
        if draft.upload_count and not draft.is_made:
            await run_in_threadpool(storage.remove, storage.uploads_of(draft.id))
