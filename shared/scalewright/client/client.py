"""The client's methods, one for each thing that a caller does."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from scalewright.api import (
    EVIDENCE_TABLE,
    IMAGE_SUFFIXES,
    PREDICTION_TABLE,
    Dataset,
    DatasetList,
    Job,
    ModelUsed,
    Role,
)
from scalewright.client.attribution import AttributionCaller
from scalewright.client.calling import (
    Barriers,
    DatasetLike,
    JobLike,
    ModelLike,
    given,
    id_of,
    idempotent,
    listed,
    map_inputs,
    path_of,
)
from scalewright.client.models import ModelCaller
from scalewright.client.operators import PREDICT, OperatorCaller
from scalewright.client.packing import packed, packed_images
from scalewright.client.villages import VillageCaller
from scalewright.errors import InputError, NotFoundError, StateError

if TYPE_CHECKING:
    import geopandas as gpd

    from scalewright import Barrier, Result, Specification


_GENERALISE = "/generalisation/generalise"
_SUBJECTS = {"predict": PREDICTION_TABLE, "explain": EVIDENCE_TABLE}


class Client(OperatorCaller, ModelCaller, AttributionCaller, VillageCaller):
    """One project on one platform.

    The address and key are those given, or else SCALEWRIGHT_URL and SCALEWRIGHT_API_KEY, or else
    the local stack's. A request is repeated for up to `patience` seconds while the platform is
    busy or restarting, and never makes a second job.
    """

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
        """Upload a file, and wait until it is stored. A name that is in use gets a new edition.

        A folder of GeoTIFFs or of chips is one data set of imagery.
        """
        if Path(path).is_dir() and Path(path).suffix.lower() != ".gdb":
            file, role = packed_images(Path(path)), role or "imagery"
        else:
            file = packed(Path(path), compress=not self._transport.is_local)
            role = role or ("imagery" if Path(path).suffix.lower() in IMAGE_SUFFIXES else None)
        parameters = given(
            filename=file.name,
            name=name,
            role=role,
            layer=layer,
            crs=crs,
            id_column=id_column,
            tags=list(tags),
            road_tags=list(road_tags),
            roads=roads and id_of(roads),
            roads_layer=roads_layer,
        )
        job = self._upload("/datasets", file, parameters)
        return self.dataset((self.wait(job, progress=progress).outputs or {})["dataset"])

    def dataset(self, dataset: DatasetLike) -> Dataset:
        return Dataset.model_validate_json(self._call("GET", path_of("datasets", dataset)).content)

    def datasets(self) -> Iterator[Dataset]:
        """Every edition, newest first."""
        for page in self._pages("/datasets"):
            yield from DatasetList.model_validate(page).datasets

    def delete_dataset(self, dataset: DatasetLike) -> None:
        """Delete one edition."""
        # By id, since a repeated request by name would delete the edition before it too.
        path = path_of("datasets", self.dataset(dataset))
        with suppress(NotFoundError):
            self._call("DELETE", path)

    def submit(
        self,
        buildings: DatasetLike,
        *,
        scale: int | str | None = None,
        roads: DatasetLike | None = None,
        barriers: Barriers | None = None,
        specification: "Specification | None" = None,
        operators: Iterable[str] | str | None = None,
        operator_model: ModelLike | None = None,
        shapes: str | None = None,
        shape_model: ModelLike | None = None,
        update: JobLike | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Start to generalise stored data sets. A barrier comes with its width in map millimetres.

        With `update`, only what has changed since that job is redone, and whatever is not given
        here is as it was there.
        """
        inputs = map_inputs(scale, roads, barriers, specification) | given(
            buildings=id_of(buildings),
            operators=listed(operators),
            operator_model=operator_model and id_of(operator_model),
            shapes=shapes,
            shape_model=shape_model and id_of(shape_model),
        )
        if update:
            inputs = self._inherited(self.job(update), inputs)
        return self._start(_GENERALISE, inputs, idempotency_key)

    def export(
        self,
        source: JobLike | DatasetLike,
        path: str | Path,
        *,
        changes: bool = False,
        overwrite: bool = False,
    ) -> list[Path]:
        """Download what a job made, an update's changes or a data set, whole or not at all.

        The extension names the format. Returns the files, of which a map may have four.
        """
        path, source = Path(path), self._job_or_dataset(source)
        if isinstance(source, Dataset):
            if changes:
                raise InputError("Only an update has changes. Give its job, not a data set.")
            return self._fetch(
                path_of("datasets", source), _names(path, "data"), overwrite=overwrite
            )
        made = {} if changes else source.outputs or {}
        if source.process == "label" and made:
            return [self.export_labels(made["labels"], path, overwrite=overwrite)]
        if "files" in made:
            return self._fetch(path_of("jobs", source), _one_of(made, path), overwrite=overwrite)
        if source.process in ("train", "fit", "import-model") and made:
            return [self.export_model(made["model"]["id"], path, overwrite=overwrite)]
        subject = _SUBJECTS.get(source.process, "map")
        names = _names(path, "changes" if changes else subject)
        return self._fetch(path_of("jobs", source), names, overwrite=overwrite)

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
        operator_model: ModelLike | None = None,
        shapes: str | None = None,
        shape_model: ModelLike | None = None,
    ) -> "Result":
        """`scalewright.generalise`, on the platform. If that takes a job, it is deleted after."""
        from scalewright.client import inline
        from scalewright.files import read_result
        from scalewright.specification import Specification

        specification = specification or Specification.default()
        inputs = inline.data_inputs(buildings, roads, barriers, id_column) | given(
            scale=scale,
            specification=specification.model_dump(mode="json"),
            operators=listed(operators),
            operator_model=operator_model and id_of(operator_model),
            shapes=shapes,
            shape_model=shape_model and id_of(shape_model),
        )
        answer = self._call("POST", _GENERALISE, json=inputs, headers=idempotent(None))
        if answer.status_code == 200:
            return inline.result_of(answer.json(), specification)
        with self._passing(Job.model_validate_json(answer.content)) as (_, file):
            return read_result(file)

    def predict(
        self,
        buildings: "gpd.GeoDataFrame",
        *,
        scale: int | str,
        roads: "gpd.GeoDataFrame | None" = None,
        barriers: "Iterable[Barrier]" = (),
        specification: "Specification | None" = None,
        model: ModelLike | None = None,
        id_column: str | None = None,
    ) -> "gpd.GeoDataFrame":
        """`scalewright.operators.predict`, on the platform. Its `attrs` also name the `model`."""
        from scalewright.client import inline
        from scalewright.files import read_buildings
        from scalewright.geojson import frame_from

        inputs = inline.data_inputs(buildings, roads, barriers, id_column) | given(
            model=model and id_of(model), **map_inputs(scale, None, None, specification)
        )
        answer = self._call("POST", PREDICT, json=inputs, headers=idempotent(None))
        if answer.status_code == 200:
            outputs = answer.json()
            table = frame_from(outputs[PREDICTION_TABLE], PREDICTION_TABLE)
        else:
            with self._passing(Job.model_validate_json(answer.content)) as (outputs, file):
                table = read_buildings(file)
        notes = outputs["summary"]["notes"]
        table.attrs = {"device": outputs["device"], "notes": notes, "model": outputs["model"]}
        return table

    @contextmanager
    def _passing(self, job: Job) -> Iterator[tuple[dict[str, Any], Path]]:
        """The outputs and the file of a job that the caller does not know of, and so is deleted."""
        try:
            with TemporaryDirectory() as scratch:
                job = self.wait(job)
                yield job.outputs or {}, self.export(job, Path(scratch, "result.parquet"))[0]
        finally:
            self.delete_job(job)

    def _inherited(self, previous: Job, asked: Mapping[str, Any]) -> dict[str, Any]:
        if previous.process != "generalise" or previous.status != "successful":
            raise StateError(f"Job {previous.id} has no map to update.")
        earlier = dict(previous.inputs or {})
        # Roads that came with the earlier buildings give way to any that come with the new.
        if earlier["roads"] == "own":
            del earlier["roads"]
            own = self.dataset((previous.outputs or {})["dataset"]).roads
            if own and not self.dataset(asked["buildings"]).roads:
                earlier["roads"] = str(own)
        for name in ("operator_model", "shape_model"):
            if model := earlier.pop(name, None):
                earlier[name] = ModelUsed(**model).reference
        if asked.get("shapes", "").lower() == "engine":
            earlier.pop("shape_model", None)
        inputs: dict[str, Any] = earlier | dict(asked) | {"previous": str(previous.id)}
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
            is_import = job.process in ("import", "detect") and job.outputs
            return self.dataset((job.outputs or {})["dataset"]) if is_import else job
        with suppress(NotFoundError):
            return self.dataset(id_of(source))
        raise NotFoundError(f"There is no job or data set {id_of(source)}.")


def _one_of(outputs: Mapping[str, Any], path: Path) -> dict[Path, str]:
    """Of the files that a job has written, the one with that extension."""
    for name in outputs["files"]:
        if Path(name).suffix == path.suffix.lower():
            return {path: name}
    raise InputError(f"The job has no such file as {path}. It has: {', '.join(outputs['files'])}.")


def _names(path: Path, subject: str) -> dict[Path, str]:
    """For each file to write, its name on the platform."""
    from scalewright.files.formats import output_format
    from scalewright.files.results import result_paths

    name = subject + output_format(path).suffixes[0]
    if subject != "map":
        return {path: name}
    return dict(zip(result_paths(path), (it.name for it in result_paths(name)), strict=True))
