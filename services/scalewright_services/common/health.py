"""The paths by which an operator watches a service."""

from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from sqlalchemy.exc import SQLAlchemyError
from starlette.responses import PlainTextResponse

from scalewright_db import migrating, tasks
from scalewright_services.common.database import promptly
from scalewright_services.common.metrics import BACKLOG
from scalewright_services.common.problems import UnavailableError

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/livez")
async def live() -> Health:
    """Answers as long as the process does."""
    return Health()


@router.get("/readyz")
async def ready(request: Request) -> Health:
    """503 until the database is reachable and migrated, and any model is loaded."""
    request.app.state.require_warm()
    if not await promptly(migrating.is_current):
        raise UnavailableError("The database is not up to date. Run `scalewright migrate`.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics() -> Response:
    """For Prometheus."""
    # An outage is when the other metrics matter most.
    backlog: dict[str, int] = {}
    with suppress(UnavailableError, SQLAlchemyError):
        backlog = {"cpu": 0, "gpu": 0} | await promptly(tasks.backlog)
    BACKLOG.clear()
    for queue, count in backlog.items():
        BACKLOG.labels(queue).set(count)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
