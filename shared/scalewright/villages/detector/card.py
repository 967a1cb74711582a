"""What a detector says of itself, and its file. This needs no PyTorch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from scalewright.learning.model_files import ModelFormat
from scalewright.learning.regime import Round
from scalewright.villages.parameters import BackboneName

FORMAT_VERSION = 1
SHIPPED_FILE = Path(__file__).with_name("shipped.safetensors")
# That of the paper's imagery, and of the tiles that the shipped detector has learnt from.
PIXEL_M = 0.3

Design = Literal["slim", "maskrcnn_resnet50_fpn", "maskrcnn_resnet50_fpn_v2"]


class Card(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    made_by: str  # the release
    design: Design = "slim"
    # Only a slim detector has these. torchvision's own hold their backbone's weights themselves.
    backbone: BackboneName | None = None
    backbone_digest: str | None = None
    pixel_m: float = Field(PIXEL_M, ge=0.01, le=10)
    tiles: int = 0
    buildings: int = 0
    held_back: int = 0  # of the tiles. With none, rounds were judged on training tiles.
    started_from: str | None = None  # a detector's digest
    trained_on: str | None = None  # cpu or cuda
    history: tuple[Round, ...] = ()  # a round's validation loss is 1 - AP50


FORMAT = ModelFormat("detector", Card, FORMAT_VERSION, "villages train-detector")
