"""The catalogue as a BentoML service."""

from fastapi import APIRouter

from scalewright_services.catalogue import (
    collections,
    datasets,
    downloads,
    explanations,
    items,
    jobs,
    labels,
    models,
    processes,
    property_types,
    root,
    tiles,
    uploads,
)
from scalewright_services.common.building import service

router = APIRouter()
for part in (
    *(root, processes, jobs, uploads, datasets, labels, models, downloads, explanations),
    *(collections, property_types, items, tiles),
):
    router.include_router(part.router)


@service("catalogue", router)
class Catalogue:
    """Data sets, labels, models, jobs, collections and tiles."""
