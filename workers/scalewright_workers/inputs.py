"""What each kind of job is given. It is stored with the job, with every name resolved to an id."""

from collections.abc import Iterator
from typing import ClassVar, Literal, get_args
from uuid import UUID, uuid5

from pydantic import BaseModel

from scalewright.api import Extension, Family, ModelUsed, Role
from scalewright.attribution.parameters import ExplainParameters, Subject
from scalewright.operators.parameters import TrainParameters
from scalewright.parameters import OPERATORS, Operator
from scalewright.specification import Specification
from scalewright.villages.parameters import (
    DetectParameters,
    ExtractParameters,
    FitParameters,
    ProximityParameters,
)
from scalewright_db import storage
from scalewright_db.jobs import Job

FAMILIES: dict[Subject, Family] = {"shape": "resunet", "operators": "operators"}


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


class MapInputs(_Model):
    """Buildings among the lines of a map at some scale."""

    roads: Features | Literal["own"] | None = "own"  # "own": those imported with the buildings
    barriers: tuple[BarrierInput, ...] = ()
    scale: int
    specification: Specification

    def features(self) -> Iterator[tuple[Role, Features]]:
        """The buildings, which a subclass puts first, and then the lines."""
        if isinstance(self.roads, UUID | ImportInputs):
            yield "roads", self.roads
        for barrier in self.barriers:
            yield "barrier", barrier.features


class _SplitInputs(MapInputs):
    """Of a job that is divided by ground."""

    buildings: Features

    def features(self) -> Iterator[tuple[Role, Features]]:
        yield "buildings", self.buildings
        yield from super().features()


class GeneraliseInputs(_SplitInputs):
    process: ClassVar[str] = "generalise"

    operators: tuple[Operator, ...]
    operator_model: ModelUsed | None = None
    shape_model: ModelUsed | None = None
    previous: UUID | None = None  # the job whose result this one updates

    @property
    def models(self) -> dict[Family, ModelUsed]:
        named: dict[Family, ModelUsed | None]
        named = {"operators": self.operator_model, "resunet": self.shape_model}
        return {family: used for family, used in named.items() if used}


class PredictInputs(_SplitInputs):
    process: ClassVar[str] = "predict"
    operators: ClassVar[tuple[Operator, ...]] = OPERATORS
    previous: ClassVar[None] = None

    model: ModelUsed

    @property
    def models(self) -> dict[Family, ModelUsed]:
        return {"operators": self.model}


class ExplainInputs(_SplitInputs):
    process: ClassVar[str] = "explain"
    previous: ClassVar[None] = None

    operators: tuple[Operator, ...]
    model: ModelUsed
    ids: tuple[str, ...]
    parameters: ExplainParameters

    @property
    def models(self) -> dict[Family, ModelUsed]:
        return {FAMILIES[self.parameters.about]: self.model}


class LabelInputs(MapInputs):
    """All its features are stored data sets."""

    process: ClassVar[str] = "label"

    name: str
    source: UUID
    target: UUID
    target_is_job: bool = False  # whose map is the target, rather than a data set
    key: str | None = None
    use_keys: bool = True

    def features(self) -> Iterator[tuple[Role, Features]]:
        yield "buildings", self.source
        yield from super().features()


class TrainInputs(_Model):
    process: ClassVar[str] = "train"

    name: str
    labels: tuple[UUID, ...]
    parameters: TrainParameters
    start_from: tuple[ModelUsed, ...] = ()


class ImportModelInputs(_Model):
    process: ClassVar[str] = "import-model"

    file: Upload
    name: str


class DetectInputs(_Model):
    process: ClassVar[str] = "detect"

    name: str
    imagery: UUID
    detector: ModelUsed
    parameters: DetectParameters


class Extraction(_Model):
    """What the features of villages are made from."""

    imagery: UUID
    villages: UUID | None = None  # by default the chips, or else groups of the footprints
    footprints: UUID | None = None
    detector: ModelUsed
    find_buildings: bool = True
    parameters: ExtractParameters


class Fitting(_Model):
    name: str
    parameters: FitParameters


class VillagesInputs(_Model):
    """A job extracts unless it is given features, and fits if it is given a fitting."""

    extraction: Extraction
    features: UUID | None = None  # the job that has done that extraction already
    fitting: Fitting | None = None
    model: ModelUsed | None = None


class ExtractInputs(VillagesInputs):
    process: ClassVar[str] = "extract"


class FitInputs(VillagesInputs):
    process: ClassVar[str] = "fit"


class ReportInputs(VillagesInputs):
    process: ClassVar[str] = "report"

    parameters: ProximityParameters


class ExportInputs(_Model):
    process: ClassVar[str] = "export"

    owner: UUID  # a data set for "data", a label set for "labels", and otherwise a job
    subject: Literal["data", "labels", "map", "changes", "predictions", "evidence"]
    extension: Extension
    revision: int | None = None  # of labels, which alone can change

    def key_of(self, filename: str) -> str:
        revision = f"{self.revision}/" if self.revision else ""
        return f"{storage.exports_of(self.owner)}/{revision}{filename}"


SplitInputs = GeneraliseInputs | PredictInputs | ExplainInputs
Inputs = (
    (ImportInputs | ImportModelInputs | ExportInputs)
    | (SplitInputs | LabelInputs | TrainInputs)
    | (DetectInputs | ExtractInputs | FitInputs | ReportInputs)
)
_BY_PROCESS: dict[str, type[Inputs]] = {it.process: it for it in get_args(Inputs)}


def inputs_of(job: Job) -> Inputs:
    return _BY_PROCESS[job.process](**job.inputs)


def files_of(job: Job) -> list[ImportInputs]:
    """Those that the job has to import."""
    if isinstance(inputs := inputs_of(job), ImportInputs):
        return [inputs]
    given = inputs.features() if isinstance(inputs, MapInputs) else ()
    return [
        it.model_copy(update={"role": role}) for role, it in given if isinstance(it, ImportInputs)
    ]


def layer_ids(job: Job, file: int) -> tuple[UUID, UUID]:
    """For a file's data set and for its roads. Being known, their tables can be cleared away."""
    return uuid5(job.id, f"{file}"), uuid5(job.id, f"{file} roads")


def model_id_of(job: Job) -> UUID:
    """For the model that the job makes. Being known, its weights can be cleared away."""
    return uuid5(job.id, "model")
