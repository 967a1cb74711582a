"""From buildings and a model to an explanation of each that is asked about."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import geopandas as gpd
import pandas as pd

from scalewright.attribution.explanation import Explanation, Progress, part_of
from scalewright.attribution.parameters import MOST_BUILDINGS, ExplainParameters
from scalewright.barriers import Barrier
from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.identity import as_text
from scalewright.operators.model import OperatorModel
from scalewright.parameters import GeneraliseParameters
from scalewright.resunet.model import ShapeModel
from scalewright.specification import Specification
from scalewright.threads import thread_pool

Model = ShapeModel | OperatorModel

_PACKAGES = {"shape": "shapes", "operators": "decisions"}


def explain(
    buildings: gpd.GeoDataFrame,
    ids: Sequence[object],
    *,
    model: Model | None = None,
    scale: int | str | None = None,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    operators: Iterable[str] | str | None = None,
    id_column: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Explanation]:
    """Explain the prediction that `generalise` or `predict` makes with the same arguments.

    Args:
        ids: Those of the buildings to explain.
        model: By default the shipped one of the kind that `about` names.
        scale: By default a shape model's own.
        options: `about`, `region`, `pixel`, `layers` and `decisions`; see `ExplainParameters`.
    """
    model, parameters, asked = settled(model, options, scale, operators, id_column)
    with thread_pool(1) as pool:
        survey = survey_of(
            buildings, asked, pool, roads=roads, barriers=barriers, specification=specification
        )
    return list(explanations(survey, ids, model, parameters, progress or (lambda _: None)))


def settled(
    model: Model | None,
    options: Mapping[str, Any],
    scale: int | str | None,
    operators: Iterable[str] | str | None,
    id_column: str | None,
) -> tuple[Model, ExplainParameters, GeneraliseParameters]:
    """The model and the parameters, each with the defaults that the other implies."""
    about = "operators" if isinstance(model, OperatorModel) else "shape"
    parameters = ExplainParameters.parse(**{"about": about, **options})
    model = model or (ShapeModel if parameters.about == "shape" else OperatorModel).load()
    _require_fit(model, parameters)
    if scale is None and isinstance(model, ShapeModel):
        scale = model.card.scale
    if scale is None:
        raise InputError("Operators depend on the map's scale. Give it with --scale.")
    asked = GeneraliseParameters.parse(scale=scale, operators=operators, id_column=id_column)
    if isinstance(model, ShapeModel):
        model.card.require_scale(asked.scale)
    return model, parameters, asked


def explanations(
    survey: Survey,
    ids: Sequence[object],
    model: Model,
    parameters: ExplainParameters,
    progress: Progress,
) -> Iterator[Explanation]:
    """The survey may be of a whole map, or of the whole parcels that hold those buildings."""
    _require_fit(model, parameters)
    rows = _rows_of(survey, ids)
    package = f"scalewright.attribution.{_PACKAGES[parameters.about]}"
    explainer = needing_models(f"{package}.explainer").Explainer(survey, model, parameters)
    for done, row in enumerate(rows):
        yield explainer(row, part_of(progress, done, len(rows)))


def _require_fit(model: Model, parameters: ExplainParameters) -> None:
    if isinstance(model, ShapeModel) != (parameters.about == "shape"):
        raise InputError(
            f"That is not a model of a building's {parameters.about}. Name another, or leave "
            "--about out."
        )


def _rows_of(survey: Survey, ids: Sequence[object]) -> list[int]:
    """An id may be given as text, whatever the type of its column."""
    names = list(dict.fromkeys(map(str, [ids] if isinstance(ids, str | int) else ids)))
    if not 0 < len(names) <= MOST_BUILDINGS:
        raise InputError(f"Name from 1 to {MOST_BUILDINGS} buildings to explain, not {len(names)}.")
    known = as_text(survey.ids)
    rows = pd.Index(known).get_indexer(names).tolist()
    for name, row in zip(names, rows, strict=True):
        if row < 0:
            raise InputError(
                f"No building has the id {name!r}. Ids are those of the source, as in the "
                f"`source_id` of a result's lineage. Here they begin: {known[:3].tolist()}."
            )
        if reason := survey.left_out.get(row):
            raise InputError(f"No model sees the building {name!r}. It is left out as {reason}.")
    return rows
