"""The generalisation as a BentoML service."""

from fastapi import APIRouter

from scalewright_services.common.building import service

router = APIRouter()


@service("generalisation", router)
class Generalisation:
    """Data sets, jobs, collections and tiles."""
