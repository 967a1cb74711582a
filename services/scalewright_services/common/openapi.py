"""OpenAPI 3.0 documents: each service's own, and that of the whole address."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from scalewright import __version__
from scalewright.api import Problem
from scalewright_services.common import health, problems
from scalewright_services.common.access import OPEN_PATHS, SECURITY_SCHEMES
from scalewright_services.common.schemas import in_3_0
from scalewright_services.routes import SERVICES, service_for

MEDIA_TYPE = "application/vnd.oai.openapi+json;version=3.0"
DESCRIPTION = "Generalises building footprints into a legible map at a smaller scale."
_REFERENCE = "#/components/schemas/{model}"
_PROBLEM = {
    "description": "A problem, as in RFC 9457. 429 and 503 come with Retry-After.",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}},
}

router = APIRouter(tags=["Description"])
_body_models: list[type[BaseModel]] = [Problem]


def json_body(model: type[BaseModel], examples: dict[str, Any]) -> dict[str, Any]:
    """The `openapi_extra` of a handler that reads its own body, within the limits."""
    _body_models.append(model)
    content = {
        "schema": {"$ref": _REFERENCE.format(model=model.__name__)},
        "examples": {name: {"value": value} for name, value in examples.items()},
    }
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def content_of(*media_types: str) -> dict[str, Any]:
    """Describes a body of bytes."""
    schema = {"type": "string", "format": "binary"}
    return {"content": {media_type: {"schema": schema} for media_type in media_types}}


def module_of(service: str) -> ModuleType:
    return import_module(SERVICES[service].partition(":")[0])


@router.get("/openapi.json", include_in_schema=False)
@router.get("/api", response_class=Response, responses={200: {"content": {MEDIA_TYPE: {}}}})
def describe(request: Request) -> Response:
    """This document. Under a service's name, as in /generalisation/api, that service's own."""
    name = request.app.state.name
    is_root = request.url.path.count("/") == 1 and name == service_for("/")
    document = _document(tuple(SERVICES) if is_root else (name,))
    servers = [{"url": str(request.base_url).rstrip("/")}]
    return Response(orjson.dumps(document | {"servers": servers}), media_type=MEDIA_TYPE)


@cache
def _document(services: tuple[str, ...]) -> dict[str, Any]:
    everything = APIRouter()
    for name in services:
        everything.include_router(module_of(name).router)
        for shared in (health.router, router):
            everything.include_router(shared, prefix="" if name == service_for("/") else f"/{name}")
    document = get_openapi(
        title="Scalewright",
        version=__version__,
        openapi_version="3.0.3",
        description=DESCRIPTION,
        routes=everything.routes,
    )
    models = [(model, "validation") for model in _body_models]
    _, bodies = models_json_schema(models, ref_template=_REFERENCE)  # type: ignore[arg-type]
    schemas = document["components"]["schemas"] | bodies["$defs"]
    document["components"] = {
        "schemas": {
            name: in_3_0(it) for name, it in schemas.items() if "ValidationErr" not in name
        },
        "securitySchemes": SECURITY_SCHEMES,
    }
    document["security"] = [{name: []} for name in SECURITY_SCHEMES]
    for path, operations in document["paths"].items():
        for operation in operations.values():
            _complete(operation, is_open=path in OPEN_PATHS)
    return document


def _complete(operation: dict[str, Any], *, is_open: bool) -> None:
    operation["responses"].pop("422", None)
    for holder in _schema_holders(operation):
        holder["schema"] = in_3_0(holder["schema"])
    for parameter in operation.get("parameters", ()):
        # A parameter may be left out, but cannot be null.
        schema = parameter["schema"]
        if schema.pop("nullable", False) and "enum" in schema:
            schema["enum"].remove(None)
        if "example" in schema:
            parameter["example"] = schema.pop("example")
    operation["responses"] |= {"4XX": _PROBLEM, "5XX": _PROBLEM}
    if is_open:
        operation["security"] = []


def _schema_holders(operation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from operation.get("parameters", ())
    for response in operation["responses"].values():
        yield from (it for it in response.get("content", {}).values() if "schema" in it)
