"""The client's methods for a project's models, of any family."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scalewright.api import MODEL_FILE, Job, ModelList, ModelVersion
from scalewright.client.calling import ModelLike, path_of
from scalewright.client.jobs import JobCaller
from scalewright.client.packing import packed
from scalewright.errors import NotFoundError


class ModelCaller(JobCaller):
    def import_model(
        self, path: str | Path, *, name: str, progress: Callable[[Job], None] | None = None
    ) -> ModelVersion:
        """Upload a model's file, and wait until it is that name's next version."""
        job = self._upload("/models", packed(Path(path), compress=False), {"name": name})
        job = self.wait(job, progress=progress)
        return self.model((job.outputs or {})["model"]["id"])

    def model(self, model: ModelLike) -> ModelVersion:
        return ModelVersion.model_validate_json(self._call("GET", path_of("models", model)).content)

    def models(self) -> list[ModelVersion]:
        """Every version, by name."""
        return ModelList.model_validate_json(self._call("GET", "/models").content).models

    def export_model(self, model: ModelLike, path: str | Path, *, overwrite: bool = False) -> Path:
        """Download the file that its class loads, as in `OperatorModel.load`."""
        names = {Path(path): MODEL_FILE}
        return self._fetch(path_of("models", model), names, overwrite=overwrite)[0]

    def delete_model(self, model: ModelLike) -> None:
        """Delete one version. Raises `StateError` while a job needs it."""
        # By id, since a repeated request by name would delete the version before it too.
        path = path_of("models", self.model(model))
        with suppress(NotFoundError):
            self._call("DELETE", path)
