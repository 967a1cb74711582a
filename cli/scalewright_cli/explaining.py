"""The work behind the `explain` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scalewright import __version__
from scalewright.attribution.explaining import Model, explanations
from scalewright.attribution.parameters import ExplainParameters
from scalewright.errors import InputError
from scalewright.generalisation.survey import survey_of
from scalewright.operators.model import OperatorModel
from scalewright.parameters import SHIPPED, GeneraliseParameters
from scalewright.resunet.model import ShapeModel
from scalewright.threads import thread_pool
from scalewright_cli.explanation_folders import check_folder, write_folder
from scalewright_cli.inputs import InputFiles
from scalewright_cli.progress import mention_compiling, showing_progress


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
    check_folder(out, files.paths(), overwrite=overwrite)
    with showing_progress() as progress:
        progress.begin("Reading")
        inputs = files.read(asked.id_column)._asdict()

        if isinstance(model, ShapeModel):
            mention_compiling("scalewright.resunet.polygons")
        elif model.card.parameters.kind == "block":
            mention_compiling("scalewright.operators.block.describing")
        progress.begin("Explaining")
        with thread_pool(workers) as pool:
            survey = survey_of(inputs.pop("buildings"), asked, pool, **inputs)
        facts = {
            "made_by": __version__,
            "parameters": asked.model_dump(mode="json") | parameters.model_dump(mode="json"),
            "notes": list(survey.notes),
        }
        found = explanations(survey, ids, model, parameters, progress.reach)
        return write_folder(facts, found, out, files.paths(), overwrite=overwrite)
