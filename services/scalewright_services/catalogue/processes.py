"""The processes of every service, described from their declarations."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request
from pydantic import BaseModel, Field

from scalewright import __version__
from scalewright.api import Link
from scalewright_services.common.links import OGC_REL, link, page_of
from scalewright_services.common.openapi import module_of
from scalewright_services.common.problems import NoSuchProcessError
from scalewright_services.common.processes import Process
from scalewright_services.common.queries import Limit, Offset
from scalewright_services.common.schemas import in_3_0
from scalewright_services.routes import SERVICES

router = APIRouter(tags=["Processes"])


class Parameter(BaseModel):
    title: str
    description: str
    min_occurs: int | None = Field(None, serialization_alias="minOccurs")
    json_schema: dict[str, Any] = Field(serialization_alias="schema")


class ProcessSummary(BaseModel):
    id: str
    title: str
    description: str
    version: str = __version__
    control: list[str] = Field(serialization_alias="jobControlOptions")
    transmission: list[str] = Field(serialization_alias="outputTransmission")
    links: list[Link]


class ProcessDescription(ProcessSummary):
    inputs: dict[str, Parameter]
    outputs: dict[str, Parameter]


class ProcessList(BaseModel):
    processes: list[ProcessSummary]
    links: list[Link]


@router.get("/processes", response_model_exclude_none=True)
def list_processes(request: Request, limit: Limit = 100, offset: Offset = 0) -> ProcessList:
    page, links = page_of(request, _processes()[offset:], limit, offset)
    return ProcessList(processes=[_summary_of(request, it) for it in page], links=links)


@router.get("/processes/{process_id}", response_model_exclude_none=True)
def describe_process(
    request: Request, process_id: Annotated[str, Path(examples=["generalise"])]
) -> ProcessDescription:
    process = next((it for it in _processes() if it.id == process_id), None)
    if process is None:
        raise _unknown(process_id)
    schema = process.inputs.model_json_schema()
    inputs = {
        name: Parameter(
            title=_title_of(name),
            description=field["description"],
            min_occurs=int(name in schema.get("required", ())),
            json_schema=in_3_0(field, schema.get("$defs")),
        )
        for name, field in schema["properties"].items()
    }
    outputs = {
        name: Parameter(
            title=_title_of(name),
            description=output.description,
            json_schema={
                "type": "object" if output.media_type.endswith("json") else "string",
                "contentMediaType": output.media_type,
            },
        )
        for name, output in process.outputs.items()
    }
    return ProcessDescription(**dict(_summary_of(request, process)), inputs=inputs, outputs=outputs)


@router.post("/processes/{process_id}/execution", include_in_schema=False)
async def execute_unknown(process_id: str) -> None:
    """Those that exist are routed to their own services."""
    raise _unknown(process_id)


def _processes() -> list[Process]:
    return [it for name in SERVICES for it in getattr(module_of(name), "PROCESSES", ())]


def _summary_of(request: Request, process: Process) -> ProcessSummary:
    path = f"/processes/{process.id}"
    return ProcessSummary(
        id=process.id,
        title=_title_of(process.id),
        description=process.inputs.__doc__ or "",
        control=["sync-execute", *(["async-execute", "dismiss"] if process.makes_jobs else [])],
        transmission=["value", *(["reference"] if process.makes_jobs else [])],
        links=[
            link(request, "self", path),
            link(request, f"{OGC_REL}/execute", f"{path}/execution"),
        ],
    )


def _title_of(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _unknown(process_id: str) -> NoSuchProcessError:
    return NoSuchProcessError(f"There is no process {process_id!r}. /processes lists them.")
