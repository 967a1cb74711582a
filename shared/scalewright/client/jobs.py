"""The client's methods for jobs of every kind."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from scalewright.api import Job, JobList, Status
from scalewright.client.calling import Caller, JobLike, idempotent, path_of
from scalewright.client.packing import Packed
from scalewright.client.transport import plain
from scalewright.errors import ScalewrightError


class JobError(ScalewrightError):
    """A job that was waited for has failed, or was dismissed."""

    def __init__(self, job: Job) -> None:
        outcome = "was dismissed." if job.status == "dismissed" else f"failed: {job.message}"
        super().__init__(f"Job {job.id} {plain(outcome)}")
        self.job = job


class JobCaller(Caller):
    def job(self, job: JobLike) -> Job:
        return Job.model_validate_json(self._call("GET", path_of("jobs", job)).content)

    def jobs(self, *statuses: Status) -> Iterator[Job]:
        """Newest first."""
        for page in self._pages("/jobs", status=statuses):
            yield from JobList.model_validate(page).jobs

    def wait(
        self,
        job: JobLike,
        *,
        timeout: float = math.inf,
        progress: Callable[[Job], None] | None = None,
    ) -> Job:
        """The job once it has succeeded. Raises `JobError` or `TimeoutError` otherwise."""
        started = time.monotonic()
        while not (job := self.job(job)).is_finished:
            if progress:
                progress(job)
            if (waited := time.monotonic() - started) >= timeout:
                raise TimeoutError(f"Job {job.id} is still at {job.progress} %.")
            time.sleep(min(0.04 + waited / 100, 1))
        if job.status != "successful":
            raise JobError(job)
        return job

    def cancel(self, job: JobLike) -> Job:
        """Stop a job. Raises `StateError` if it has finished, and leaves its result."""
        answer = self._call("DELETE", path_of("jobs", job), params={"keep_finished": True})
        return Job.model_validate_json(answer.content)

    def delete_job(self, job: JobLike) -> Job:
        """Stop a job, or delete its result."""
        return Job.model_validate_json(self._call("DELETE", path_of("jobs", job)).content)

    def _upload(self, path: str, file: Packed, parameters: Mapping[str, Any]) -> Job:
        headers = idempotent(None) | ({"Content-Length": str(file.size)} if file.size else {})

        def upload() -> bytes:
            post = partial(self._transport.http.post, params=parameters, headers=headers)
            return self._transport.checked(post(path, content=file.blocks())).content

        return Job.model_validate_json(self._transport.retrying(upload))
