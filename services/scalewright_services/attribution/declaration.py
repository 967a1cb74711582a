"""What the service takes and gives: the library's parameters, with data in place of paths."""

from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import BeforeValidator, Field, model_validator

from scalewright.attribution.parameters import MOST_BUILDINGS, ExplainParameters
from scalewright.parameters import GeneraliseParameters, Scale
from scalewright_services.common.data import MODEL_FORMS, Features, MapRequest, ModelReference
from scalewright_services.common.links import FILE_TYPES, GEOJSON, JSON
from scalewright_services.common.processes import Execution, Output, Process

_Id = (
    Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=1_000)]
    | Annotated[int, Field(strict=True)]
)
_LISTED = BeforeValidator(lambda given: [given] if isinstance(given, int | str) else given)


class ExplainRequest(MapRequest, GeneraliseParameters, ExplainParameters):
    __doc__ = ExplainParameters.__doc__

    ids: Annotated[list[_Id], _LISTED] = Field(
        min_length=1, max_length=MOST_BUILDINGS, description="The source buildings to explain."
    )
    job: UUID | None = Field(
        None,
        description="A finished job that generalised or predicted. Its data, scale, "
        "specification, operators and model are taken, so give none of those.",
    )
    buildings: Features | None = Field(  # type: ignore[assignment]
        None, description="The footprints, unless a job is named."
    )
    scale: Scale | None = Field(  # type: ignore[assignment]
        None, description="The map's scale. By default a shape model's own."
    )
    model: ModelReference | None = Field(
        None, description=f"By default the shipped one for `about`. Else: {MODEL_FORMS}"
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        """In place of the library's check, which must wait until the model has settled `about`."""
        if self.job is None and self.buildings is None:
            raise ValueError("give either buildings, or the job whose prediction to explain")
        allowed = {"job", "ids", *ExplainParameters.model_fields}
        if self.job and (others := self.model_fields_set - allowed):
            raise ValueError(f"{min(others)} is taken from the job; leave it out")
        return self

    def features(self) -> dict[str, Any]:
        return {} if self.job else super().features()


class ExplainExecution(Execution[ExplainRequest]):
    pass


EXPLAIN = Process(
    "explain",
    ExplainRequest,
    {
        "explanations": Output("Each building's summary, with links to its files.", JSON),
        "evidence": Output("The buildings, roads and measures that they speak of.", GEOJSON),
        "file": Output("The evidence as one file.", FILE_TYPES["gpkg"]),
        "summary": Output("Counts and notes.", JSON),
        "model": Output("Its name, version and hash.", JSON),
        "device": Output("Where the gradients were computed: cpu or cuda.", JSON),
        "provenance": Output("The specification, model and software version.", JSON),
    },
)
