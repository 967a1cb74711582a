"""From buildings and roads to each building's operators."""

from collections.abc import Iterable
from concurrent.futures import Executor

import geopandas as gpd
import pandas as pd

from scalewright.barriers import Barrier
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.lineage import LABELS
from scalewright.operators.model import OperatorModel
from scalewright.operators.parameters import PredictParameters
from scalewright.parameters import GeneraliseParameters
from scalewright.specification import Specification
from scalewright.threads import thread_pool


def predict(
    buildings: gpd.GeoDataFrame,
    *,
    scale: int | str,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    model: OperatorModel | None = None,
    id_column: str | None = None,
    workers: int = 1,
) -> gpd.GeoDataFrame:
    """Say which operators each building needs. The arguments are those of `generalise`.

    Returns:
        A row for each building, in order: `source_id`, a boolean for each operator that the model
        covers, each one's probability as in `enlargement_probability`, and the footprint. Its
        `attrs` hold the `device` that the model ran on, and any `notes`.
    """
    parameters = PredictParameters.parse(scale=scale, id_column=id_column)
    model = model or OperatorModel.load()
    with thread_pool(workers) as pool:
        survey = survey_of(
            buildings,
            GeneraliseParameters(**dict(parameters)),
            pool,
            roads=roads,
            barriers=barriers,
            specification=specification,
        )
        return predictions_for(survey, model, pool)


def predictions_for(survey: Survey, model: OperatorModel, pool: Executor) -> gpd.GeoDataFrame:
    probabilities = model.probabilities(survey, pool)
    decisions = model.decisions(probabilities)
    covered = {name: k for k, name in enumerate(LABELS) if name in model.card.thresholds}
    columns = (
        {"source_id": survey.ids.array}
        | {name: decisions[:, k] for name, k in covered.items()}
        | {f"{name}_probability": probabilities[:, k] for name, k in covered.items()}
    )
    table = gpd.GeoDataFrame(pd.DataFrame(columns), geometry=survey.source.geometries.array)
    table.attrs = {
        "device": model.device,
        "notes": [*survey.notes, *model.notes(survey.brief.scale)],
    }
    return table
