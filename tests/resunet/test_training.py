from functools import cache

import numpy as np
import pytest
import shapely
import torch

from scalewright import generalise, resunet
from scalewright.errors import InputError
from scalewright.resunet import Pair, ShapeModel, train
from scalewright.resunet.loss import soft_boundary_iou
from scalewright.resunet.pairs import Examples
from scalewright.resunet.scores import boundary_iou
from scalewright.threads import thread_pool
from tests.resunet.outlines import porched_village
from tests.support import box, closed_block, houses

BRIEF = {"scale": 10_000, "width": 2, "epochs": 11}


def village():
    return Pair(*porched_village(40, 0))


@cache
def brief():
    return train(village(), **BRIEF)


def same_weights(one, other):
    return all(np.array_equal(it, other.tensors[name]) for name, it in one.tensors.items())


def examples(*maps, scale=10_000):
    with thread_pool(1) as pool:
        return Examples.of(Pair(*maps), scale, pool)


def test_fine_tuning_teaches_another_style_at_another_scale():
    def style(seed):
        source = porched_village(40, seed)[0]
        return source, source.buffer(0.8, join_style="mitre").to_frame("geometry")

    def misfit(model):
        drawn = resunet.predict(source, model=model).geometry.to_numpy()
        return shapely.area(shapely.symmetric_difference(drawn, target.geometry.to_numpy())).mean()

    source, target = style(1)
    model = train(Pair(*style(0)), scale=12_500, start_from=ShapeModel.load(), epochs=20)
    assert misfit(model) < misfit(ShapeModel.load()) / 3
    assert (model.card.scale, model.card.started_from[0].scale) == (12_500, 10_000)


def test_an_interrupted_training_resumes_to_the_very_same_model(tmp_path):
    def interrupt(stage, share, ended):
        if ended:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(village(), **BRIEF, checkpoints=tmp_path, progress=interrupt)
    shares = []
    model = train(
        village(), **BRIEF, checkpoints=tmp_path, progress=lambda *it: shares.append(it[1])
    )
    assert min(shares) > 0.5
    assert same_weights(model, brief())


def test_a_saved_model_opens_as_it_was(tmp_path):
    brief().save(tmp_path / "model")
    opened = ShapeModel.load(tmp_path / "model")
    assert opened.card == brief().card
    assert same_weights(opened, brief())


def test_the_papers_preset_trains_and_predicts():
    model = train(village(), scale=10_000, preset="paper", width=2, epochs=1)
    assert resunet.predict(houses(box(0, 0, 200, 20)), model=model).is_valid.all()


def test_a_merged_block_teaches_its_whole_shape_with_its_courtyard():
    buildings = closed_block()[0]
    found = examples(buildings, generalise(buildings, scale=10_000).buildings[["geometry"]])
    assert len(found.footprints) == len(buildings)
    assert found.is_merged.all()
    assert found.has_hole.all()


def test_a_displaced_target_is_moved_back_and_a_point_symbol_teaches_nothing():
    source = houses(box(0, 0, 20, 15), box(100, 0, 20, 15), box(200, 0, 3, 3))
    target = houses(box(3, 0, 20, 15), box(100.3, 0, 20, 15), shapely.Point(201, 1))
    found = examples(source, target.drop(columns="id"))
    assert sorted(shapely.bounds(found.targets)[:, 0]) == pytest.approx([0, 100.3])
    with pytest.raises(InputError, match="Point symbols"):
        examples(source, source.centroid.to_frame("geometry"))


def test_too_few_buildings_or_a_start_of_another_size_are_refused():
    with pytest.raises(InputError, match="at least 20 redrawn buildings"):
        train(Pair(*porched_village(5, 0)), scale=10_000)
    with pytest.raises(InputError, match="--width 2"):
        train(village(), scale=10_000, start_from=brief())


def test_the_boundary_term_is_boundary_iou_on_hard_masks():
    masks = np.pad(np.random.default_rng(0).random((2, 20, 20)) < 0.9, ((0, 0), (1, 1), (1, 1)))
    soft = soft_boundary_iou(*torch.from_numpy(masks[:, None, None]).float())
    assert float(soft) == pytest.approx(boundary_iou(*masks))
