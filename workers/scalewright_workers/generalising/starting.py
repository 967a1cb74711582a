"""The stage that settles a job's data sets and its network. All later ones read them back."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, Self
from uuid import UUID

from pydantic import BaseModel
from pyproj import CRS

from scalewright import __version__
from scalewright.api import Family
from scalewright.compiling import source_digest
from scalewright.errors import InputError
from scalewright.generalisation.brief import Brief
from scalewright_db import datasets, layers, networks, results
from scalewright_db.datasets import Dataset
from scalewright_db.features import Reader
from scalewright_workers.importing import record
from scalewright_workers.inputs import MapInputs, SplitInputs, inputs_of
from scalewright_workers.models import loading
from scalewright_workers.recipes import content_of, digest_of
from scalewright_workers.stages import ORDER, Work

_MODEL_CODE: dict[Family, tuple[str, ...]] = {
    "operators": ("scalewright.operators.model", "scalewright.operators.block.inference"),
    "resunet": ("scalewright.resunet.model",),
}

# Parsing a CRS, and comparing it with another, can take longer than drawing a village.
crs_of = lru_cache(maxsize=16)(CRS)


class Lines(BaseModel, frozen=True):
    dataset: Dataset
    width_mm: float | None  # None for roads, whose class decides


class Order(BaseModel, frozen=True):
    """All that the job's tasks work from."""

    inputs: SplitInputs
    buildings: Dataset
    lines: list[Lines]
    network_id: int | None

    @classmethod
    def of(cls, work: Work) -> Self:
        return cls(**work.output_of(ORDER))

    @cached_property
    def brief(self) -> Brief:
        inputs, crs = self.inputs, crs_of(self.buildings.crs)
        return Brief.of(crs, inputs.scale, inputs.specification, inputs.operators)

    def load_model(self, family: Family) -> Any:
        """None if the job uses none of that family."""
        used = self.inputs.models.get(family)
        return loading.ready(self.buildings.project_id, family, used) if used else None

    @cached_property
    def recipe(self) -> str:
        """The same for two jobs that would draw the same block alike, by the same code."""
        asked = self.inputs.model_dump(include={"scale", "specification"})
        form = self.buildings.model_dump(
            include={"crs": True, "id_field": True, "contents": {"fields"}}
        )
        code = [source_digest(f"scalewright.generalisation.{name}") for name in ("job", "parcels")]
        for family, model in self.inputs.models.items():
            code += [model.sha256, *map(source_digest, _MODEL_CODE[family])]
        return digest_of(asked, sorted(set(self.inputs.operators)), form, code)


def start(work: Work) -> dict[str, Any]:
    connection, job = work.connection, work.job
    inputs = inputs_of(job)
    assert isinstance(inputs, SplitInputs)
    buildings, lines = data_sets(work, inputs, record(work))
    if inputs.previous:
        before = layers.of_result(connection, inputs.previous)["buildings"].dataset
        if not crs_of(before.crs).equals(crs_of(buildings.crs), ignore_axis_order=True):
            raise InputError(
                f"{buildings.name!r} has another CRS than the data of job {inputs.previous}, so "
                "it cannot update that result. Generalise it anew."
            )
    network_id = None
    if lines:
        recipe = _network_recipe(inputs, buildings, lines)
        network_id = networks.find_or_create(connection, job.project_id, recipe).id
    adviser, shaper = inputs.models.get("operators"), inputs.models.get("resunet")
    made_by = results.Record(
        job_id=job.id,
        dataset_id=buildings.id,
        network_id=network_id,
        model_id=adviser.id if adviser else None,
        model_sha256=adviser.sha256 if adviser else None,
        shape_model_id=shaper.id if shaper else None,
        shape_model_sha256=shaper.sha256 if shaper else None,
        scale=inputs.scale,
        operators=inputs.operators,
        specification=inputs.specification.model_dump(),
        software_version=__version__,
    )
    results.create(connection, made_by)
    order = Order(inputs=inputs, buildings=buildings, lines=lines, network_id=network_id)
    for family in inputs.models:
        order.load_model(family)  # or one that cannot run would fail the job only after the roads
    return order.model_dump(mode="json")


def reader_of(work: Work, dataset: Dataset) -> Reader:
    return Reader(work.connection, datasets.table_of(dataset.id), dataset.contents.arrow_schema())


def data_sets(
    work: Work, inputs: MapInputs, imported: Iterable[Dataset] = ()
) -> tuple[Dataset, list[Lines]]:
    """The buildings and the lines, which are kept from now on until the job releases them."""

    def stored(dataset_id: UUID) -> Dataset:
        return datasets.get(work.connection, work.job.project_id, dataset_id)

    files = iter(imported)
    found = [stored(it) if isinstance(it, UUID) else next(files) for _, it in inputs.features()]
    if inputs.roads == "own" and found[0].roads_id:
        found.insert(1, stored(found[0].roads_id))
    for dataset in found:
        datasets.use(work.connection, work.job.id, dataset.id)
    buildings, *others = found
    widths = [None] * (len(others) - len(inputs.barriers)) + [it.width_mm for it in inputs.barriers]
    lines = [Lines(dataset=it, width_mm=width) for it, width in zip(others, widths, strict=True)]
    return buildings, lines


def _network_recipe(inputs: MapInputs, buildings: Dataset, lines: list[Lines]) -> str:
    """By content, so that roads which were imported again unchanged are not worked on again."""
    layers = [(content_of(it.dataset), it.width_mm) for it in lines]
    code = [source_digest(f"scalewright.{name}") for name in ("barriers", "blocks")]
    roads = inputs.specification.roads.model_dump()
    return digest_of(layers, buildings.crs, inputs.scale, roads, code)
