"""What the service takes and gives: the library's parameters, with data in place of paths."""

from typing import Annotated

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from scalewright.api import ModelUsed
from scalewright.operators.parameters import (
    LabelParameters,
    PredictParameters,
    TrainParameters,
)
from scalewright.parameters import SHIPPED
from scalewright_services.common import limits
from scalewright_services.common.data import (
    LISTED,
    MODEL_FORMS,
    ROADS,
    Barrier,
    MapRequest,
    ModelReference,
    Name,
    Specified,
)
from scalewright_services.common.geojson_types import FeatureCollection
from scalewright_services.common.links import BYTES, FILE_TYPES, GEOJSON, JSON
from scalewright_services.common.processes import Execution, Output, Process
from scalewright_services.common.queries import Word


class StoredBarrier(Barrier):
    features: Word = Field(description="A data set's id or name.")


class PredictRequest(MapRequest, PredictParameters):
    __doc__ = PredictParameters.__doc__

    model: ModelReference = Field(SHIPPED, description=f"A block model: {MODEL_FORMS}")


class LabelRequest(Specified, LabelParameters):
    __doc__ = LabelParameters.__doc__

    name: Name = Field(description="Of the label set. Labelling it again keeps its corrections.")
    source: Word = Field(description="The data set of the detailed footprints.")
    target: Word = Field(
        description="The smaller map: a data set of polygons or point symbols, or a job's id."
    )
    roads: Word | None = Field(None, description=ROADS)
    barriers: Annotated[list[StoredBarrier], LISTED] = Field(
        [], max_length=limits.BARRIERS, description=Barrier.__doc__
    )
    id_column: SkipJsonSchema[None] = None  # a data set's ids are fixed at import


class TrainRequest(TrainParameters):
    __doc__ = TrainParameters.__doc__

    name: Name = Field(description="Of the model. A name that is in use gets its next version.")
    labels: Annotated[list[Word], LISTED] = Field(
        min_length=1, max_length=limits.LABEL_SETS, description="Label sets, by id or name."
    )
    start_from: Annotated[list[ModelReference], LISTED] = Field(
        [], max_length=2, description=f"A model to fine-tune, or two for fused: {MODEL_FORMS}"
    )


class PredictExecution(Execution[PredictRequest]):
    pass


class LabelExecution(Execution[LabelRequest]):
    pass


class TrainExecution(Execution[TrainRequest]):
    pass


class PredictionSummary(BaseModel):
    scale: int
    sources: int
    operators: dict[str, int] = Field(description="How many buildings need each.")
    notes: list[str]


class Predictions(BaseModel):
    predictions: FeatureCollection
    summary: PredictionSummary
    model: ModelUsed
    device: str = Field(description="cpu or cuda.")


PREDICT = Process(
    "predict",
    PredictRequest,
    {
        "predictions": Output("Each building's decisions and probabilities.", GEOJSON),
        "summary": Output("Counts and notes.", JSON),
        "model": Output("Its name, version and hash.", JSON),
        "device": Output("Where the model ran: cpu or cuda.", JSON),
        "file": Output("Of a job: the predictions as one file.", FILE_TYPES["gpkg"]),
        "provenance": Output("Of a job: its specification, model and software version.", JSON),
    },
)
LABEL = Process(
    "label",
    LabelRequest,
    {"labels": Output("The label set.", JSON), "summary": Output("Counts and notes.", JSON)},
)
TRAIN = Process(
    "train",
    TrainRequest,
    {
        "model": Output("Its name, version and hash.", JSON),
        "summary": Output("Where and for how long it was trained, and its scores.", JSON),
        "file": Output("The model's file.", BYTES),
    },
)
