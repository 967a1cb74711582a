"""A model's file: safetensors, with its card as JSON in the header. Nothing is unpickled."""

from dataclasses import dataclass
from pathlib import Path

import pydantic

from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.files.destination import staging
from scalewright.learning.regime import Tensors
from scalewright.parameters import SHIPPED


class _Version(pydantic.BaseModel):
    format_version: int


@dataclass(frozen=True)
class ModelFormat[Card: pydantic.BaseModel]:
    family: str
    card: type[Card]
    version: int
    command: str  # that makes one

    @property
    def _key(self) -> str:
        return f"scalewright.{self.family}"

    def read(self, path: Path) -> tuple[Card, Tensors]:
        safetensors = needing_models("safetensors")
        if not path.is_file():
            raise InputError(f"There is no model file {path}. The shipped model is {SHIPPED!r}.")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                text = (file.metadata() or {})[self._key]
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if (version := _Version.model_validate_json(text).format_version) > self.version:
                raise InputError(
                    f"{path} is a model of format {version}, from a later release. Upgrade."
                )
            return self.card.model_validate_json(text), tensors
        except (safetensors.SafetensorError, OSError, KeyError, pydantic.ValidationError):
            raise InputError(
                f"{path} is damaged, or is not a model from `scalewright {self.command}`."
            ) from None

    def write(self, card: Card, tensors: Tensors, path: Path, *, overwrite: bool) -> None:
        metadata = {self._key: card.model_dump_json()}
        content = needing_models("safetensors.numpy").save(tensors, metadata)
        with staging([path], overwrite=overwrite) as folder:
            (folder / path.name).write_bytes(content)
