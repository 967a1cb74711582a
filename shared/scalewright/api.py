"""The documents of the REST API that both the services and the client know."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

Role = Literal["buildings", "roads", "barrier", "villages", "imagery"]
Status = Literal["accepted", "running", "successful", "failed", "dismissed"]
Extension = Literal["gpkg", "parquet", "fgb", "geojson"]
Family = Literal["operators", "resunet", "detector", "styles"]  # of a model, as in its file

RESULT_TABLES = ("buildings", "lineage", "eliminated", "conflicts")
LABEL_TABLE, PREDICTION_TABLE, EVIDENCE_TABLE = "labels", "predictions", "evidence"
FEATURE_TABLE, VILLAGE_TABLE, REGION_TABLE, EDGE_TABLE = "features", "villages", "regions", "edges"
FEATURES_FILE = f"{FEATURE_TABLE}.parquet"
REPORT_FILES = ("report.html", "villages.gpkg", "villages.csv", "network.gexf")
LABELS_FILE, MODEL_FILE = f"{LABEL_TABLE}.gpkg", "model.safetensors"
IMAGE_SUFFIXES = (".tif", ".tiff", ".jpg", ".jpeg", ".png")
MOST_CORRECTIONS = 10_000  # in one request


class Document(BaseModel):
    """Ignores members that it does not know, so that an older client reads a newer server."""

    model_config = ConfigDict(frozen=True, populate_by_name=True, defer_build=True)


class Link(Document):
    href: str
    rel: str
    type: str = "application/json"
    title: str | None = None
    templated: bool | None = None


class Problem(Document):
    """An error, as in RFC 9457."""

    type: str
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")
    request_id: str | None = Field(None, description="As in the X-Request-ID header and the log.")


class Job(Document):
    """The status of a job, as in OGC API - Processes."""

    id: UUID = Field(alias="jobID")
    process: str = Field(alias="processID")
    type: Literal["process"] = "process"
    status: Status
    message: str
    progress: int = Field(ge=0, le=100, description="Per cent.")
    created: datetime
    started: datetime | None = None
    finished: datetime | None = None
    updated: datetime
    inputs: dict[str, Any] | None = Field(None, description="Left out of lists.")
    outputs: dict[str, Any] | None = Field(None, description="Left out of lists.")
    links: list[Link]

    @property
    def is_finished(self) -> bool:
        return self.status not in ("accepted", "running")


class JobList(Document):
    jobs: list[Job]
    links: list[Link]


class Dataset(Document):
    """One layer, which never changes. Importing its name again makes the next edition."""

    id: UUID
    name: str
    edition: int
    role: Role
    count: int
    crs: str = Field(description="An authority's code, or else WKT.")
    extent: list[float] | None = Field(None, description="West, south, east, north, in the CRS.")
    columns: dict[str, str] = Field(description="The Arrow type of each.")
    roads: UUID | None = Field(None, description="The roads that a job uses unless told others.")
    notes: list[str]
    created: datetime
    links: list[Link]


class DatasetList(Document):
    datasets: list[Dataset]
    links: list[Link]


class LabelSet(Document):
    """What became of each building of a data set on a smaller map."""

    id: UUID
    name: str
    source: UUID = Field(description="The data set of the buildings.")
    scale: int
    count: int
    corrected: int = Field(description="How many buildings have a correction.")
    summary: dict[str, Any] = Field(description="Of the labels as derived, before any correction.")
    job: UUID = Field(description="The job that last derived them.")
    created: datetime
    links: list[Link]


class LabelSetList(Document):
    labels: list[LabelSet]
    links: list[Link]


class ModelUsed(Document):
    """One fixed version of a model. The shipped model has only its name and its hash."""

    name: str
    version: int | None = None
    id: UUID | None = None
    sha256: str = Field(description="Of its file.")

    @property
    def reference(self) -> str:
        """As a request names it."""
        return f"{self.name}@{self.version}" if self.version else self.name


class ModelVersion(ModelUsed):
    """A project's model, which never changes. A name that is in use gets its next version."""

    version: int
    id: UUID
    kind: str = Field(description="operators, resunet for a shape model, detector, or styles.")
    card: dict[str, Any] = Field(description="How it was trained, on what, and how well it did.")
    created_at: datetime
    links: list[Link]


class ModelList(Document):
    models: list[ModelVersion]


class VillageLabel(Document):
    village_id: str
    style: str
    labelled_by: str = Field(description="The id of the API key.")
    labelled_at: datetime


class VillageLabels(Document):
    """Those of one data set of villages, or of chips."""

    villages: UUID = Field(description="The data set.")
    styles: dict[str, int] = Field(description="How many villages have each.")
    links: list[Link]


class ChannelShare(Document):
    channel: int
    name: str
    shap: float = Field(description="What it adds to the log odds of the village's style.")


class ClassifiedVillage(Document):
    """A village with no buildings or no imagery has no style, probabilities or channels."""

    village_id: str
    status: str = Field(description="classified, mixed, unfamiliar, no_buildings or no_imagery.")
    buildings: int | None = None
    style: str | None = None
    confidence: float | None = None
    second_style: str | None = None
    probabilities: dict[str, float] = {}
    channels: list[ChannelShare] = Field([], description="The weightiest first.")
    why: str | None = Field(None, description="The same, in a sentence.")
    notes: list[str] = []


class StoredExplanation(Document):
    """Of one building."""

    building: str = Field(description="Its id, as text.")
    format_version: int
    summary: dict[str, Any]
    links: list[Link] = Field(description="Its files, each with its name as the title.")


class ExplanationList(Document):
    explanations: list[StoredExplanation] = Field(description="In the order that was asked.")
