"""Jobs and data sets in words, or as JSON."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from scalewright.api import Dataset, Document, Job
from scalewright.client.transport import plain
from scalewright_cli import reports


def show_dataset(dataset: Dataset, verb: str = "", *, as_json: bool) -> None:
    _tell_notes(dataset.notes)
    if as_json:
        return _print_json(_members_of(dataset))
    things = "lines" if dataset.role == "barrier" else dataset.role
    content = f"{dataset.count:,} {things}{', with roads' if dataset.roads else ''}"
    name = f"{plain(dataset.name)}, edition {dataset.edition}"
    return typer.echo(f"{verb}{name}: {content}. Its id is {dataset.id}.")


def show_job(job: Job, files: Sequence[Path] = (), *, as_json: bool) -> None:
    summary = (job.outputs or {}).get("summary")
    _tell_notes(summary["notes"] if summary else ())
    if as_json:
        return _print_json(_members_of(job) | {"files": list(map(str, files))})
    lines = [f"Job {job.id}: {_state_of(job)}"]
    if summary and job.finished:
        seconds = (job.finished - job.created).total_seconds()
        lines += reports.describe_map(summary | {"seconds": seconds})
        blocks = summary["blocks"]
        if changes := summary.get("changes"):
            counts = ", ".join(f"{name} {count:,}" for name, count in changes.items())
            redone = f"{blocks['redone']:,} of {blocks['total']:,} blocks redone"
            lines.append(f"  {'Changes':<11} {counts}; {redone}")
        if blocks["failed"]:
            lines.append(f"  {'Failed':<11} {blocks['failed']:,} of {blocks['total']:,} blocks")
    lines += (f"Wrote {file}" for file in files)
    return typer.echo("\n".join(map(plain, lines)))


def list_jobs(jobs: Sequence[Job], *, as_json: bool) -> None:
    if as_json:
        return _print_json(list(map(_members_of, jobs)))
    rows = [(it.id, it.process, f"{it.created.astimezone():%F %R}", _state_of(it)) for it in jobs]
    return _print_table([("ID", "PROCESS", "CREATED", "STATUS"), *rows])


def list_datasets(datasets: Sequence[Dataset], *, as_json: bool) -> None:
    if as_json:
        return _print_json(list(map(_members_of, datasets)))
    rows = [(it.id, it.name, it.edition, it.role, f"{it.count:,}") for it in datasets]
    return _print_table([("ID", "NAME", "EDITION", "ROLE", "FEATURES"), *rows])


def _state_of(job: Job) -> str:
    if job.status in ("successful", "dismissed"):
        return job.status
    return f"{job.status}{f', {job.progress} %' if job.status == 'running' else ''}: {job.message}"


def _members_of(document: Document) -> dict[str, Any]:
    return document.model_dump(mode="json", by_alias=True, exclude_none=True)


def _tell_notes(notes: Sequence[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {plain(note)}", err=True)


def _print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def _print_table(rows: Sequence[Sequence[object]]) -> None:
    reports.print_table([list(map(plain, row)) for row in rows])
