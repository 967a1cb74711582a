"""The catalogue as a BentoML service."""

from fastapi import APIRouter

from scalewright_services.common.building import service

router = APIRouter()


@service("catalogue", router)
class Catalogue:
    """Data sets, jobs, collections and tiles."""
