"""From examples to a detector."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torchvision.models.detection import MaskRCNN

from scalewright import __version__
from scalewright.errors import InputError
from scalewright.learning.fitting import device
from scalewright.learning.regime import Progress, Regime
from scalewright.villages.detector.backbone import backbone_named
from scalewright.villages.detector.card import Card
from scalewright.villages.detector.examples import Examples, tiles_of
from scalewright.villages.detector.learning import learn
from scalewright.villages.detector.model import Detector
from scalewright.villages.detector.mosaics import Tiles
from scalewright.villages.detector.network import slim_network
from scalewright.villages.parameters import TrainDetectorParameters

FEWEST_BUILDINGS = 10
# By default a new detector sees so many tiles, and one that is fine-tuned a tenth of them.
_TILES_SEEN = {"cpu": 6_000, "cuda": 50_000}
_MOST_EPOCHS = 400
_MOST_HELD = 64
# Tiles are held back in runs, so that few of them adjoin a training tile.
_RUN = 4


def train_detector(
    examples: Examples | Sequence[Examples],
    *,
    start_from: Detector | None = None,
    checkpoints: str | PathLike[str] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    **options: Any,
) -> Detector:
    """Fine-tune a detector, or train a new one if a backbone is named. It uses a GPU if it can.

    Args:
        start_from: The detector to fine-tune. By default the shipped one.
        checkpoints: A folder to save to after each round. The same training resumes from it.
        progress: Called often with the stage, its share done, and any round that has just ended.
        options: See `TrainDetectorParameters`.
    """
    parameters = TrainDetectorParameters.parse(**options)
    torch.manual_seed(parameters.seed)
    network, card = _beginning(parameters.backbone, start_from)
    listed = list(examples) if isinstance(examples, Sequence) else [examples]
    tiles = tiles_of(listed, card.pixel_m, parameters)
    if (
        count := sum(int(it.unique().count_nonzero()) for it in tiles.buildings)
    ) < FEWEST_BUILDINGS:
        raise InputError(
            f"Training needs at least {FEWEST_BUILDINGS} buildings; there are {count}."
        )

    training, held = _split(tiles, parameters.held_back)
    is_new = card.started_from is None
    usual = min(_MOST_EPOCHS, _TILES_SEEN[device()] / len(training.images)) / (1 if is_new else 10)
    folder = Path(checkpoints, _digest(tiles, parameters, card)) if checkpoints else None
    report = progress or (lambda *_: None)
    regime = Regime(parameters.seed, parameters.cpu_minutes, folder, workers, report)
    history = learn(network, training, held, parameters.epochs or usual, is_new, regime)
    facts = {"tiles": len(tiles.images), "buildings": count, "history": tuple(history)}
    facts |= {"held_back": len(tiles.images) - len(training.images), "trained_on": device()}
    return Detector.of(network, card.model_copy(update=facts))


def _beginning(backbone: str | None, start: Detector | None) -> tuple[MaskRCNN, Card]:
    if backbone and start:
        raise InputError(
            "Name a backbone for a new detector, or a detector to fine-tune; not both."
        )
    if backbone:
        frozen = backbone_named(backbone)
        card = Card(made_by=__version__, backbone=backbone, backbone_digest=frozen.digest)
        return slim_network(frozen), card
    start = start or Detector.load()
    origin = {"made_by": __version__, "started_from": start.digest}
    return start.new_network(), start.card.model_copy(update=origin)


def _split(tiles: Tiles, share: float) -> tuple[Tiles, Tiles]:
    """Where too few would be held back to judge by, rounds are judged on training tiles."""
    order = torch.arange(count := len(tiles.images))
    share = min(share, _MOST_HELD / count)
    is_held = (order // _RUN + 1) * share % 1 < share
    if not tiles.buildings[is_held].any() or not tiles.buildings[~is_held].any():
        return tiles, tiles.select(order[:: -(-count // _MOST_HELD)])
    return tiles.select(~is_held), tiles.select(is_held)


def _digest(tiles: Tiles, parameters: TrainDetectorParameters, card: Card) -> str:
    """A name for this very training, so that no other resumes from its checkpoints."""
    digest = hashlib.sha256((parameters.model_dump_json() + card.model_dump_json()).encode())
    for part in tiles:
        digest.update(part.contiguous().numpy().data)
    return digest.hexdigest()[:16]
