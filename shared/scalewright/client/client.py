"""The client's methods, one for each thing that a caller does."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote
from uuid import UUID, uuid4

from scalewright.api import Dataset, DatasetList, Job, JobList, Role, Status
from scalewright.client.credentials import find_credentials
from scalewright.client.packing import packed
from scalewright.client.transport import Transport, plain
from scalewright.errors import InputError, NotFoundError, ScalewrightError, StateError

if TYPE_CHECKING:
    import geopandas as gpd

    from scalewright import Barrier, Result, Specification

JobLike = Job | UUID | str
DatasetLike = Dataset | UUID | str  # a name means its latest edition

_PAGE = 1_000


class JobError(ScalewrightError):
    """A job that was waited for has failed, or was dismissed."""

    def __init__(self, job: Job) -> None:
        outcome = "was dismissed." if job.status == "dismissed" else f"failed: {job.message}"
        super().__init__(f"Job {job.id} {plain(outcome)}")
        self.job = job


class Client:
    """One project on one platform.

    The address and key are those given, or else SCALEWRIGHT_URL and SCALEWRIGHT_API_KEY, or else
    the local stack's. A request is repeated for up to `patience` seconds while the platform is
    busy or restarting, and never makes a second job.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, patience: float = 300
    ) -> None:
        self.url, key = find_credentials(url, key)
        self._transport = Transport(self.url, key, patience)
        self._call = self._transport.call

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.http.close()

    def import_file(
        self,
        path: str | Path,
        *,
        name: str | None = None,
        role: Role | None = None,
        layer: str | None = None,
        crs: str | None = None,
        id_column: str | None = None,
        tags: Sequence[str] = (),
        road_tags: Sequence[str] = (),
        roads: DatasetLike | None = None,
        roads_layer: str | None = None,
        progress: Callable[[Job], None] | None = None,
    ) -> Dataset:
        """Upload a file, and wait until it is stored. A name that is in use gets a new edition."""
        file = packed(Path(path), compress=not self._transport.is_local)
        headers = _idempotent(None) | ({"Content-Length": str(file.size)} if file.size else {})
        parameters = _given(
            filename=file.name,
            name=name,
            role=role,
            layer=layer,
            crs=crs,
            id_column=id_column,
            tags=list(tags),
            road_tags=list(road_tags),
            roads=roads and _id_of(roads),
            roads_layer=roads_layer,
        )

        def upload() -> bytes:
            post = partial(self._transport.http.post, params=parameters, headers=headers)
            return self._transport.checked(post("/datasets", content=file.blocks())).content

        job = Job.model_validate_json(self._transport.retrying(upload))
        return self.dataset((self.wait(job, progress=progress).outputs or {})["dataset"])

    def dataset(self, dataset: DatasetLike) -> Dataset:
        return Dataset.model_validate_json(self._call("GET", _path("datasets", dataset)).content)

    def datasets(self) -> Iterator[Dataset]:
        """Every edition, newest first."""
        for page in self._pages("/datasets"):
            yield from DatasetList.model_validate(page).datasets

    def delete_dataset(self, dataset: DatasetLike) -> None:
        """Delete one edition."""
        # By id, since a repeated request by name would delete the edition before it too.
        path = _path("datasets", self.dataset(dataset))
        with suppress(NotFoundError):
            self._call("DELETE", path)

    def submit(
        self,
        buildings: DatasetLike,
        *,
        scale: int | str | None = None,
        roads: DatasetLike | None = None,
        barriers: Iterable[tuple[DatasetLike, float]] | None = None,
        specification: "Specification | None" = None,
        operators: Iterable[str] | str | None = None,
        update: JobLike | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Start to generalise stored data sets. A barrier comes with its width in map millimetres.

        With `update`, only what has changed since that job is redone, and whatever is not given
        here is as it was there.
        """
        inputs = _given(
            buildings=_id_of(buildings),
            scale=scale,
            roads=roads and _id_of(roads),
            specification=specification and specification.model_dump(mode="json"),
            operators=_listed(operators),
        )
        if barriers is not None:
            inputs["barriers"] = [{"features": _id_of(it), "width_mm": mm} for it, mm in barriers]
        if update:
            inputs = self._inherited(self.job(update), inputs)
        answer = self._call(
            "POST", "/generalisation/generalise", json=inputs, headers=_idempotent(idempotency_key)
        )
        return Job.model_validate_json(answer.content)

    def job(self, job: JobLike) -> Job:
        return Job.model_validate_json(self._call("GET", _path("jobs", job)).content)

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
        answer = self._call("DELETE", _path("jobs", job), params={"keep_finished": True})
        return Job.model_validate_json(answer.content)

    def delete_job(self, job: JobLike) -> Job:
        """Stop a job, or delete its result."""
        return Job.model_validate_json(self._call("DELETE", _path("jobs", job)).content)

    def export(
        self,
        source: JobLike | DatasetLike,
        path: str | Path,
        *,
        changes: bool = False,
        overwrite: bool = False,
    ) -> list[Path]:
        """Download a job's map, an update's changes or a data set, whole or not at all.

        The extension names the format. Returns the files, of which a map may have four.
        """
        from scalewright.files.destination import staging
        from scalewright.files.formats import output_format
        from scalewright.files.results import result_paths

        path = Path(path)
        extension, source = output_format(path).suffixes[0], self._job_or_dataset(source)
        if isinstance(source, Dataset):
            if changes:
                raise InputError("Only an update has changes. Give its job, not a data set.")
            folder, names = _path("datasets", source), {path: f"data{extension}"}
        elif changes:
            folder, names = _path("jobs", source), {path: f"changes{extension}"}
        else:
            remote = (it.name for it in result_paths(f"map{extension}"))
            folder, names = (
                _path("jobs", source),
                dict(zip(result_paths(path), remote, strict=True)),
            )
        with staging(list(names), overwrite=overwrite) as scratch:
            for file, name in names.items():
                download = partial(self._download, f"{folder}/files/{name}", scratch / file.name)
                self._transport.retrying(download)
        return list(names)

    def generalise(
        self,
        buildings: "gpd.GeoDataFrame",
        *,
        scale: int | str,
        roads: "gpd.GeoDataFrame | None" = None,
        barriers: "Iterable[Barrier]" = (),
        specification: "Specification | None" = None,
        operators: Iterable[str] | str | None = None,
        id_column: str | None = None,
    ) -> "Result":
        """`scalewright.generalise`, on the platform. If that takes a job, it is deleted after."""
        from scalewright.client import inline
        from scalewright.files import read_result
        from scalewright.specification import Specification

        specification = specification or Specification.default()
        inputs = inline.data_inputs(buildings, roads, barriers, id_column) | _given(
            scale=scale,
            specification=specification.model_dump(mode="json"),
            operators=_listed(operators),
        )
        answer = self._call(
            "POST", "/generalisation/generalise", json=inputs, headers=_idempotent(None)
        )
        if answer.status_code == 200:
            return inline.result_of(answer.json(), specification)
        job = Job.model_validate_json(answer.content)
        try:
            with TemporaryDirectory() as scratch:
                return read_result(self.export(self.wait(job), Path(scratch, "map.parquet"))[0])
        finally:
            self.delete_job(job)

    def _pages(self, path: str, **filters: Any) -> Iterator[Any]:
        # Not by its links, which could lead the key to another address.
        for offset in range(0, 2**31, _PAGE):
            parameters = filters | {"limit": _PAGE, "offset": offset}
            yield (page := self._call("GET", path, params=parameters).json())
            if not any(link["rel"] == "next" for link in page["links"]):
                return

    def _inherited(self, previous: Job, given: Mapping[str, Any]) -> dict[str, Any]:
        if previous.process != "generalise" or previous.status != "successful":
            raise StateError(f"Job {previous.id} has no map to update.")
        earlier = dict(previous.inputs or {})
        # Roads that came with the earlier buildings give way to any that come with the new.
        if earlier["roads"] == "own":
            del earlier["roads"]
            own = self.dataset((previous.outputs or {})["dataset"]).roads
            if own and not self.dataset(given["buildings"]).roads:
                earlier["roads"] = str(own)
        inputs: dict[str, Any] = earlier | dict(given) | {"previous": str(previous.id)}
        lines = [inputs.get("roads"), *(barrier["features"] for barrier in inputs["barriers"])]
        if any(isinstance(features, dict) for features in lines):
            raise InputError(
                f"Job {previous.id} was sent its roads or barriers in the request. Import them, "
                "and name those data sets."
            )
        return inputs

    def _job_or_dataset(self, source: JobLike | DatasetLike) -> Job | Dataset:
        if isinstance(source, Dataset):
            return source
        with suppress(NotFoundError):
            job = self.job(source)
            is_import = job.process == "import" and job.outputs
            return self.dataset((job.outputs or {})["dataset"]) if is_import else job
        with suppress(NotFoundError):
            return self.dataset(_id_of(source))
        raise NotFoundError(f"There is no job or data set {_id_of(source)}.")

    def _download(self, path: str, target: Path) -> None:
        with self._transport.http.stream("GET", path) as answer, target.open("wb") as file:
            file.writelines(self._transport.checked(answer).iter_bytes())


def _id_of(thing: JobLike | DatasetLike) -> str:
    return str(thing.id if isinstance(thing, Job | Dataset) else thing)


def _path(kind: str, thing: JobLike | DatasetLike) -> str:
    return f"/{kind}/{quote(_id_of(thing), safe='').replace('.', '%2E')}"


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _listed(operators: Iterable[str] | str | None) -> list[str] | str | None:
    return operators if operators is None or isinstance(operators, str) else list(operators)


def _idempotent(key: str | None) -> dict[str, str]:
    if key is not None and not (key.strip() and key.isascii() and key.isprintable()):
        raise InputError("An idempotency key is up to 200 printable ASCII characters.")
    return {"Idempotency-Key": (key or uuid4().hex).strip()}
