"""GeoJSON, as OpenAPI and pydantic see it. No model is built for each feature."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, SkipValidation, with_config
from starlette.responses import JSONResponse
from typing_extensions import TypedDict

from scalewright_services.common.links import GEOJSON


class GeoJSONResponse(JSONResponse):
    media_type = GEOJSON


class Geometry(TypedDict):
    type: str
    coordinates: NotRequired[list[Any]]


class Feature(TypedDict):
    type: Literal["Feature"]
    id: NotRequired[str | int | float]
    geometry: Geometry | None
    properties: dict[str, Any] | None


@with_config(ConfigDict(extra="ignore"))
class FeatureCollection(TypedDict):
    """GeoJSON, with x before y whatever the CRS."""

    type: Literal["FeatureCollection"]
    features: list[SkipValidation[Feature]]
    columns: NotRequired[Annotated[list[str], Field(description="Those of an empty table.")]]
    crs: NotRequired[
        Annotated[
            dict[str, Any] | None,
            Field(description='Like {"type": "name", "properties": {"name": "EPSG:25832"}}.'),
        ]
    ]
