"""The shipped detector on the test tiles. To retrain it: .venv/bin/python -m benchmarks.detector"""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torchvision.models.detection.roi_heads import paste_masks_in_image

from benchmarks import reference, taught
from scalewright import villages
from scalewright.villages.detector.card import SHIPPED_FILE
from scalewright.villages.parameters import DEFAULT_BACKBONE

ANNOTATIONS = reference.FOLDER / "data" / "imagery" / "building_tiles" / "annotations.json"
EPOCHS = 30


def trained(backbone: str = DEFAULT_BACKBONE, epochs: int = EPOCHS) -> villages.Detector:
    return villages.train_detector(
        villages.CocoExamples(ANNOTATIONS, "train"),
        backbone=backbone,
        held_back=0,
        epochs=epochs,
        progress=taught.print_rounds,
    )


def accuracy(
    scratch: Path, detector: villages.Detector | None = None
) -> Iterator[dict[str, object]]:
    """Scored by COCO's own tool."""
    detector = detector or villages.Detector.load()
    with redirect_stdout(io.StringIO()):
        truth = COCO(str(ANNOTATIONS))
        tiles = [it for it in truth.imgs.values() if it["split"] == "test"]
        found = truth.loadRes([it for tile in tiles for it in _answers(detector, tile)])
    for place in ["all", *sorted({it["place"] for it in tiles})]:
        ids = [it["id"] for it in tiles if place in ("all", it["place"])]
        counts = {"place": place, "tiles": len(ids), "buildings": len(truth.getAnnIds(ids))}
        yield counts | {
            f"{name} AP50": _ap50(truth, found, kind, ids)
            for name, kind in (("box", "bbox"), ("mask", "segm"))
        }


def _answers(detector: villages.Detector, tile: dict) -> Iterator[dict]:
    pixels = np.asarray(Image.open(ANNOTATIONS.parent / tile["file_name"]).convert("RGB"))
    ((boxes, scores, masks),), _ = detector.find(pixels.transpose(2, 0, 1)[None], 0.05)
    with torch.inference_mode():
        pasted = paste_masks_in_image(masks[:, None].cpu(), boxes.cpu(), pixels.shape[:2])[:, 0]
    for (left, top, right, bottom), score, shares in zip(
        boxes.tolist(), scores, pasted, strict=True
    ):
        yield {
            "image_id": tile["id"],
            "category_id": 1,
            "score": float(score),
            "bbox": [left, top, right - left, bottom - top],
            "segmentation": mask.encode(np.asfortranarray(shares.numpy() > 0.5)),
        }


def _ap50(truth: COCO, found: COCO, kind: str, ids: list[int]) -> float:
    with redirect_stdout(io.StringIO()):
        scoring = COCOeval(truth, found, kind)
        scoring.params.imgIds = ids
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return round(float(scoring.stats[1]), 3)


if __name__ == "__main__":
    trained().save(SHIPPED_FILE, overwrite=True)
