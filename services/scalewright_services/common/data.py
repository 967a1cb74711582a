"""The data that requests name: features, a specification and a model."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    WithJsonSchema,
)

from scalewright.parameters import SHIPPED, CheckParameters
from scalewright.specification import Distance, Specification
from scalewright_services.common import limits
from scalewright_services.common.geojson_types import FeatureCollection
from scalewright_services.common.queries import Word
from scalewright_services.common.schemas import in_3_0

ModelReference = Word
MODEL_FORMS = f"{SHIPPED}, a name for its latest version, NAME@VERSION, or an id."
ROADS = "Centre lines. By default those imported with the buildings; null is none."

# OGC API - Processes lets a list of one be given bare.
LISTED = BeforeValidator(lambda given: [given] if isinstance(given, dict | str) else given)


def _usable(name: str) -> str:
    if name == SHIPPED:
        raise ValueError(f"{SHIPPED!r} names the model that comes with the package; choose another")
    if "@" in name or "/" in name:
        raise ValueError("a name has neither @ nor /")
    return name


Name = Annotated[Word, AfterValidator(_usable)]  # of a label set or a model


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


class Specified(BaseModel):
    specification: Annotated[dict[str, Any], WithJsonSchema(_partial_specification())] = Field(
        {}, description="Settings to replace the default's, which `scalewright spec` explains."
    )

    def full_specification(self) -> Specification:
        return Specification.default(**self.specification)


class Data(Specified):
    buildings: Features = Field(description="The footprints.")
    roads: Features | None = Field(None, description=ROADS)
    barriers: Annotated[list[Barrier], LISTED] = Field(
        [], max_length=limits.BARRIERS, description=Barrier.__doc__
    )
    crs: str | None = Field(
        None,
        max_length=20_000,
        description="The CRS of any GeoJSON or file that names none. GeoJSON's default is CRS84.",
    )

    def features(self) -> dict[str, Any]:
        """Each input of features, by the name that it has in messages."""
        roads = {} if self.roads is None else {"roads": self.roads}
        barriers = {f"barriers-{n}": it.features for n, it in enumerate(self.barriers, 1)}
        return {"buildings": self.buildings} | roads | barriers


class MapRequest(Data, CheckParameters):
    """Buildings among their lines, at a scale."""
