"""The attribution service. Every request is a job, so only the workers need PyTorch."""

from fastapi import APIRouter

from scalewright_services.attribution import queued
from scalewright_services.attribution.declaration import EXPLAIN, ExplainExecution
from scalewright_services.common.building import service
from scalewright_services.common.examples import INLINE
from scalewright_services.common.executing import Capability, Executor

PROCESSES = (EXPLAIN,)

_EXAMPLES = {
    "A shape in the data set named town": {"buildings": "town", "ids": [1]},
    "The operators of a house among three": INLINE | {"about": "operators", "ids": [2]},
}

router = APIRouter(tags=["Attribution"])
Executor(router).offer(
    Capability(EXPLAIN, ExplainExecution, _EXAMPLES, queued.explain),
    "/attribution/explain",
    "Start a job that explains a model's answer for a few buildings. If an identical one is "
    "running or has succeeded, that job is the answer.",
)


@service("attribution", router)
class Attribution:
    """Says why a model decided as it did."""
