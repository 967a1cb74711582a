"""What the service takes and gives: the library's parameters, with data in place of paths."""

from typing import Self
from uuid import UUID

from pydantic import BaseModel, Field, StrictInt, model_validator
from pydantic.json_schema import SkipJsonSchema

from scalewright.api import ClassifiedVillage, ModelUsed
from scalewright.parameters import SHIPPED, Parameters
from scalewright.villages.parameters import (
    DetectParameters,
    ExtractParameters,
    FitParameters,
    ProximityParameters,
)
from scalewright_services.common.data import MODEL_FORMS, ModelReference, Name
from scalewright_services.common.geojson_types import FeatureCollection
from scalewright_services.common.links import BYTES, FILE_TYPES, GEOJSON, JSON, MEDIA_TYPES
from scalewright_services.common.processes import Execution, Output, Process
from scalewright_services.common.queries import VillageId, Word

_IMAGERY = "A data set of imagery, by id or name."
_STYLE_MODEL = "A style model: a name for its latest version, NAME@VERSION, or an id."
_FEATURES = "A finished job that extracted features, or that used them."
_NAME = "Of the style model. A name that is in use gets its next version."


class _Request(Parameters):
    def _refuse(self, names: set[str], cause: str) -> None:
        if given := names & self.model_fields_set:
            raise ValueError(f"{min(given)} {cause}; leave it out")


class DetectRequest(DetectParameters):
    __doc__ = DetectParameters.__doc__

    name: Name = Field(description="Of the buildings. A name that is in use gets a new edition.")
    imagery: Word = Field(description=_IMAGERY)
    detector: ModelReference = Field(SHIPPED, description=f"A detector: {MODEL_FORMS}")


class ExtractRequest(_Request, ExtractParameters):
    __doc__ = ExtractParameters.__doc__

    imagery: Word = Field(description=_IMAGERY)
    villages: Word | None = Field(
        None, description="A data set of villages. By default the chips, or groups of footprints."
    )
    footprints: Word | None = Field(
        None, description="A data set of buildings. By default they are detected."
    )
    detector: ModelReference | None = Field(
        None, description=f"By default a style model's own, or the shipped. Else: {MODEL_FORMS}"
    )
    find_buildings: bool = Field(True, description="Without it, only the whole image is pooled.")
    id_column: SkipJsonSchema[None] = None  # a data set's ids are fixed at import


class FitRequest(FitParameters):
    __doc__ = FitParameters.__doc__

    name: Name = Field(description=_NAME)
    features: UUID = Field(description=f"{_FEATURES} Its villages' labels are learnt.")


class _Sourced(ExtractRequest):
    imagery: Word | None = Field(None, description=_IMAGERY)  # type: ignore[assignment]
    features: UUID | None = Field(None, description=f"In place of imagery. {_FEATURES}")
    model: ModelReference | None = Field(None, description=_STYLE_MODEL)

    @model_validator(mode="after")
    def _repeats_nothing(self) -> Self:
        if self.features:
            self._refuse(set(ExtractRequest.model_fields), "is taken from the features")
        if self.model:
            self._refuse({"level", "backbone"}, "is taken from the model")
        return self


class ReportRequest(_Sourced, FitParameters, ProximityParameters):
    """Classify every village of a region, and relate the villages in a map and a network."""

    name: Name | None = Field(None, description=f"In place of a model, fit one first. {_NAME}")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not (self.imagery or self.features):
            raise ValueError("give either imagery, or the job that extracted its features")
        if bool(self.model) == bool(self.name):
            raise ValueError("give either a model, or the name of one to fit to the labels")
        if self.model:
            self._refuse(set(FitParameters.model_fields) - {"seed"}, "is for fitting a model")
        return self


class ClassifyRequest(_Sourced):
    """Say of one village which style it has, and why."""

    model: ModelReference = Field(description=_STYLE_MODEL)
    village: VillageId | StrictInt | None = Field(
        None, description="Its id, among the features, the villages or the chips."
    )
    image: str | None = Field(
        None, description="In place of all stored data: a JPEG, PNG or GeoTIFF, in Base64."
    )
    footprints: Word | FeatureCollection | None = Field(  # type: ignore[assignment]
        None, description="A data set of buildings, or GeoJSON. By default they are detected."
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.image is not None:
            self._refuse({"imagery", "features", "villages", "village"}, "is not for an image")
        elif self.village is None or not (self.imagery or self.features):
            raise ValueError("give either an image, or a village with its features or imagery")
        return self


class DetectExecution(Execution[DetectRequest]):
    pass


class ExtractExecution(Execution[ExtractRequest]):
    pass


class FitExecution(Execution[FitRequest]):
    pass


class ReportExecution(Execution[ReportRequest]):
    pass


class ClassifyExecution(Execution[ClassifyRequest]):
    pass


class Answer(BaseModel):
    village: ClassifiedVillage
    model: ModelUsed


_SUMMARY = Output("Counts and notes.", JSON)
_MODEL = Output("The style model's name, version and hash.", JSON)
_EXTRACTED = {
    "features": Output("Each village's pooled channels.", GEOJSON),
    "features.parquet": Output("The same, as the commands take it.", FILE_TYPES["parquet"]),
}

CLASSIFY = Process(
    "classify",
    ClassifyRequest,
    {"village": Output("Its style, status, probabilities and reasons.", JSON), "model": _MODEL},
    makes_jobs=False,
)
DETECT = Process(
    "detect", DetectRequest, {"dataset": Output("The buildings.", JSON), "summary": _SUMMARY}
)
EXTRACT = Process("extract", ExtractRequest, _EXTRACTED | {"summary": _SUMMARY})
FIT = Process(
    "fit",
    FitRequest,
    {"model": _MODEL, "summary": _SUMMARY, "file": Output("The model's file.", BYTES)},
)
REPORT = Process(
    "report",
    ReportRequest,
    {
        "villages": Output("Each with its style, cluster and place in the network.", GEOJSON),
        "regions": Output("The Voronoi map of the styles.", GEOJSON),
        "edges": Output("The links of the network.", GEOJSON),
        "report.html": Output("The figures.", MEDIA_TYPES["html"]),
        "villages.gpkg": Output("The villages and the regions.", FILE_TYPES["gpkg"]),
        "villages.csv": Output("The villages.", MEDIA_TYPES["csv"]),
        "network.gexf": Output("The network, for Gephi.", MEDIA_TYPES["gexf"]),
        **_EXTRACTED,
        "summary": _SUMMARY,
        "model": _MODEL,
    },
)
