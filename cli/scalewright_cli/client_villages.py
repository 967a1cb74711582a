"""The work behind the commands that have a platform classify villages."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from scalewright.api import FEATURES_FILE, REPORT_FILES, Job, Role
from scalewright.client import Client
from scalewright.client.transport import plain
from scalewright.errors import InputError, NotFoundError
from scalewright_cli import client_reports, client_work
from scalewright_cli.progress import tell

_ROLES: dict[str, Role] = {"imagery": "imagery", "villages": "villages", "footprints": "buildings"}


def stored(client: Client, given: str, role: Role) -> str:
    """The id of the data set of that name. A file or a folder is imported first."""
    if not Path(given).exists():
        try:
            return str(client.dataset(given).id)
        except NotFoundError:
            raise InputError(f"{given} is neither a file nor a data set.") from None
    name = Path(given).resolve().stem
    # Imagery and its footprints often have one name, and are not editions of each other.
    with suppress(NotFoundError):
        name += f"-{role}" if client.dataset(name).role != role else ""
    with client_work.watching("Uploading") as progress:
        dataset = client.import_file(given, name=name, role=role, progress=progress)
    tell(f"Stored {given} as {plain(dataset.name)}, edition {dataset.edition}: {dataset.id}")
    return str(dataset.id)


def submit(
    client: Client,
    data: Mapping[str, str | None],
    labels: Path | None,
    label_column: str | None,
    **inputs: Any,
) -> Job:
    if labels and not labels.is_file():
        raise InputError(f"{labels} does not exist. Give the path of a file on this computer.")
    given = {name: it for name, it in data.items() if it}
    # The imagery comes last, so that a mistake in the rest is found before a long upload.
    labelled = "villages" if "villages" in given else "imagery"
    for name in sorted(given, key=lambda it: it == "imagery"):
        inputs[name] = stored(client, given[name], _ROLES[name])
        if name == labelled and (labels or label_column):
            client.import_village_labels(inputs[name], labels, column=label_column)
    if labelled not in given and (labels or label_column):
        villages = (client.wait(inputs["features"]).outputs or {}).get("villages")
        if not villages:
            raise InputError(f"Job {inputs['features']} has no features of villages.")
        client.import_village_labels(villages, labels, column=label_column)
    if inputs["name"] or inputs["model"] or inputs["features"]:
        return client.submit_report(**inputs)
    return client.submit_extraction(**inputs)


def see_through(
    client: Client, job: Job, out: Path | None, *, wait: bool, overwrite: bool, as_json: bool
) -> None:
    if wait or out:
        job = client_work.wait_for(client, job)
    files = client.export_files(job, out, overwrite=overwrite) if out else []
    client_reports.show_job(job, files, as_json=as_json)


def check_folder(folder: Path, *, overwrite: bool) -> None:
    from scalewright.files import check_destination

    check_destination([folder / it for it in (*REPORT_FILES, FEATURES_FILE)], overwrite=overwrite)


def footprints_in(given: str | None) -> Any:
    """Those of a file, or else the name of a data set."""
    if not (given and Path(given).exists()):
        return given
    from scalewright.files import read_buildings

    return read_buildings(given)
