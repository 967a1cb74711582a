"""Showing a job's explanations, and downloading them as the folder that `explain` writes."""

from pathlib import Path

from scalewright.api import Job
from scalewright.client import Client
from scalewright.client.transport import plain
from scalewright_cli import client_reports, client_work, reports
from scalewright_cli.explanation_folders import describe, write_folder


def see_through(
    client: Client, job: Job, out: Path | None, *, wait: bool, overwrite: bool, as_json: bool
) -> None:
    if not (wait or out):
        return client_reports.show_job(job, as_json=as_json)
    job = client_work.wait_for(client, job)
    inputs, outputs, found = job.inputs or {}, job.outputs or {}, client.explanations(job)
    facts = {
        "made_by": outputs["software_version"],
        "job": str(job.id),
        "model": outputs["model"],
        "parameters": {name: inputs[name] for name in ("scale", "operators")}
        | inputs["parameters"],
        "notes": list(map(plain, outputs["summary"]["notes"])),
    }
    return reports.show(
        write_folder(facts, found, out, overwrite=overwrite)
        if out
        else facts | {"buildings": [it.summary() for it in found], "files": []},
        lambda it: (plain(line) for text in describe(it) for line in text.split("\n")),
        as_json=as_json,
    )
