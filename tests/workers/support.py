"""A project that talks to the queue directly, and a comparison of results."""

import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import sqlalchemy as sa

import scalewright
from scalewright.api import RESULT_TABLES
from scalewright.files import read_buildings, read_result, read_roads, result_paths, write_result
from scalewright.parameters import OPERATORS
from scalewright.specification import Specification
from scalewright_db import datasets, jobs, keys, storage
from scalewright_db.connection import engine
from scalewright_workers import submitting
from scalewright_workers.inputs import GeneraliseInputs, ImportInputs, Upload
from tests.support import helsinki, random_scene


def scalar(sql, **parameters):
    with engine().begin() as connection:
        return connection.scalar(sa.text(sql), parameters)


def moved(features, x, y, suffix):
    return features.assign(
        id=features["id"].astype(str) + suffix, geometry=features.translate(x, y)
    )


def helsinkis(count):
    """Copies of the sample, side by side."""
    return tuple(
        pd.concat([moved(layer, 2500 * k, 0, f"-{k}") for k in range(count)], ignore_index=True)
        for layer in helsinki()
    )


def scattered_scenes(seed, count=12):
    """Awkward scenes that overlap, and straddle the cells of the grid."""
    places = np.random.default_rng(seed).uniform(0, 1200, (count, 2))
    scenes = [random_scene(100 * seed + k) for k in range(count)]
    scenes = [(buildings, roads.assign(id=range(len(roads)))) for buildings, roads in scenes]
    return tuple(
        pd.concat(
            [moved(it, *places[k], f"-{k}") for k, it in enumerate(layers)], ignore_index=True
        )
        for layers in zip(*scenes, strict=True)
    )


@dataclass
class Project:
    id: int
    folder: Path

    @classmethod
    def new(cls, folder):
        with engine().begin() as connection:
            key = keys.create(connection, uuid.uuid4().hex, can_write=True)
            return cls(keys.authenticate(connection, key).project_id, folder)

    def job(self, job):
        with engine().begin() as connection:
            return jobs.get(connection, self.id, job.id)

    def wait(self, job, status="successful", seconds=90):
        deadline = time.monotonic() + seconds
        while (job := self.job(job)).status in jobs.ACTIVE:
            assert time.monotonic() < deadline, job
            time.sleep(0.02)
        assert job.status == status, job.message
        return job

    def file_of(self, features, extension="parquet"):
        path = self.folder / f"{uuid.uuid4().hex}.{extension}"
        if extension == "parquet":
            features.to_parquet(path)
        else:
            features.to_file(path, **{"SPATIAL_INDEX": "NO"} if extension == "fgb" else {})
        return path

    def submit_import(self, source, name="data", **options):
        path = source if isinstance(source, Path) else self.file_of(source)
        job_id = uuid.uuid4()
        upload = Upload(key=f"{storage.uploads_of(job_id)}/0", filename=path.name)
        with storage.writing(upload.key) as file:
            file.write(path.read_bytes())
        inputs = ImportInputs(file=upload, name=name, **options)
        return submitting.submit(self.id, inputs, job_id=job_id)

    def imported(self, source, name="data", **options):
        job = self.wait(self.submit_import(source, name, **options))
        with engine().begin() as connection:
            return datasets.get(connection, self.id, job.outputs["dataset"])

    def submit(self, buildings, roads=None, previous=None, **options):
        defaults = {
            "scale": 25_000,
            "operators": OPERATORS,
            "specification": Specification.default(),
        }
        inputs = GeneraliseInputs(
            buildings=buildings.id,
            roads=roads.id if roads else "own",
            previous=previous and previous.id,
            **defaults | options,
        )
        return submitting.submit(self.id, inputs)

    def generalised(self, *arguments, **options):
        return self.wait(self.submit(*arguments, **options))

    def download(self, owner, name):
        folder = self.folder / uuid.uuid4().hex
        folder.mkdir()
        for file in result_paths(name) if name.startswith("map") else [Path(name)]:
            key, job = submitting.export(self.id, owner.id, file.name)
            if job:
                self.wait(job)
            with storage.reading(key) as source:
                (folder / file).write_bytes(source.read())
        return folder / name

    def result(self, job, extension="parquet"):
        return read_result(self.download(job, f"map.{extension}"))

    def expected(self, buildings, roads=None, extension="parquet", **options):
        """What the command would write, given the same files."""
        paths = (
            it if it is None or isinstance(it, Path) else self.file_of(it)
            for it in (buildings, roads)
        )
        buildings, roads = paths
        options = {"scale": 25_000, "roads": roads and read_roads(roads)} | options
        result = scalewright.generalise(read_buildings(buildings), **options)
        return read_result(write_result(result, self.folder / f"{uuid.uuid4().hex}.{extension}")[0])


def comparable(table):
    """With geometry as bytes, and the rows in an order of their own."""
    plain = pd.DataFrame(table)
    if "geometry" in plain:
        plain["geometry"] = shapely.to_wkb(table.geometry.to_numpy(), hex=True)
    keys = [name for name in ("source_id", "building_id", "other_id", "fault") if name in plain]
    return plain.sort_values([*keys, *plain.columns.intersection(["geometry"])], ignore_index=True)


def assert_identical(result, expected):
    for name in RESULT_TABLES:
        pd.testing.assert_frame_equal(
            comparable(getattr(result, name)), comparable(getattr(expected, name)), check_exact=True
        )
    assert result.buildings.crs == expected.buildings.crs
    assert result.summary() == expected.summary()
    assert result.specification == expected.specification
