"""A detector that can be checked by arithmetic: a roof is whatever is redder than grass."""

from types import SimpleNamespace

import numpy as np
import torch
from PIL import Image
from scipy import ndimage

from scalewright.villages.detector.network import Found
from tests.villages.scenes import PIXEL_M


class RoofFinder:
    """Its three channels are the mean red, green and blue of each cell."""

    card = SimpleNamespace(pixel_m=PIXEL_M)
    digest = "roofs"

    def __init__(self):
        self.pixels_seen = 0

    def channels_at(self, level):
        return 3

    def maps(self, images, level):
        self.pixels_seen += images[:, 0].size
        return torch.nn.functional.avg_pool2d(torch.tensor(images).float(), 2**level)

    def find(self, images, least_score):
        maps = self.maps(images, 2)
        levels = {2 + k: torch.nn.functional.avg_pool2d(maps, 2**k) for k in range(4)}
        return [_roofs(image) for image in images], levels


def _roofs(image):
    labels, count = ndimage.label((image[0] > 140) | (image[2] > 140))
    boxes, masks = np.zeros((count, 4), np.float32), np.zeros((count, 28, 28), np.float32)
    for k, (rows, columns) in enumerate(ndimage.find_objects(labels)):
        boxes[k] = columns.start, rows.start, columns.stop, rows.stop
        mask = Image.fromarray(np.float32(labels[rows, columns] == k + 1))
        masks[k] = mask.resize((28, 28), Image.Resampling.BILINEAR)
    # Scores that differ between windows, so that no piece is sure to lose to its whole.
    scores = np.float32(0.5 + boxes.sum(1) * 0.37 % 0.5)
    return Found(*map(torch.tensor, (boxes, scores, masks)))
