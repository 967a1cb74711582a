"""The client's methods for explanations."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from scalewright.api import EVIDENCE_TABLE, ExplanationList, Job, StoredExplanation
from scalewright.client.calling import (
    Barriers,
    Caller,
    DatasetLike,
    JobLike,
    ModelLike,
    given,
    id_of,
    listed,
    map_inputs,
    path_of,
)

if TYPE_CHECKING:
    import geopandas as gpd

    from scalewright import Specification


@dataclass(frozen=True)
class RemoteExplanation:
    """An `Explanation` whose features and files are downloaded when they are asked for."""

    stored: StoredExplanation
    _evidence: Callable[[], "gpd.GeoDataFrame"] = field(repr=False)
    _file: Callable[[str], bytes] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        return self.stored.summary

    def features(self) -> "gpd.GeoDataFrame":
        evidence = self._evidence()
        own = evidence[evidence["building"] == self.stored.building]
        return own.drop(columns="building").reset_index(drop=True)

    def files(self) -> dict[str, bytes]:
        # A name may become a path, so no server chooses its folder.
        names = (Path(it.title).name for it in self.stored.links if it.title)
        return {name: self._file(name) for name in names}


class AttributionCaller(Caller):
    def submit_explanation(
        self,
        ids: Iterable[object] | str | int,
        *,
        job: JobLike | None = None,
        buildings: DatasetLike | None = None,
        model: ModelLike | None = None,
        scale: int | str | None = None,
        roads: DatasetLike | None = None,
        barriers: Barriers | None = None,
        specification: "Specification | None" = None,
        operators: Iterable[str] | str | None = None,
        idempotency_key: str | None = None,
        **parameters: Any,
    ) -> Job:
        """Start to explain what a finished job predicted, or what a model makes of a data set.

        An identical job that is running or has succeeded is returned. See `ExplainParameters`.
        """
        inputs = map_inputs(scale, roads, barriers, specification) | given(
            ids=list(map(str, ids))
            if isinstance(ids, Iterable) and not isinstance(ids, str)
            else str(ids),
            job=job and id_of(job),
            buildings=buildings and id_of(buildings),
            model=model and id_of(model),
            operators=listed(operators),
            **parameters,
        )
        return self._start("/attribution/explain", inputs, idempotency_key)

    def explanations(self, job: JobLike) -> list[RemoteExplanation]:
        """Those of a successful job, in the order that was asked. They need this client open."""
        folder = f"{path_of('jobs', job)}/explanations"
        found = ExplanationList.model_validate_json(self._call("GET", folder).content).explanations
        evidence = cache(partial(self._evidence, job))

        def file(number: int, name: str) -> bytes:
            return self._call("GET", f"{folder}/{number}{path_of('files', name)}").content

        return [RemoteExplanation(it, evidence, partial(file, k)) for k, it in enumerate(found)]

    def _evidence(self, job: JobLike) -> "gpd.GeoDataFrame":
        import geopandas as gpd

        with TemporaryDirectory() as scratch:
            path = Path(scratch, f"{EVIDENCE_TABLE}.parquet")
            self._fetch(path_of("jobs", job), {path: path.name}, overwrite=False)
            return gpd.read_parquet(path)
