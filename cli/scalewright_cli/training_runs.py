"""What the commands that train share: a safe name for the model, progress and checkpoints."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalewright.errors import OutputError
from scalewright.files import check_destination
from scalewright.files.formats import format_by_name
from scalewright.files.tables import is_csv
from scalewright.learning.regime import Round
from scalewright_cli.progress import Bar, Lines, showing_progress, tell

_IMAGES = (".tif", ".tiff", ".jpg", ".jpeg", ".png")


@dataclass(frozen=True)
class Run:
    progress: Bar | Lines
    checkpoints: Path

    def begin(self) -> dict[str, Any]:
        """Ends the reading. Returns the arguments by which a training reports and resumes."""
        self.progress.begin("Training")
        return {"checkpoints": self.checkpoints, "progress": self._report}

    def _report(self, stage: str, share: float, ended: Round | None) -> None:
        self.progress.reach(share)
        if ended:
            tell(
                f"{share:4.0%} of {stage}: epoch {ended.epochs:.3g}, loss "
                f"{ended.training_loss:.4f}, on validation {ended.validation_loss:.4f}"
            )


def check_model_name(out: Path) -> None:
    # With the model's name left out, --overwrite would otherwise replace the last input.
    if format_by_name(out) or is_csv(out) or out.suffix.lower() in _IMAGES:
        raise OutputError(f"{out} is not a name for a model. Put one last: style.safetensors.")


@contextmanager
def training_run(out: Path, inputs: Sequence[Path], *, overwrite: bool) -> Iterator[Run]:
    """The checkpoints are removed only if the run succeeds."""
    check_model_name(out)
    check_destination([out], overwrite=overwrite, inputs=inputs)
    checkpoints = out.with_name(f".{out.name}.checkpoints")
    with showing_progress() as progress:
        progress.begin("Reading")
        yield Run(progress, checkpoints)
    shutil.rmtree(checkpoints, ignore_errors=True)
