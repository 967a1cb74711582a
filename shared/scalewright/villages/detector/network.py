"""torchvision's Mask R-CNN, with a 256-channel FPN over a frozen backbone, and slim heads."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNPredictor
from torchvision.models.detection.roi_heads import RoIHeads
from torchvision.models.detection.rpn import RegionProposalNetwork, RPNHead
from torchvision.ops import Conv2dNormActivation, FeaturePyramidNetwork, MultiScaleRoIAlign

from scalewright.villages.detector.backbone import Backbone

CHANNELS = 256
LEVELS = (2, 3, 4, 5)
# The weights under this name are the hub's, and are not stored with a detector.
FROZEN = "backbone.body.frozen."
_SLIM = 64
_HIDDEN = 512
_ANCHORS = ((14, 22), (34, 52), (80, 120), (180, 270))
_LEAST_SCORE = 0.05
# ImageNet's training paints over parts of images in their mean colour. So smooth mud drives
# some early channels to a thousand deviations, and false proposals would crowd out every building.
_MOST_DEVIATIONS = 30
# For each 256 × 256 pixels. The densest of the reference tiles has 60 buildings.
_PROPOSALS, _BUILDINGS, _TAUGHT_BOXES = 300, 100, 96


class Found(NamedTuple):
    """The buildings of one image, the surest first."""

    boxes: Tensor  # (n, 4): left, top, right and bottom, in pixels
    scores: Tensor
    masks: Tensor  # (n, 28, 28): probabilities over each box


class _Body(nn.Module):
    """The backbone's stages, standardised: some backbones have a few enormous channels."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.frozen = backbone
        self.norms = nn.ModuleList(nn.BatchNorm2d(it, affine=False) for it in backbone.channels)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        stages = [norm(it) for norm, it in zip(self.norms, self.frozen(images), strict=True)]
        bounded = [it.clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS) for it in stages[:2]]
        return {str(k): stage for k, stage in enumerate(bounded + stages[2:])}


class _Pyramid(nn.Module):
    out_channels = CHANNELS

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.body = _Body(backbone)
        self.fpn = FeaturePyramidNetwork(backbone.channels, CHANNELS, norm_layer=nn.BatchNorm2d)
        # A full convolution of the finest level would cost half as much as the whole backbone.
        self.fpn.layer_blocks[0] = Conv2dNormActivation(
            CHANNELS, CHANNELS, groups=CHANNELS, activation_layer=None
        )

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return self.fpn(self.body(images))


class _NarrowPool(MultiScaleRoIAlign):
    """Narrows the levels before it pools the boxes, which on a processor is the costly part."""

    def __init__(self, side: int) -> None:
        super().__init__([str(k) for k in range(len(LEVELS))], side, sampling_ratio=2)
        self.narrowing = nn.ModuleList(Conv2dNormActivation(CHANNELS, _SLIM, 1) for _ in LEVELS)

    def forward(self, pyramid: dict[str, Tensor], *boxes_and_sizes: list) -> Tensor:
        levels = zip(pyramid.items(), self.narrowing, strict=True)
        narrow = {name: narrowed(it).contiguous() for (name, it), narrowed in levels}
        return super().forward(narrow, *boxes_and_sizes)


def slim_network(backbone: Backbone) -> MaskRCNN:
    """With new weights in all but the backbone."""
    anchors = AnchorGenerator(_ANCHORS, ((0.5, 1.0, 2.0),) * len(_ANCHORS))
    proposer = RPNHead(_SLIM, anchors.num_anchors_per_location()[0])
    proposer.conv.insert(0, nn.Sequential(nn.Conv2d(CHANNELS, _SLIM, 1), nn.ReLU()))
    summary = [nn.Flatten(), nn.Linear(_SLIM * 7 * 7, _HIDDEN), nn.ReLU()]
    return MaskRCNN(
        _Pyramid(backbone),
        image_mean=backbone.mean,
        image_std=backbone.std,
        rpn_anchor_generator=anchors,
        rpn_head=proposer,
        box_roi_pool=_NarrowPool(7),
        box_head=_convolutions(3).extend(summary),
        box_predictor=FastRCNNPredictor(_HIDDEN, 2),
        box_positive_fraction=0.33,
        mask_roi_pool=_NarrowPool(14),
        mask_head=_convolutions(4),
        mask_predictor=MaskRCNNPredictor(_SLIM, _SLIM, 2),
    )


def _convolutions(depth: int) -> nn.Sequential:
    return nn.Sequential(*(Conv2dNormActivation(_SLIM, _SLIM) for _ in range(depth)))


def normalised(network: MaskRCNN, images: Tensor) -> Tensor:
    """Takes (n, 3, rows, columns) from 0 to 1. This replaces torchvision's resize to 800 pixels."""
    return network.transform.normalize(images).contiguous(memory_format=torch.channels_last)


def level_of(network: MaskRCNN, images: Tensor, level: int) -> Tensor:
    """One level of the pyramid, without the cost of the finer ones."""
    fpn, first = network.backbone.fpn, LEVELS.index(level)
    stages = list(network.backbone.body(normalised(network, images)).values())
    merged = fpn.inner_blocks[-1](stages[-1])
    for k in reversed(range(first, len(stages) - 1)):
        merged = fpn.inner_blocks[k](stages[k]) + nn.functional.interpolate(merged, scale_factor=2)
    return fpn.layer_blocks[first](merged)


def found_in(
    network: MaskRCNN, images: Tensor, pyramid: dict[str, Tensor], least_score: float = _LEAST_SCORE
) -> list[Found]:
    """Masks stay the size of their boxes: torchvision would paste each into a whole image."""
    rpn, heads = _sized_for(network, images)
    rpn.score_thresh, heads.score_thresh = _LEAST_SCORE, least_score
    proposals, _ = rpn(listed := _listed(images), pyramid)
    answers, _ = heads(pyramid, proposals, listed.image_sizes)
    return [Found(it["boxes"], it["scores"], it["masks"][:, 0]) for it in answers]


def losses_of(network: MaskRCNN, images: Tensor, targets: list[dict[str, Tensor]]) -> Tensor:
    rpn, heads = _sized_for(network, images)
    pyramid, rpn.score_thresh = network.backbone(normalised(network, images)), 0.0
    proposals, proposing = rpn(listed := _listed(images), pyramid, targets)
    _, refining = heads(pyramid, proposals, listed.image_sizes, targets)
    return torch.stack([*proposing.values(), *refining.values()])


def _sized_for(network: MaskRCNN, images: Tensor) -> tuple[RegionProposalNetwork, RoIHeads]:
    """torchvision's counts are for an image, whatever its size. Ours follow the ground shown."""
    tiles = math.ceil(images[0, 0].numel() / 256**2)
    rpn, heads = network.rpn, network.roi_heads
    rpn._pre_nms_top_n = dict.fromkeys(("training", "testing"), 2 * _PROPOSALS * tiles)
    rpn._post_nms_top_n = dict.fromkeys(("training", "testing"), _PROPOSALS * tiles)
    heads.fg_bg_sampler.batch_size_per_image = _TAUGHT_BOXES * tiles
    heads.detections_per_img = _BUILDINGS * tiles
    return rpn, heads


def _listed(images: Tensor) -> ImageList:
    return ImageList(images, [tuple(images.shape[-2:])] * len(images))
