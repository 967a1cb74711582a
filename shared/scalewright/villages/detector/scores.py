"""How well found boxes match the true ones."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchvision.ops import box_iou

from scalewright.villages.detector.network import Found


def hits(found: Sequence[Found], truths: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """All scores from the highest, and whether each box claimed a true one with an IoU of 0.5."""
    claims = []
    for (boxes, _, _), truth in zip(found, truths, strict=True):
        overlaps = box_iou(boxes.float().cpu(), truth.cpu())
        for row in overlaps:
            claims.append(is_hit := bool((row >= 0.5).any()))
            if is_hit:
                overlaps[:, row.argmax()] = 0
    scores, order = torch.cat([it.scores.cpu() for it in found]).sort(descending=True, stable=True)
    return scores, torch.tensor(claims, dtype=torch.bool)[order]


def ap50(found: Sequence[Found], truths: Sequence[Tensor]) -> float:
    """Average precision as COCO defines it: the mean over 101 levels of recall."""
    right = hits(found, truths)[1].cumsum(0).double()
    precision = (right / torch.arange(1, len(right) + 1)).flip(0).cummax(0).values.flip(0)
    recall = right / max(1, sum(map(len, truths)))
    reached = torch.searchsorted(recall, torch.arange(101).double() / 100)
    return float(torch.cat([precision, torch.zeros(1)])[reached].mean())
