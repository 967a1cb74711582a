"""The work behind the `explain` command."""

import hashlib
import json
import re
import textwrap
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scalewright import __version__
from scalewright.attribution.explaining import Model, explanations
from scalewright.attribution.explanation import Explanation
from scalewright.attribution.parameters import ExplainParameters
from scalewright.errors import InputError
from scalewright.files.destination import check_destination, staging
from scalewright.generalisation.survey import survey_of
from scalewright.operators.model import OperatorModel
from scalewright.parameters import SHIPPED, GeneraliseParameters
from scalewright.resunet.model import ShapeModel
from scalewright.threads import thread_pool
from scalewright_cli.inputs import InputFiles
from scalewright_cli.progress import mention_compiling, showing_progress
from scalewright_cli.reports import Summary

FORMAT_VERSION = 1
SUMMARY = "summary.json"
_LONGEST_NAME = 48

Folders = Mapping[str, Mapping[str, bytes]]


def model_in(path: Path) -> Model | None:
    """Of either kind. Which shipped model is meant depends on the subject."""
    if str(path) == SHIPPED:
        return None
    reasons = []
    for kind in (ShapeModel, OperatorModel):
        try:
            return kind.load(path)
        except InputError as error:
            reasons.append(str(error))
    raise InputError(" ".join(dict.fromkeys(reasons)))


def explain(
    files: InputFiles,
    ids: Sequence[str],
    model: Model,
    parameters: ExplainParameters,
    asked: GeneraliseParameters,
    out: Path,
    *,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    check_destination([out / SUMMARY], overwrite=overwrite, inputs=files.paths())
    with showing_progress() as progress:
        progress.begin("Reading")
        inputs = files.read(asked.id_column)._asdict()

        if isinstance(model, ShapeModel):
            mention_compiling("scalewright.resunet.polygons")
        elif model.card.parameters.kind == "block":
            mention_compiling("scalewright.operators.block.describing")
        progress.begin("Explaining")
        started = time.perf_counter()
        with thread_pool(workers) as pool:
            survey = survey_of(inputs.pop("buildings"), asked, pool, **inputs)
        found = [_entry(it) for it in explanations(survey, ids, model, parameters, progress.reach)]
        summary = {
            "format_version": FORMAT_VERSION,
            "made_by": __version__,
            "parameters": asked.model_dump(mode="json") | parameters.model_dump(mode="json"),
            "buildings": [entry for entry, _ in found],
            "seconds": round(time.perf_counter() - started, 3),
            "notes": list(survey.notes),
        }
        folders = {entry["folder"]: contents for entry, contents in found}
        listing = {SUMMARY: json.dumps(summary, indent=2, ensure_ascii=False).encode()}
        _write({"": listing} | folders, out, files.paths(), overwrite)
    return summary | {"files": [str(out / it) for it in (*folders, SUMMARY)]}


def describe(summary: Summary) -> Iterator[str]:
    for building in summary["buildings"]:
        yield f"Building {building['building']}, explained on {building['device'].upper()}:"
        for text in building["text"]:
            yield textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ")


def folder_for(building: str) -> str:
    """A name that no other id gets, even on a disk that ignores case."""
    safe = re.sub(r"[^a-z0-9_-]", "_", building.lower())[:_LONGEST_NAME]
    digest = hashlib.sha256(building.encode()).hexdigest()[:10]
    return f"building-{safe}" if safe == building else f"building-{safe}.{digest}"


def _entry(explanation: Explanation) -> tuple[dict[str, Any], dict[str, bytes]]:
    summary, contents = explanation.summary(), explanation.files()
    return summary | {"folder": folder_for(summary["building"]), "files": list(contents)}, contents


def _write(folders: Folders, out: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    """Nothing moves into place until all is written, and the first folder's files move last."""
    paths = {folder: [out / folder / it for it in names] for folder, names in folders.items()}
    for some in paths.values():
        check_destination(some, overwrite=overwrite, inputs=inputs)
    with ExitStack() as stack:
        for folder, contents in folders.items():
            scratch = stack.enter_context(staging(paths[folder], overwrite=overwrite))
            for name, content in contents.items():
                (scratch / name).write_bytes(content)
