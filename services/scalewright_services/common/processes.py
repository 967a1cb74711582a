"""What OGC API - Processes asks of every process: its description, its request and its answer."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self
from uuid import uuid4

import orjson
from fastapi import Header, Response
from pydantic import BaseModel, Field, field_validator

from scalewright.errors import InputError
from scalewright_services.common import limits
from scalewright_services.common.links import JSON

_QUALIFIERS = {"value", "mediaType", "encoding", "schema", "format"}

Prefer = Annotated[
    list[str] | None,
    Header(
        alias="Prefer",
        description="respond-async always makes a job. wait=N waits up to N seconds for a job.",
    ),
]


@dataclass(frozen=True)
class Output:
    description: str
    media_type: str


@dataclass(frozen=True)
class Process:
    """A service's module lists those that it executes in `PROCESSES`."""

    id: str
    inputs: type[BaseModel]
    outputs: Mapping[str, Output]
    makes_jobs: bool = True


@dataclass(frozen=True)
class Preference:
    is_async: bool
    wait_seconds: int | None

    @classmethod
    def of(cls, headers: list[str] | None) -> Self:
        text = ",".join(headers or ()).lower()
        wait = re.search(r'\bwait\s*=\s*"?(\d{1,9})', text)
        seconds = min(int(wait[1]), limits.WAIT_SECONDS) if wait else None
        return cls("respond-async" in text, seconds)


class WantedOutput(BaseModel):
    transmission: Literal["value", "reference"] | None = Field(None, alias="transmissionMode")


class Execution[Inputs: BaseModel](BaseModel):
    inputs: Inputs
    outputs: dict[str, WantedOutput] | None = Field(None, description="By default all.")
    response: Literal["document", "raw"] | None = Field(None, description="By default document.")

    @field_validator("inputs", mode="before")
    @classmethod
    def _unqualify(cls, inputs: Any) -> Any:
        if not isinstance(inputs, dict):
            return inputs
        return {
            name: list(map(_bare, value)) if isinstance(value, list) else _bare(value)
            for name, value in inputs.items()
        }

    def wanted_from(self, process: Process) -> Collection[str]:
        if unknown := set(self.outputs or ()).difference(process.outputs):
            raise InputError(
                f"There is no output {min(unknown)!r}. Choose from: {', '.join(process.outputs)}."
            )
        return self.outputs or process.outputs

    @property
    def wants_references(self) -> bool:
        return any(it.transmission == "reference" for it in (self.outputs or {}).values())


def answer_of(process: Process, values: Mapping[str, bytes], *, is_raw: bool) -> Response:
    """Outputs that are JSON already: in a document, or raw, which is multipart for several."""
    types = {name: process.outputs[name].media_type for name in values}
    if not is_raw:
        document = {
            name: {"value": orjson.Fragment(value), "mediaType": types[name]}
            for name, value in values.items()
        }
        return Response(orjson.dumps(document), media_type=JSON)
    if len(values) == 1:
        [(name, value)] = values.items()
        return Response(value, media_type=types[name])
    boundary = uuid4().hex
    head = "--{}\r\nContent-Type: {}\r\nContent-ID: <{}>\r\n\r\n"
    parts = [head.format(boundary, types[name], name).encode() + it for name, it in values.items()]
    body = b"\r\n".join([*parts, f"--{boundary}--\r\n".encode()])
    return Response(body, media_type=f"multipart/related; boundary={boundary}")


def _bare(value: Any) -> Any:
    is_qualified = isinstance(value, dict) and "value" in value and value.keys() <= _QUALIFIERS
    return value["value"] if is_qualified else value
