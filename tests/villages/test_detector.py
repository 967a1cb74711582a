import json

import numpy as np
import pytest
import shapely
import torch
from pycocotools import mask
from torchvision.models.detection import maskrcnn_resnet50_fpn

from scalewright import villages
from scalewright.errors import InputError, SetUpError
from scalewright.villages.detector import hub
from scalewright.villages.detector.card import SHIPPED_FILE
from scalewright.villages.detector.examples import tiles_of
from scalewright.villages.detector.mosaics import SIDE, Tiles, mosaics, target_of
from scalewright.villages.detector.network import Found
from scalewright.villages.detector.scores import ap50
from scalewright.villages.parameters import DEFAULT_BACKBONE, ImageryParameters
from tests.villages import scenes

SQUARE = [10, 20, 40, 20, 40, 60, 10, 60]
PIXELS = np.asarray(scenes.chip("terrace")).transpose(2, 0, 1)[None]


def coco(folder, *annotations, **image):
    (folder / "images").mkdir(exist_ok=True)
    scenes.chip("terrace").save(folder / "images" / "a.png")
    content = {
        "images": [{"id": 1, "file_name": "a.png"} | image],
        "annotations": [{"image_id": 1, "category_id": 1} | it for it in annotations],
        "categories": [{"id": 1, "name": "Building"}, {"id": 2, "name": "tree"}],
    }
    (path := folder / "coco.json").write_text(json.dumps(content), "utf-8-sig")
    return villages.CocoExamples(path)


def boxes_in(examples):
    (buildings,) = tiles_of([examples], 0.3, ImageryParameters()).buildings
    return target_of(buildings)["boxes"].tolist()


def test_outlines_and_run_length_masks_give_the_same_building(tmp_path):
    pixels = np.zeros((scenes.PLOT, scenes.PLOT), np.uint8, order="F")
    pixels[20:60, 10:40] = 1
    packed = mask.encode(pixels) | {"counts": mask.encode(pixels)["counts"].decode()}
    changes = np.flatnonzero(np.diff(pixels.ravel("F"), prepend=0, append=1))
    listed = packed | {"counts": np.diff(changes, prepend=0).tolist()}
    tree = {"category_id": 2, "segmentation": [[70, 70, 90, 70, 90, 90]]}
    for drawn in ([SQUARE], packed, listed):
        assert boxes_in(coco(tmp_path, {"segmentation": drawn}, tree)) == [[10, 20, 40, 60]]


def test_images_are_brought_to_the_detectors_pixel_size(tmp_path):
    examples = coco(tmp_path, {"segmentation": [SQUARE]}, gsd_m=0.6, file_name="C:\\x\\a.png")
    assert boxes_in(examples) == [[20, 40, 80, 120]]


@pytest.mark.parametrize(
    ("annotation", "image", "cause"),
    [
        ({"bbox": [1, 1, 9, 9]}, {}, "no segmentation"),
        ({"segmentation": [SQUARE]}, {"file_name": "b.png"}, "b.png is neither"),
        ({"segmentation": [SQUARE]}, {"split": "Test"}, "No building"),
        ({"segmentation": "square"}, {}, "not a COCO file"),
    ],
)
def test_unusable_examples_are_refused_with_the_cause(tmp_path, annotation, image, cause):
    with pytest.raises(InputError, match=cause):
        boxes_in(coco(tmp_path, annotation, **image))


def test_footprints_in_another_crs_fall_on_their_roofs(tmp_path):
    scene = scenes.scene(tmp_path / "a.tif", ["terrace"] * 6)
    examples = villages.MappedExamples(
        villages.open_imagery(scene.path), scene.footprints.to_crs(4326)
    )
    images, buildings = tiles_of([examples], 0.3, ImageryParameters())
    is_roof = images[:, 2] > 150
    assert ((buildings > 0) & is_roof).sum() > 0.93 * ((buildings > 0) | is_roof).sum()


@pytest.mark.parametrize("seed", range(4))
def test_a_mosaics_buildings_stay_on_their_roofs(seed):
    torch.manual_seed(seed)
    buildings = torch.zeros(1, SIDE, SIDE, dtype=torch.int16)
    buildings[0, 30:90, 20:200], buildings[0, 150:230, 100:140] = 1, 2
    images, numbers = mosaics(
        Tiles((255 * (buildings > 0)).byte().repeat(1, 3, 1, 1), buildings), 2, 256
    )
    assert ((images.mean(1) > 0.4) == (numbers > 0)).float().mean() > 0.98
    # No number is shared by the buildings of two tiles.
    assert all(it["masks"].sum((1, 2)).max() < 60 * 180 * 2.4 for it in map(target_of, numbers))


def test_average_precision_counts_a_building_once():
    truth = torch.tensor([[0.0, 0, 10, 10], [20, 0, 30, 10]])
    found = Found(truth[[0, 0, 1]], torch.tensor([0.9, 0.8, 0.7]), torch.empty(0))
    assert ap50([found], [truth]) == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert ap50([Found(truth[:0], torch.empty(0), torch.empty(0))], [truth]) == 0


def test_fine_tuning_changes_the_heads_and_not_the_backbone(tmp_path):
    scene = scenes.scene(tmp_path / "a.tif", ["round"] * 4, across=2)
    examples = villages.MappedExamples(villages.open_imagery(scene.path), scene.footprints)
    shipped = villages.Detector.load()
    before = shipped.maps(PIXELS, 3)
    villages.train_detector(examples, epochs=2).save(tmp_path / "own.safetensors")
    own = villages.Detector.load(tmp_path / "own.safetensors")
    assert (own.card.started_from, own.card.buildings) == (shipped.digest, 16)
    assert own.tensors.keys() == shipped.tensors.keys()
    assert 0 < (own.maps(PIXELS, 3) - before).abs().mean() < before.abs().mean() / 2
    torch.testing.assert_close(shipped.maps(PIXELS, 3), before, atol=1e-4, rtol=0)
    assert SHIPPED_FILE.stat().st_size < 25e6


def test_a_level_alone_is_that_of_the_whole_pyramid():
    detector = villages.Detector.load()
    for level, maps in detector.find(PIXELS, 0.5)[1].items():
        assert maps.shape == (1, 256, scenes.PLOT >> level, scenes.PLOT >> level)
        torch.testing.assert_close(detector.maps(PIXELS, level), maps)


@pytest.mark.parametrize("colour", [(124, 116, 104), (140, 130, 115), (0, 0, 0)])
def test_smooth_mud_nearby_hides_no_building(colour):
    mud = np.broadcast_to(np.uint8(colour)[:, None, None], PIXELS.shape)
    detector = villages.Detector.load()
    (alone,), levels = detector.find(PIXELS, 0.1)
    (beside,), muddy = detector.find(np.concatenate([PIXELS, mud], axis=3), 0.1)
    assert len(beside.boxes) >= len(alone.boxes) / 2 > 0
    assert all(muddy[it].abs().max() < 8 * levels[it].abs().max() for it in levels)


def test_torchvisions_own_weights_open(tmp_path):
    theirs = maskrcnn_resnet50_fpn(weights_backbone=None, num_classes=2).eval()
    torch.save({"epoch": 3, "model": theirs.state_dict()}, path := tmp_path / "mine.pth")
    with torch.no_grad():
        expected = theirs.backbone(theirs.transform.normalize(torch.tensor(PIXELS) / 255))["1"]
    found = villages.Detector.load(path).maps(PIXELS, 3).cpu()
    assert (found - expected).abs().mean() < 0.01 * expected.abs().mean()
    torch.save(shapely.Point(0, 0), path)
    with pytest.raises(InputError, match="not the state dict"):
        villages.Detector.load(path)


def test_a_folder_of_backbones_is_used_in_place_of_the_hub(tmp_path, monkeypatch):
    monkeypatch.setenv(hub.FOLDER_SETTING, str(tmp_path))
    with pytest.raises(SetUpError, match="fetch-backbone"):
        hub.located(DEFAULT_BACKBONE)
    villages.fetch_backbone(folder=tmp_path)
    assert hub.located(DEFAULT_BACKBONE) == tmp_path / DEFAULT_BACKBONE
    with pytest.raises(InputError, match="no backbone's name"):
        hub.located("../elsewhere")


def test_other_weights_under_the_backbones_name_are_refused():
    shipped = villages.Detector.load()
    other = villages.Detector(shipped.card.model_copy(update={"backbone_digest": "0"}), {})
    with pytest.raises(InputError, match="not those that the detector was trained over"):
        other.maps(PIXELS, 3)
