"""The villages service. It loads PyTorch only when a request first needs a network."""

from fastapi import APIRouter

from scalewright_services.common.building import service
from scalewright_services.common.executing import AtOnce, Capability, Executor
from scalewright_services.villages import declaration, immediate, labels, naming, pictures, queued
from scalewright_services.villages.declaration import CLASSIFY, DETECT, EXTRACT, FIT, REPORT

PROCESSES = (CLASSIFY, DETECT, EXTRACT, FIT, REPORT)

_JOB = "0b5f3c1e-8a6d-4c2b-9e7f-1d2a3b4c5d6e"
_REGION = {"imagery": "valley", "villages": "hamlets"}

router = APIRouter(tags=["Villages"])
_executor = Executor(router)
_executor.offer(
    Capability(
        CLASSIFY,
        declaration.ClassifyExecution,
        {"A stored village": _REGION | {"model": "styles", "village": "Mill"}},
        at_once=AtOnce(declaration.Answer, immediate.classify),
    ),
    "/villages/classify",
    "Answer at once with one village's style, its probabilities and the reasons.",
)
_executor.offer(
    Capability(
        DETECT,
        declaration.DetectExecution,
        {"Stored imagery": {"imagery": "valley", "name": "valley-buildings"}},
        queued.detect,
    ),
    "/villages/detect",
    "Start a job that finds the buildings in imagery, and stores them as a data set.",
)
_executor.offer(
    Capability(EXTRACT, declaration.ExtractExecution, {"A region": _REGION}, queued.extract),
    "/villages/extract",
    "Start a job that extracts the features of every village.",
)
_executor.offer(
    Capability(
        FIT,
        declaration.FitExecution,
        {"Extracted villages": {"features": _JOB, "name": "styles"}},
        queued.fit,
    ),
    "/villages/fit",
    "Start a job that selects channels by SHAP, and fits the next version of a style model.",
)
_executor.offer(
    Capability(
        REPORT,
        declaration.ReportExecution,
        {"From imagery and labels": _REGION | {"name": "styles"}},
        queued.report,
    ),
    "/villages/report",
    "Start a job that classifies a whole region. It first extracts and fits, where that is needed.",
)
for part in (labels, naming):
    router.include_router(part.router)
pictures.offer(router, _executor)


@service("villages", router, require_warm=_executor.warmth.require)
class Villages:
    """Says which style a village has, and why."""

    def __init__(self) -> None:
        _executor.warm_up(immediate.exercise)
