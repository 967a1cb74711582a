"""The client's methods for operator inference: its jobs and label sets."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

from scalewright.api import (
    LABELS_FILE,
    MOST_CORRECTIONS,
    Job,
    LabelSet,
    LabelSetList,
    ModelVersion,
)
from scalewright.client.calling import (
    Barriers,
    Caller,
    DatasetLike,
    JobLike,
    LabelSetLike,
    ModelLike,
    Named,
    given,
    id_of,
    map_inputs,
    path_of,
)
from scalewright.errors import InputError, NotFoundError, OutputError

if TYPE_CHECKING:
    from scalewright import Specification

PREDICT = "/operators/predict"


class OperatorCaller(Caller):
    def submit_labelling(
        self,
        source: DatasetLike,
        target: DatasetLike | JobLike,
        *,
        name: str,
        scale: int | str,
        roads: DatasetLike | None = None,
        barriers: Barriers | None = None,
        specification: "Specification | None" = None,
        key: str | None = None,
        use_keys: bool = True,
        idempotency_key: str | None = None,
    ) -> Job:
        """Start to derive the label set of that name. Any corrections that it has are kept."""
        inputs = map_inputs(scale, roads, barriers, specification) | given(
            name=name, source=id_of(source), target=id_of(target), key=key, use_keys=use_keys
        )
        return self._start("/operators/label", inputs, idempotency_key)

    def submit_training(
        self,
        labels: LabelSetLike | Iterable[LabelSetLike],
        *,
        name: str,
        start_from: ModelLike | Iterable[ModelLike] = (),
        idempotency_key: str | None = None,
        **parameters: Any,
    ) -> Job:
        """Start to train the next version of the model of that name. See `TrainParameters`."""
        inputs = {"name": name, "labels": _ids_of(labels), "start_from": _ids_of(start_from)}
        return self._start("/operators/train", inputs | parameters, idempotency_key)

    def submit_prediction(
        self,
        buildings: DatasetLike,
        *,
        scale: int | str,
        roads: DatasetLike | None = None,
        barriers: Barriers | None = None,
        specification: "Specification | None" = None,
        model: ModelLike | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Start to predict the operators of a stored data set, by default by the shipped model."""
        inputs = map_inputs(scale, roads, barriers, specification) | given(
            buildings=id_of(buildings), model=model and id_of(model)
        )
        return self._start(PREDICT, inputs, idempotency_key)

    def label_set(self, labels: LabelSetLike) -> LabelSet:
        return LabelSet.model_validate_json(self._call("GET", path_of("labels", labels)).content)

    def label_sets(self) -> Iterator[LabelSet]:
        """Newest first."""
        for page in self._pages("/labels"):
            yield from LabelSetList.model_validate(page).labels

    def correct(
        self, labels: LabelSetLike, corrections: Mapping[Any, Mapping[str, bool | None]]
    ) -> LabelSet:
        """By source id, as in `{7: {"enlargement": True}}`. None is unknown.

        `{"revert": True}` drops a building's earlier corrections. Each 10,000 are made all or none.
        """
        rows = [
            {"source_id": str(source_id)} | {name: _plain(it) for name, it in values.items()}
            for source_id, values in corrections.items()
        ]
        if not rows:
            raise InputError("There is nothing to correct. Give at least one building.")
        for first in range(0, len(rows), MOST_CORRECTIONS):
            body = {"corrections": rows[first : first + MOST_CORRECTIONS]}
            answer = self._call("PATCH", path_of("labels", labels), json=body)
        return LabelSet.model_validate_json(answer.content)

    def export_labels(
        self, labels: LabelSetLike, path: str | Path, *, overwrite: bool = False
    ) -> Path:
        """Download a set with its corrections, as a GeoPackage that `read_labels` opens."""
        check_labels_name(path := Path(path))
        return self._fetch(path_of("labels", labels), {path: LABELS_FILE}, overwrite=overwrite)[0]

    def delete_label_set(self, labels: LabelSetLike, *, discard_corrections: bool = False) -> None:
        """Raises `StateError` if it has corrections, unless those are to be discarded."""
        path = path_of("labels", self.label_set(labels))
        with suppress(NotFoundError):  # which a repeated request gets
            self._call("DELETE", path, params={"discard_corrections": discard_corrections})


def check_labels_name(path: Path) -> None:
    if path.suffix.lower() != Path(LABELS_FILE).suffix:
        raise OutputError(f"Labels are downloaded as a GeoPackage. Write {path.stem}.gpkg.")


def _ids_of(things: Named | Iterable[Named]) -> list[str]:
    is_one = isinstance(things, str | UUID | LabelSet | ModelVersion)
    return list(map(id_of, [things] if is_one else things))  # type: ignore[arg-type]


def _plain(value: Any) -> Any:
    """JSON does not take NumPy's booleans."""
    return value.item() if hasattr(value, "item") else value
