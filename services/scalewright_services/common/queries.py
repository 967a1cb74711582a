"""Query parameters that several paths take."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Query, Request
from pydantic import AfterValidator, Field

from scalewright_services.common import limits
from scalewright_services.common.problems import MalformedError


def page_size(most: int) -> AfterValidator:
    """OGC API - Features has a larger limit lowered, not refused."""
    return AfterValidator(lambda limit: min(limit, most))


Word = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,255}$")]
VillageId = Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=1_000)]
Limit = Annotated[
    int,
    Query(ge=1, description=f"The size of a page, up to {limits.PAGE_ENTRIES:,}."),
    page_size(limits.PAGE_ENTRIES),
]
Offset = Annotated[int, Query(ge=0, le=2**31, description="How many entries to skip.")]
Period = Annotated[
    str | None,
    Query(
        alias="datetime",
        description="A time, or two with a slash between them. Two dots leave an end open.",
        examples=["2020-01-01T00:00:00Z/.."],
    ),
]


def period_of(text: str | None) -> tuple[datetime | None, datetime | None]:
    if text is None:
        return None, None
    try:
        start, end = (
            None if end in ("", "..") else datetime.fromisoformat(end.upper())
            for end in (text.split("/") if "/" in text else (text, text))
        )
    except ValueError:
        raise MalformedError("datetime: write it like 2020-01-01T00:00:00Z/..") from None
    return _zoned(start), _zoned(end)


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter must not pass for one that was applied."""
    # GIS clients add f=json, which is the only format anyway.
    given = {name for name, value in request.query_params.items() if (name, value) != ("f", "json")}
    if not given:
        return
    methods = request.app.openapi()["paths"].get(request.scope["route"].path_format, {})
    declared = methods.get(request.method.lower(), {}).get("parameters", ())
    known = [parameter["name"] for parameter in declared if parameter["in"] == "query"]
    if unknown := given.difference(known):
        choices = ", ".join(known) or "none"
        raise MalformedError(f"There is no parameter {min(unknown)!r}. This path takes: {choices}.")


def _zoned(time: datetime | None) -> datetime | None:
    return time and time.replace(tzinfo=time.tzinfo or UTC)
