"""The work behind the commands that call a platform."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.markup import escape

from scalewright.api import Dataset, Job
from scalewright.client import Client, JobError
from scalewright.client.transport import plain
from scalewright.errors import InputError, NotFoundError, ScalewrightError
from scalewright_cli import client_reports
from scalewright_cli.progress import Bar, showing_progress, tell

if TYPE_CHECKING:
    from scalewright.specification import Specification


def import_file(
    file: Path,
    *,
    name: str | None,
    roads: str | None,
    roads_layer: str | None,
    crs: str | None,
    spec: Path | None,
    **options: Any,
) -> Dataset:
    rules = specification_in(spec)
    tags, road_tags = (rules.building_columns(), rules.road_columns()) if rules else ([], [])
    options |= {"tags": road_tags if options["role"] == "roads" else tags, "road_tags": road_tags}
    if not file.exists():
        raise InputError(f"{file} does not exist. Give the path of a file on this computer.")
    with Client() as client, watching("Uploading") as progress:
        common: dict[str, Any] = {"crs": crs, "progress": progress}
        if not roads or not Path(roads).exists():
            found = roads and _roads_named(client, roads)
            return client.import_file(
                file, name=name, roads=found, roads_layer=roads_layer, **common, **options
            )
        # Named after the buildings, since the two files, or many towns' roads, may share a name.
        roads_name = f"{name or file.name.partition('.')[0]}-roads"
        stored = client.import_file(
            roads, name=roads_name, role="roads", layer=roads_layer, tags=road_tags, **common
        )
        try:
            return client.import_file(file, name=name, roads=stored, **common, **options)
        except InputError, JobError:
            with suppress(ScalewrightError):
                client.delete_dataset(stored)
            raise


def see_through(
    client: Client, job: Job, out: Path | None, *, wait: bool, overwrite: bool, as_json: bool
) -> None:
    """Wait for a new job and download what it makes, as far as that is asked, and show it."""
    if wait or out:
        job = wait_for(client, job)
    files = client.export(job, out, overwrite=overwrite) if out else []
    client_reports.show_job(job, files, as_json=as_json)


def map_options(roads: str | None, barriers: list[str] | None, spec: Path | None) -> dict[str, Any]:
    lines = list(map(barrier_of, barriers)) if barriers else None
    return {"roads": roads, "barriers": lines, "specification": specification_in(spec)}


def wait_for(client: Client, job: Job) -> Job:
    tell(f"Waiting for job {job.id}. It goes on if you stop waiting.")
    with watching("Waiting") as progress:
        return client.wait(job, progress=progress)


def specification_in(path: Path | None) -> Specification | None:
    if path is None:
        return None
    from scalewright.specification import Specification

    return Specification.load(path)


def barrier_of(text: str) -> tuple[str, float]:
    dataset, _, width = text.rpartition("=")
    with suppress(ValueError):
        if dataset and math.isfinite(width_mm := float(width.lower().removesuffix("mm"))):
            return dataset, width_mm
    raise InputError(f"--barrier {text} is not DATASET=WIDTH_MM. Write it like rail=0.6.")


def check_map_destination(path: Path, *, overwrite: bool) -> None:
    from scalewright.files import check_destination, result_paths

    check_destination(result_paths(path), overwrite=overwrite)


def check_table_destination(path: Path, *, overwrite: bool) -> None:
    from scalewright.files import check_destination
    from scalewright.files.formats import output_format

    output_format(path)
    check_destination([path], overwrite=overwrite)


def _roads_named(client: Client, name: str) -> Dataset:
    try:
        return client.dataset(name)
    except NotFoundError:
        raise InputError(f"--roads {name} is neither a file nor a data set.") from None


@contextmanager
def watching(stage: str) -> Iterator[Callable[[Job], None]]:
    with showing_progress() as progress:
        progress.begin(stage)

        def show(job: Job) -> None:
            nonlocal stage
            if not isinstance(progress, Bar):
                return progress.begin(f"{plain(job.message)}: {job.progress} %")
            if stage != job.message:
                stage = job.message
                progress.begin(escape(plain(stage)))
            return progress.advance(job.progress, 100)

        yield show
