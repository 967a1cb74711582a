import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import shapely
import torch

import scalewright
from scalewright.lineage import LABELS
from scalewright.operators import OperatorModel, label, predict
from scalewright.operators.block import inference
from scalewright.operators.block.calibration import Calibrated
from scalewright.operators.block.describing import describe
from scalewright.operators.model import decided
from scalewright.operators.scores import matthews_by_label
from scalewright.threads import thread_pool
from tests.operators.estates import estate
from tests.support import box, helsinki, houses, kotka, row, streets

PROBABILITIES = [f"{name}_probability" for name in LABELS]


def probabilities(buildings, roads=None, **options):
    table = predict(buildings, roads=roads, scale=25_000, **options)
    return table.set_index("source_id").sort_index()[PROBABILITIES].to_numpy()


@pytest.mark.parametrize("scale", [25_000, 50_000])
def test_the_shipped_model_imitates_the_engine_on_a_town_that_it_has_not_seen(scale):
    buildings, roads = kotka()
    result = scalewright.generalise(buildings, roads=roads, scale=scale)
    truth = label(buildings, result, scale=scale).truth()
    table = predict(buildings, roads=roads, scale=scale)
    assert np.mean(list(matthews_by_label(truth, table[list(LABELS)].to_numpy()).values())) > 0.65
    assert np.abs(table[PROBABILITIES].mean().to_numpy() - truth.mean(axis=0)).max() < 0.04
    assert table.attrs["device"] in ("cpu", "cuda")


@pytest.mark.parametrize("units", [1, 7, 16])
def test_onnx_runtime_gives_what_pytorch_does(units):
    shipped = OperatorModel.load()
    model = Calibrated.of(shipped.tensors)
    with thread_pool(1) as pool:
        scene = describe(estate().survey(pool), 0, units, True).scene
    expected = model.eval()(*map(torch.from_numpy, scene)).detach().numpy()
    logits = inference.Predictor(shipped.card, shipped.tensors).logits(scene)
    assert np.allclose(logits, expected, atol=2e-4)


def test_a_huge_block_in_parts_gives_what_it_does_whole(monkeypatch):
    random = np.random.default_rng(0)
    town = houses(*(box(*at, 9, 7, at[0]) for at in random.uniform(0, 1, (900, 2)) * (3000, 90)))
    whole = probabilities(town)
    monkeypatch.setattr(inference, "_MOST_AT_ONCE", 70)
    assert np.allclose(probabilities(town), whole, atol=1.1e-4)


def test_row_order_workers_and_other_blocks_change_nothing():
    buildings, roads = helsinki()
    expected = probabilities(buildings, roads)
    assert (probabilities(buildings[::-1], roads[::-1], workers=2) == expected).all()
    street, far = houses(*row(9, 13)), box(5_000, 0, 9, 9)
    assert np.allclose(
        probabilities(houses(*row(9, 13), far))[:9], probabilities(street), atol=1e-4
    )


@pytest.mark.parametrize("crs", [4326, 3857])
def test_another_crs_gives_the_same_decisions(crs):
    buildings, roads = helsinki()
    one, other = (
        predict(it, roads=roads, scale=25_000)[list(LABELS)]
        for it in (buildings, buildings.to_crs(crs))
    )
    assert (one == other).to_numpy().mean() > 0.995


@pytest.mark.parametrize(
    "shapes",
    [
        [],
        [box(0, 0, 5, 5)],
        [box(0, 0, 9, 9), box(4, 4, 9, 9)],
        [box(0, 0, 9, 9), box(0, 0, 9, 9)],
        [box(0, 0, 9, 9), box(2, 2, 5, 5)],
        [box(-3, -3, 6, 6), box(0, 40, 9_000, 0.01)],
        [shapely.Polygon([(0, 0), (9, 9), (9, 0), (0, 9)]), None, shapely.Point(1, 1)],
        [shapely.MultiPolygon([box(0, 0, 9, 9), box(900, 0, 30, 30)])],
    ],
)
@pytest.mark.parametrize("roads", [None, streets([(-50, 0), (50, 0)])])
def test_every_row_of_an_awkward_layer_gets_an_answer(shapes, roads):
    table = predict(houses(*shapes), roads=roads, scale=25_000)
    assert table["source_id"].tolist() == list(range(len(shapes)))
    assert table[PROBABILITIES].apply(pd.Series.between, args=(0, 1)).all(axis=None)
    assert table["elimination"][~(table.area > 0) & table.is_valid | table.geometry.isna()].all()


def test_no_building_is_both_eliminated_and_something_else():
    chances = np.array([[0.6, 0, 0, 0.5, 0.55], [0.5, 0, 0, 0.5, 0.55], [0.9, 0, 0, 0, np.nan]])
    assert decided(chances, np.full(5, 0.45)).tolist() == [
        [True, False, False, True, False],
        [False, False, False, False, True],
        [True, False, False, False, False],
    ]


def test_a_scale_that_the_model_has_not_learnt_is_noted():
    (note,) = predict(houses(box(0, 0, 9, 9)), scale=100_000).attrs["notes"]
    assert "may be wrong at 1:100,000" in note


def test_predicting_needs_no_torch_and_the_network_no_geo_stack():
    def imports(code, module):
        probe = f"import sys; {code}; sys.exit({module!r} in sys.modules)"
        return subprocess.call([sys.executable, "-c", probe])

    loading = (
        "from scalewright.operators import OperatorModel, predict; OperatorModel.load().device"
    )
    assert not imports(loading, "torch")
    modules = ("operators.block.network", "learning.muon", "learning.exporting")
    parts = ", ".join(f"scalewright.{it}" for it in modules)
    assert not imports(f"import {parts}", "shapely")
