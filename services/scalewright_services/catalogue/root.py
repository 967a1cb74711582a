"""The landing page, and the standards that the address conforms to."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from scalewright.api import Link
from scalewright_services.common import openapi
from scalewright_services.common.links import OGC_REL, link

_CLASSES = {
    "common-1": ("core", "landing-page", "json", "oas30"),
    "processes-1": ("core", "ogc-process-description", "json", "oas30", "job-list", "dismiss"),
    "features-1": ("core", "oas30", "geojson"),
    "features-2": ("crs",),
}

router = APIRouter(tags=["Description"])


class LandingPage(BaseModel):
    title: str
    description: str
    links: list[Link]


class Conformance(BaseModel):
    conformsTo: list[str]  # noqa: N815


@router.get("/", response_model_exclude_none=True)
async def landing_page(request: Request) -> LandingPage:
    links = [
        link(request, "self", "/"),
        link(request, "service-desc", "/api", openapi.MEDIA_TYPE),
        link(request, "conformance", "/conformance"),
        link(request, f"{OGC_REL}/conformance", "/conformance"),
        link(request, "data", "/collections"),
        link(request, f"{OGC_REL}/processes", "/processes"),
        link(request, f"{OGC_REL}/job-list", "/jobs"),
        link(request, "related", "/datasets", title="Data sets"),
        link(request, "related", "/labels", title="Label sets"),
        link(request, "related", "/models", title="Models"),
    ]
    return LandingPage(title="Scalewright", description=openapi.DESCRIPTION, links=links)


@router.get("/conformance")
async def conformance() -> Conformance:
    return Conformance(
        conformsTo=[
            f"http://www.opengis.net/spec/ogcapi-{part}/1.0/conf/{name}"
            for part, names in _CLASSES.items()
            for name in names
        ]
    )
