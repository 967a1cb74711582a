"""Training the next version of a model. Its labels and checkpoint outlast a worker, in storage."""

import math
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scalewright.api import LABELS_FILE
from scalewright.cores import usable_cores
from scalewright.learning.regime import Round
from scalewright.operators.label_files import read_labels
from scalewright.operators.labels import Labels
from scalewright.operators.training import train
from scalewright_db import models, storage
from scalewright_workers.inputs import TrainInputs
from scalewright_workers.models import loading
from scalewright_workers.models.registering import registered
from scalewright_workers.operators.labelling import write_label_set
from scalewright_workers.stages import START, WAITING_FOR_GPU, Stage, Work

_REPORT_SECONDS = 1
# A training may take any time, but not so long without a step.
_SILENT_SECONDS = 3600


def _copy_labels(work: Work) -> dict[str, str]:
    """Return each set's file by name. A correction made later would void the checkpoint."""
    keys = {}
    for label_set_id in TrainInputs(**work.job.inputs).labels:
        with TemporaryDirectory(prefix="scalewright-") as scratch:
            name = write_label_set(work, label_set_id, path := Path(scratch, LABELS_FILE))
            keys[name] = f"{storage.uploads_of(work.job.id)}/{label_set_id}"
            storage.put(path, keys[name])
    return keys


def _train(work: Work) -> dict[str, Any]:
    inputs, project_id = TrainInputs(**work.job.inputs), work.job.project_id
    work.report(0, "Preparing the labels")
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        watcher = _Watcher(work, Path(scratch, "checkpoints"))
        watcher.restore()
        model = train(
            {name: _labels_at(key) for name, key in work.output_of(START).items()},
            **dict(inputs.parameters),
            start_from=[loading.read(project_id, "operators", it) for it in inputs.start_from],
            checkpoints=watcher.folder,
            workers=max(usable_cores() - 1, 1),  # which leaves a core to other jobs
            progress=watcher,
        )
    used = registered(work, inputs.name, "operators", model)
    # The new version needs nothing of those that it started from.
    models.release(work.connection, work.job.id)
    summary = model.card.model_dump(include={"trained_on", "cpu_seconds", "validation_mcc"})
    return {"model": used.model_dump(), "summary": summary}


def _labels_at(key: str) -> Labels:
    with storage.local_copy(key, LABELS_FILE) as path:
        return read_labels(path)


class _Watcher:
    """Follows a training: stores its checkpoints, shows its progress, and stops it if dismissed."""

    def __init__(self, work: Work, folder: Path) -> None:
        self.folder, self._work = folder, work
        self._key = f"{storage.uploads_of(work.job.id)}/checkpoints.zip"
        self._reported_at, self._message = -math.inf, "Training"

    def restore(self) -> None:
        self.folder.mkdir()
        if storage.size_of(self._key) is not None:
            with storage.reading(self._key) as file, zipfile.ZipFile(file) as archive:
                archive.extractall(self.folder)

    def __call__(self, stage: str, share: float, ended: Round | None) -> None:
        if not ended and time.monotonic() - self._reported_at < _REPORT_SECONDS:
            return
        # This also fails if the task's lock was lost, and so may be another worker's by now.
        self._work.allow(_SILENT_SECONDS)
        if ended:
            self._store()
            loss = f"validation loss {ended.validation_loss:.3f}"
            self._message = f"Training: {stage}, epoch {ended.epochs:.4g}, {loss}"
        self._work.report(share, self._message)
        self._reported_at = time.monotonic()

    def _store(self) -> None:
        with storage.writing(self._key) as file, zipfile.ZipFile(file, "w") as archive:
            for path in self.folder.rglob("*"):
                archive.write(path, path.relative_to(self.folder))


STAGES = [
    Stage(START, "Copying the labels", _copy_labels),
    Stage("train", WAITING_FOR_GPU, _train, weight=99, queue=lambda _: "gpu"),
]
