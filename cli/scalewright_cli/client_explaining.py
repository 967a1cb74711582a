"""Showing a job's explanations, and downloading them as the folder that `explain` writes."""

import json
from pathlib import Path

from scalewright.api import Job
from scalewright.client import Client
from scalewright.client.transport import plain
from scalewright.files.destination import check_destination
from scalewright_cli import client_reports, client_work, reports
from scalewright_cli.explaining import FORMAT_VERSION, SUMMARY, _entry, _write, describe


def check_folder(out: Path, *, overwrite: bool) -> None:
    check_destination([out / SUMMARY], overwrite=overwrite)


def see_through(
    client: Client, job: Job, out: Path | None, *, wait: bool, overwrite: bool, as_json: bool
) -> None:
    if not (wait or out):
        return client_reports.show_job(job, as_json=as_json)
    job = client_work.wait_for(client, job)
    inputs, outputs, found = job.inputs or {}, job.outputs or {}, client.explanations(job)
    entries = [_entry(it) if out else (it.summary(), {}) for it in found]
    summary = {
        "format_version": FORMAT_VERSION,
        "made_by": outputs["software_version"],
        "job": str(job.id),
        "model": outputs["model"],
        "parameters": {name: inputs[name] for name in ("scale", "operators")}
        | inputs["parameters"],
        "buildings": [entry for entry, _ in entries],
        "notes": list(map(plain, outputs["summary"]["notes"])),
    }
    files = []
    if out:
        folders = {entry["folder"]: contents for entry, contents in entries}
        listing = {SUMMARY: json.dumps(summary, indent=2, ensure_ascii=False).encode()}
        _write({"": listing} | folders, out, (), overwrite)
        files = [str(out / it) for it in (*folders, SUMMARY)]
    return reports.show(
        summary | {"files": files},
        lambda it: (plain(line) for text in describe(it) for line in text.split("\n")),
        as_json=as_json,
    )
