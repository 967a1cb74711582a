"""Jobs, data sets, labels and models in words, or as JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import typer

from scalewright.api import (
    ClassifiedVillage,
    Dataset,
    Document,
    Job,
    LabelSet,
    ModelUsed,
    ModelVersion,
)
from scalewright.client.transport import plain
from scalewright_cli import reports
from scalewright_cli.reports import Summary


def show_dataset(dataset: Dataset, verb: str = "", *, as_json: bool) -> None:
    _tell_notes(dataset.notes)
    if as_json:
        return _print_json(_members_of(dataset))
    things = {"barrier": "lines", "imagery": "images"}.get(dataset.role, dataset.role)
    content = f"{dataset.count:,} {things}{', with roads' if dataset.roads else ''}"
    name = f"{plain(dataset.name)}, edition {dataset.edition}"
    return typer.echo(f"{verb}{name}: {content}. Its id is {dataset.id}.")


def show_job(job: Job, files: Sequence[Path] = (), *, as_json: bool) -> None:
    summary = (job.outputs or {}).get("summary")
    _tell_notes(summary.get("notes", ()) if summary else ())
    if as_json:
        return _print_json(_members_of(job) | {"files": list(map(str, files))})
    lines = [f"Job {job.id}: {_state_of(job)}"]
    if job.outputs and summary and job.finished:
        timed = summary | {"seconds": (job.finished - job.created).total_seconds()}
        lines += _DESCRIBERS.get(job.process, _describe_counts)(timed)
        if model := job.outputs.get("model"):
            device = f", on {job.outputs['device'].upper()}" if "device" in job.outputs else ""
            lines.append(_line("Model", ModelUsed(**model).reference + device))
        if model := job.outputs.get("shape_model"):
            lines.append(_line("Shapes", ModelUsed(**model).reference))
    return _print_lines([*lines, *(f"Wrote {file}" for file in files)])


def show_label_set(
    label_set: LabelSet, verb: str = "", files: Sequence[Path] = (), *, as_json: bool
) -> None:
    if as_json:
        return _print_json(_members_of(label_set) | {"files": list(map(str, files))})
    content = f"{label_set.count:,} buildings at 1:{label_set.scale:,}"
    line = f"{verb}{label_set.name}: {content}, {label_set.corrected:,} corrected."
    return _print_lines([line, *(f"Wrote {file}" for file in files)])


def show_model(
    model: ModelVersion, verb: str = "", files: Sequence[Path] = (), *, as_json: bool
) -> None:
    if as_json:
        return _print_json(_members_of(model) | {"files": list(map(str, files))})
    first, *rest = _describe_model(model)
    lines = [f"{verb}{model.reference}: {first}", *rest]
    return _print_lines([*lines, *(f"Wrote {file}" for file in files)])


def show_village(village: ClassifiedVillage, *, as_json: bool) -> None:
    _tell_notes(village.notes)
    if as_json:
        return _print_json(_members_of(village))
    ranked = sorted(village.probabilities.items(), key=lambda it: -it[1])
    lines = [f"{village.village_id}: {village.why or village.status}"]
    return _print_lines([*lines, *(_line(style, f"{share:.0%}") for style, share in ranked)])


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


def list_label_sets(found: Sequence[LabelSet], *, as_json: bool) -> None:
    if as_json:
        return _print_json(list(map(_members_of, found)))
    rows = [(it.name, f"1:{it.scale:,}", f"{it.count:,}", f"{it.corrected:,}") for it in found]
    return _print_table([("NAME", "SCALE", "BUILDINGS", "CORRECTED"), *rows])


def list_models(found: Sequence[ModelVersion], *, as_json: bool) -> None:
    if as_json:
        return _print_json(list(map(_members_of, found)))
    rows = [(it.reference, _kind_of(it), f"{it.created_at.astimezone():%F %R}") for it in found]
    return _print_table([("MODEL", "KIND", "CREATED"), *rows])


def _describe_map(summary: Summary) -> Iterator[str]:
    yield from reports.describe_map(summary)
    blocks = summary["blocks"]
    if changes := summary.get("changes"):
        redone = f"{blocks['redone']:,} of {blocks['total']:,} blocks redone"
        yield _line("Changes", f"{_counts(changes)}; {redone}")
    if blocks["failed"]:
        yield _line("Failed", f"{blocks['failed']:,} of {blocks['total']:,} blocks")


def _describe_counts(summary: Summary) -> Iterator[str]:
    subject = f"{summary['sources']:,} buildings at 1:{summary['scale']:,}"
    yield f"{subject}, in {summary['seconds']:.1f} s."
    for heading in ("operators", "relations", "origins"):
        if heading in summary:
            yield _line(heading.capitalize(), _counts(summary[heading]))


def _describe_training(card: Summary) -> Iterator[str]:
    yield _line(
        "Trained",
        f"on {card['trained_on'].upper()}, in {card['cpu_seconds']:.0f} s of processor time",
    )
    if (known := card.get("validation_mcc")) is not None:
        scores = (f"{name} {it:.2f}" for name, it in known.items() if it is not None)
        yield _line("MCC", f"{', '.join(scores) or 'none'}, on the blocks that were held back")


def _describe_model(model: ModelVersion) -> Iterator[str]:
    card = model.card
    if model.kind == "detector":
        yield f"a detector of buildings, for pixels of {card['pixel_m']:g} m."
    elif model.kind == "styles":
        yield f"a model of the styles {', '.join(card['styles'])}."
        yield from _describe_fitting(card)
    else:
        scale = card.get("scale")  # a shape model has only one
        taught = (f"{it['name']} at 1:{it.get('scale', scale):,}" for it in card["taught"])
        yield f"a {_kind_of(model)} model, which has learnt from {', '.join(taught)}."
        yield from _describe_training(card)


def _describe_fitting(card: Summary) -> Iterator[str]:
    names = (card["names"].get(str(it), f"M{it}") for it in card["channels"])
    yield _line("Channels", ", ".join(names))
    if card["accuracy"] is not None:
        yield _line("Accuracy", f"{card['accuracy']:.0%}, cross-validated")


def _describe_villages(summary: Summary) -> Iterator[str]:
    things = "villages" if "villages" in summary else "buildings"
    yield f"{summary[things]:,} {things}, in {summary['seconds']:.1f} s."
    for heading in ("statuses", "styles"):
        if heading in summary:
            yield _line(heading.capitalize(), _counts(summary[heading]))
    if summary.get("label_next"):
        yield _line("Label next", ", ".join(summary["label_next"]))


_DESCRIBERS = {
    "generalise": _describe_map,
    "train": _describe_training,
    "fit": _describe_fitting,
    **dict.fromkeys(("detect", "extract", "report"), _describe_villages),
}


def _kind_of(model: ModelVersion) -> str:
    if model.kind == "operators":
        return model.card["parameters"]["kind"]
    return "shape" if model.kind == "resunet" else model.kind


def _line(heading: str, text: str) -> str:
    return f"  {heading:<11} {text}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _state_of(job: Job) -> str:
    if job.status in ("successful", "dismissed"):
        return job.status
    return f"{job.status}{f', {job.progress} %' if job.status == 'running' else ''}: {job.message}"


def _members_of(document: Document) -> dict[str, Any]:
    return document.model_dump(mode="json", by_alias=True, exclude_none=True)


def _tell_notes(notes: Sequence[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {plain(note)}", err=True)


def _print_lines(lines: Sequence[str]) -> None:
    typer.echo("\n".join(map(plain, lines)))


def _print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def _print_table(rows: Sequence[Sequence[object]]) -> None:
    reports.print_table([list(map(plain, row)) for row in rows])
