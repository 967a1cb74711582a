"""What each kind of job is given. It is stored with the job, with every name resolved to an id."""

from collections.abc import Iterator
from typing import ClassVar, Literal
from uuid import UUID, uuid5

from pydantic import BaseModel

from scalewright.api import Extension, Role
from scalewright.parameters import Operator
from scalewright.specification import Specification
from scalewright_db.jobs import Job


class _Model(BaseModel, frozen=True, extra="forbid"):
    pass


class Upload(_Model):
    key: str  # in storage, under the job's `uploads_of`
    filename: str  # as the user knows it; its extension names the format


class Link(_Model):
    href: str


class ImportInputs(_Model):
    """An OpenStreetMap extract of buildings brings its roads, as does a file with `roads_layer`."""

    process: ClassVar[str] = "import"

    file: Upload | Link
    name: str
    role: Role | None = None
    layer: str | None = None
    crs: str | None = None
    id_column: str | None = None
    tags: tuple[str, ...] = ()  # of OpenStreetMap, besides the usual ones
    road_tags: tuple[str, ...] = ()  # for the roads that come with buildings
    roads: UUID | None = None
    roads_layer: str | None = None


# A stored data set, or a file that the job imports first and deletes when it is dismissed.
Features = UUID | ImportInputs


class BarrierInput(_Model):
    features: Features
    width_mm: float


class GeneraliseInputs(_Model):
    process: ClassVar[str] = "generalise"

    buildings: Features
    roads: Features | Literal["own"] | None = "own"  # "own": those imported with the buildings
    barriers: tuple[BarrierInput, ...] = ()
    scale: int
    operators: tuple[Operator, ...]
    specification: Specification
    previous: UUID | None = None  # the job whose result this one updates

    def features(self) -> Iterator[tuple[Role, Features]]:
        yield "buildings", self.buildings
        if isinstance(self.roads, UUID | ImportInputs):
            yield "roads", self.roads
        for barrier in self.barriers:
            yield "barrier", barrier.features


class ExportInputs(_Model):
    process: ClassVar[str] = "export"

    owner: UUID  # a data set for "data", and otherwise a job
    subject: Literal["data", "map", "changes"]
    extension: Extension


Inputs = ImportInputs | GeneraliseInputs | ExportInputs


def files_of(job: Job) -> list[ImportInputs]:
    """Those that the job has to import."""
    if job.process == ImportInputs.process:
        return [ImportInputs(**job.inputs)]
    given = GeneraliseInputs(**job.inputs).features() if job.process == "generalise" else ()
    return [
        it.model_copy(update={"role": role}) for role, it in given if isinstance(it, ImportInputs)
    ]


def layer_ids(job: Job, file: int) -> tuple[UUID, UUID]:
    """For a file's data set and for its roads. Being known, their tables can be cleared away."""
    return uuid5(job.id, f"{file}"), uuid5(job.id, f"{file} roads")
