"""The client's methods for village styles."""

import json
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scalewright.api import LABEL_TABLE, ClassifiedVillage, Job, ModelUsed, VillageLabels
from scalewright.client.calling import (
    Caller,
    DatasetLike,
    JobLike,
    ModelLike,
    given,
    id_of,
    path_of,
)
from scalewright.client.packing import packed
from scalewright.errors import InputError

if TYPE_CHECKING:
    import geopandas as gpd

_STORED = ("imagery", "villages", "footprints", "features", "model", "detector")
_PAGE = 10_000


class VillageCaller(Caller):
    def submit_detection(
        self, imagery: DatasetLike, *, name: str, idempotency_key: str | None = None, **inputs: Any
    ) -> Job:
        """Start to find the buildings, as a data set. Takes `detector` and `DetectParameters`."""
        inputs = _by_ids(imagery=imagery, name=name, **inputs)
        return self._start("/villages/detect", inputs, idempotency_key)

    def submit_extraction(
        self, imagery: DatasetLike, *, idempotency_key: str | None = None, **inputs: Any
    ) -> Job:
        """Start to extract. Takes `villages`, `footprints`, `detector` and `ExtractParameters`."""
        return self._start("/villages/extract", _by_ids(imagery=imagery, **inputs), idempotency_key)

    def submit_fitting(
        self, features: JobLike, *, name: str, idempotency_key: str | None = None, **parameters: Any
    ) -> Job:
        """Start to fit a style model's next version to the stored labels. See `FitParameters`."""
        inputs = _by_ids(features=features, name=name, **parameters)
        return self._start("/villages/fit", inputs, idempotency_key)

    def submit_report(self, *, idempotency_key: str | None = None, **inputs: Any) -> Job:
        """Start to classify a region.

        Give `features`, or what `submit_extraction` takes; and `model`, or what `submit_fitting`
        takes. See also `ProximityParameters`.
        """
        return self._start("/villages/report", _by_ids(**inputs), idempotency_key)

    def classify_village(
        self,
        model: ModelLike,
        *,
        village: object = None,
        image: str | Path | None = None,
        footprints: "DatasetLike | gpd.GeoDataFrame | None" = None,
        **inputs: Any,
    ) -> ClassifiedVillage:
        """An image's file, or else a `village` of a job's `features` or of stored `imagery`."""
        if hasattr(footprints, "geometry"):
            from scalewright.geojson import collection_of

            footprints = json.loads(collection_of(footprints[[footprints.geometry.name]]))  # type: ignore[index, union-attr]
        inputs = _by_ids(
            model=model,
            village=None if village is None else str(village),
            image=image and b64encode(_content_of(image)).decode(),
            footprints=footprints,
            **inputs,
        )
        answer = self._call("POST", "/villages/classify", json=inputs).json()
        return ClassifiedVillage.model_validate(answer["village"])

    def name_channels(self, model: ModelLike, names: Mapping[int, str]) -> ModelUsed:
        """The style model's next version, which has these names, as in `{89: "patio"}`."""
        inputs = {"model": id_of(model), "names": {int(k): it for k, it in names.items()}}
        answer = self._call("POST", "/villages/name-channels", json=inputs)
        return ModelUsed.model_validate_json(answer.content)

    def import_village_labels(
        self, villages: DatasetLike, path: str | Path | None = None, *, column: str | None = None
    ) -> VillageLabels:
        """From a CSV file, or a column of the villages. Other villages keep their labels."""
        content, parameters = _content_of(path) if path else b"", given(column=column)
        answer = self._call("POST", _labels_of(villages), content=content, params=parameters)
        return VillageLabels.model_validate_json(answer.content)

    def label_village(self, villages: DatasetLike, village: object, style: str | None) -> None:
        """None removes its label."""
        path = path_of(_labels_of(villages)[1:], str(village))
        if style is None:
            self._call("DELETE", path)
        else:
            self._call("PUT", path, json={"style": style})

    def village_labels(self, villages: DatasetLike) -> dict[str, str]:
        """Each labelled village's style."""
        found = VillageLabels.model_validate_json(self._call("GET", _labels_of(villages)).content)
        path, after = f"/collections/{found.villages}.{LABEL_TABLE}/items", None
        labels: dict[str, str] = {}
        while True:
            page = self._call("GET", path, params=given(limit=_PAGE, after=after)).json()
            rows = (it["properties"] for it in page["features"])
            labels |= {it["village_id"]: it["style"] for it in rows}
            if not (following := [it["href"] for it in page["links"] if it["rel"] == "next"]):
                return labels
            after = following[0].rpartition("after=")[2]

    def delete_village_labels(self, villages: DatasetLike) -> None:
        self._call("DELETE", _labels_of(villages))

    def village_picture(
        self, job: JobLike, village: object, *, channel: int | None = None, size: int | None = None
    ) -> bytes:
        """A JPEG of a village that the job has features of, with any channel's activation."""
        path = path_of(path_of("villages/pictures", job)[1:], str(village))
        return self._call("GET", path, params=given(channel=channel, size=size)).content

    def export_files(self, job: Job, folder: str | Path, *, overwrite: bool = False) -> list[Path]:
        """Download all that a finished report or extraction has written, or nothing."""
        if not (files := (job.outputs or {}).get("files")):
            raise InputError(f"Job {job.id} has written no files. Give one that `wait` returned.")
        # A name becomes a path, so no server chooses its folder.
        names = {Path(folder, Path(it).name): Path(it).name for it in files}
        return self._fetch(path_of("jobs", job), names, overwrite=overwrite)


def _by_ids(**inputs: Any) -> dict[str, Any]:
    return {
        name: id_of(it) if name in _STORED and not isinstance(it, dict) else it
        for name, it in given(**inputs).items()
    }


def _labels_of(villages: DatasetLike) -> str:
    return path_of("villages/labels", villages)


def _content_of(path: str | Path) -> bytes:
    return b"".join(packed(Path(path), compress=False).blocks())
