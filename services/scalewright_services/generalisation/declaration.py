"""What the service takes and gives: the library's parameters, with data in place of paths."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    WithJsonSchema,
)

from scalewright.parameters import CheckParameters, GeneraliseParameters
from scalewright.specification import Distance, Specification
from scalewright_services.common import limits
from scalewright_services.common.geojson_types import FeatureCollection
from scalewright_services.common.links import FILE_TYPES, GEOJSON, JSON
from scalewright_services.common.processes import Execution, Output, Process
from scalewright_services.common.schemas import in_3_0


class Reference(BaseModel):
    """A file on a host that the operator has listed. Its extension names its format."""

    href: str = Field(max_length=8_000)
    layer: str | None = None


def _form_of(features: Any) -> str:
    if isinstance(features, str):
        return "dataset"
    return "link" if isinstance(features, dict) and "href" in features else "geojson"


Features = Annotated[
    Annotated[str, Field(description="A data set's id or name."), Tag("dataset")]
    | Annotated[FeatureCollection, Tag("geojson")]
    | Annotated[Reference, Tag("link")],
    Discriminator(_form_of),
]


class Barrier(BaseModel):
    """Lines to keep clear of, such as railways and rivers."""

    model_config = ConfigDict(extra="forbid")

    features: Features
    width_mm: Distance = Field(description="The symbol's width on the map.")


def _partial_specification() -> dict[str, Any]:
    whole = Specification.model_json_schema()
    schema = in_3_0(whole, whole.pop("$defs"))
    for section in (schema, *schema["properties"].values()):
        section.pop("required", None)
    return schema


class _Data(BaseModel):
    buildings: Features = Field(description="The footprints.")
    roads: Features | None = Field(
        None,
        description="Centre lines. By default those imported with the buildings; null is none.",
    )
    barriers: Annotated[
        list[Barrier], BeforeValidator(lambda given: [given] if isinstance(given, dict) else given)
    ] = Field([], max_length=limits.BARRIERS, description=Barrier.__doc__)
    crs: str | None = Field(
        None,
        max_length=20_000,
        description="The CRS of any GeoJSON or file that names none. GeoJSON's default is CRS84.",
    )
    specification: Annotated[dict[str, Any], WithJsonSchema(_partial_specification())] = Field(
        {}, description="Settings to replace the default's, which `scalewright spec` explains."
    )

    def full_specification(self) -> Specification:
        return Specification.default(**self.specification)

    def features(self) -> dict[str, Any]:
        """Each input of features, by the name that it has in messages."""
        roads = {} if self.roads is None else {"roads": self.roads}
        barriers = {f"barriers-{n}": it.features for n, it in enumerate(self.barriers, 1)}
        return {"buildings": self.buildings} | roads | barriers


class CheckRequest(_Data, CheckParameters):
    __doc__ = CheckParameters.__doc__


class GeneraliseRequest(_Data, GeneraliseParameters):
    __doc__ = GeneraliseParameters.__doc__

    previous: UUID | None = Field(
        None, description="A job whose result to update. Only the blocks that changed are redone."
    )


class GeneraliseExecution(Execution[GeneraliseRequest]):
    pass


class Summary(BaseModel):
    scale: int
    sources: int
    buildings: int
    built_up: int
    operators: dict[str, int]
    eliminated: dict[str, int]
    conflicts: dict[str, int]
    notes: list[str]


class Map(BaseModel):
    """In the CRS of the buildings."""

    buildings: FeatureCollection
    lineage: FeatureCollection
    eliminated: FeatureCollection
    conflicts: FeatureCollection
    summary: Summary


class Faults(BaseModel):
    faults: FeatureCollection
    notes: list[str]


GENERALISE = Process(
    "generalise",
    GeneraliseRequest,
    {
        "buildings": Output("The map's buildings, in the CRS of their sources.", GEOJSON),
        "lineage": Output("Which sources each building stands for.", GEOJSON),
        "eliminated": Output("The sources that nothing stands for, and why.", GEOJSON),
        "conflicts": Output("The faults that remain.", GEOJSON),
        "summary": Output("Counts and notes.", JSON),
        "changes": Output("Of an update: what was added, removed and modified.", GEOJSON),
        "map": Output("Of a job: the whole result as one file.", FILE_TYPES["gpkg"]),
        "provenance": Output("Of a job: its specification, model and software version.", JSON),
    },
)
