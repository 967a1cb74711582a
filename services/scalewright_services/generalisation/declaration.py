"""What the service takes and gives: the library's parameters, with data in place of paths."""

from uuid import UUID

from pydantic import BaseModel, Field

from scalewright.api import ModelUsed
from scalewright.parameters import CheckParameters, GeneraliseParameters, ShapesParameters
from scalewright_services.common.data import MODEL_FORMS, MapRequest, ModelReference
from scalewright_services.common.geojson_types import FeatureCollection
from scalewright_services.common.links import FILE_TYPES, GEOJSON, JSON
from scalewright_services.common.processes import Execution, Output, Process


class CheckRequest(MapRequest):
    __doc__ = CheckParameters.__doc__


class GeneraliseRequest(MapRequest, GeneraliseParameters, ShapesParameters):
    __doc__ = GeneraliseParameters.__doc__

    previous: UUID | None = Field(
        None, description="A job whose result to update. Only the blocks that changed are redone."
    )
    operator_model: ModelReference | None = Field(
        None,
        description=f"A model whose style is followed wherever there is a choice: {MODEL_FORMS}",
    )
    shape_model: ModelReference | None = Field(
        None, description=f"The ResU-Net whose outlines the engine starts from: {MODEL_FORMS}"
    )


class GeneraliseExecution(Execution[GeneraliseRequest]):
    pass


class Summary(BaseModel):
    scale: int
    sources: int
    buildings: int
    built_up: int
    operators: dict[str, int]
    eliminated: dict[str, int]
    conflicts: dict[str, int]
    notes: list[str]


class Map(BaseModel):
    """In the CRS of the buildings."""

    buildings: FeatureCollection
    lineage: FeatureCollection
    eliminated: FeatureCollection
    conflicts: FeatureCollection
    summary: Summary
    model: ModelUsed | None = Field(None, description="The operator model, if one was followed.")
    shape_model: ModelUsed | None = Field(None, description="The ResU-Net, if one was used.")


class Faults(BaseModel):
    faults: FeatureCollection
    notes: list[str]


GENERALISE = Process(
    "generalise",
    GeneraliseRequest,
    {
        "buildings": Output("The map's buildings, in the CRS of their sources.", GEOJSON),
        "lineage": Output("Which sources each building stands for.", GEOJSON),
        "eliminated": Output("The sources that nothing stands for, and why.", GEOJSON),
        "conflicts": Output("The faults that remain.", GEOJSON),
        "summary": Output("Counts and notes.", JSON),
        "model": Output("The operator model, if one was followed.", JSON),
        "shape_model": Output("The ResU-Net, if one was used.", JSON),
        "changes": Output("Of an update: what was added, removed and modified.", GEOJSON),
        "map": Output("Of a job: the whole result as one file.", FILE_TYPES["gpkg"]),
        "provenance": Output("Of a job: its specification, model and software version.", JSON),
    },
)
