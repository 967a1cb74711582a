"""The types of a collection's properties, which a client could not tell from one page."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from scalewright_db.contents import Field
from scalewright_db.layers import Layer
from scalewright_services.catalogue.lookup import CollectionId, reading

router = APIRouter(prefix="/collections/{collection_id}", tags=["Features"])

# In JSON Schema and XML Schema, by how the name of the Arrow type begins.
_TYPES = {
    "bool": ({"type": "boolean"}, "boolean"),
    "int64": ({"type": "integer"}, "long"),
    "int": ({"type": "integer"}, "int"),
    "float": ({"type": "number"}, "double"),
    "double": ({"type": "number"}, "double"),
    "date": ({"type": "string", "format": "date"}, "date"),
    "timestamp": ({"type": "string", "format": "date-time"}, "dateTime"),
    "list": ({"type": "array"}, "string"),
    "": ({"type": "string"}, "string"),
}
_NAMESPACES = {
    "xmlns:xs": "http://www.w3.org/2001/XMLSchema",
    "xmlns:gml": "http://www.opengis.net/gml/3.2",
}


class JsonSchema(JSONResponse):
    media_type = "application/schema+json"


class XmlSchema(Response):
    media_type = "application/xml"


@router.get("/schema", response_class=JsonSchema)
def get_json_schema(request: Request, collection_id: CollectionId) -> dict[str, Any]:
    with reading(request, collection_id) as (_, layer):
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "$id": str(request.url),
            "type": "object",
            "properties": json_types(layer),
        }


@router.get("/schema.xsd", response_class=XmlSchema)
def get_xml_schema(request: Request, collection_id: CollectionId) -> Response:
    """For GDAL, which takes every integer in a JSON Schema to have 32 bits."""
    with reading(request, collection_id) as (_, layer):
        fields = layer.contents.fields
    schema = parent = Element("xs:schema", _NAMESPACES)
    feature = {"name": "feature", "type": "featureType", "substitutionGroup": "gml:AbstractFeature"}
    SubElement(schema, "xs:element", feature)
    for tag, attributes in (
        ("complexType", {"name": "featureType"}),
        ("complexContent", {}),
        ("extension", {"base": "gml:AbstractFeatureType"}),
        ("sequence", {}),
    ):
        parent = SubElement(parent, f"xs:{tag}", attributes)
    for number, field in enumerate(fields):
        # GDAL adds a leading id by itself, and would have it twice.
        if field.name.isprintable() and (number, field.name) != (0, "id"):
            kind = f"xs:{_types_of(field)[1]}"
            SubElement(parent, "xs:element", name=field.name, type=kind, minOccurs="0")
    return XmlSchema(tostring(schema, "utf-8"))


def json_types(layer: Layer) -> dict[str, dict[str, str]]:
    return {field.name: _types_of(field)[0] for field in layer.contents.fields}


def _types_of(field: Field) -> tuple[dict[str, str], str]:
    return next(types for start, types in _TYPES.items() if field.type.startswith(start))
