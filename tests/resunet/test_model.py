import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from scalewright import resunet
from scalewright.errors import InputError
from scalewright.operators import OperatorModel
from scalewright.resunet import ShapeModel
from scalewright.resunet.architecture import PATCH, RIM, Architecture
from scalewright.resunet.model import SHIPPED_FILE
from scalewright.resunet.network import ResUNet, network_of
from tests.resunet.outlines import view_of
from tests.support import DATA, box, houses


def in_one_pass(model, inputs):
    with torch.no_grad():
        logits = network_of(model.card.architecture, model.tensors)(torch.from_numpy(inputs)[None])
    return np.pad(logits[0, 0].sigmoid().numpy(), RIM)


def test_a_window_gives_what_a_whole_patch_of_the_same_ground_would():
    model, view = ShapeModel.load(), view_of(box(0, 0, 12, 9).union(box(2, 0, 2, 11)))
    patch = np.random.default_rng(0).random((2, PATCH, PATCH), np.float32)
    window = tuple(slice(64, 64 + side) for side in view.grid.shape)
    patch[:, *window] = view.inputs
    whole = in_one_pass(model, patch)[window] * view.in_reach
    assert model.probabilities([view])[0] == pytest.approx(whole, abs=1e-4)


def test_a_building_larger_than_a_patch_has_no_seams():
    hall = box(0, 0, 230, 120).difference(box(30, 30, 170, 60)).union(box(91, -1, 2, 2))
    model, view = ShapeModel.load(), view_of(hall)
    assert min(view.grid.shape) > PATCH
    whole = in_one_pass(model, view.inputs) * view.in_reach
    assert np.abs(model.probabilities([view])[0] - whole).max() < 1e-4
    [drawn] = resunet.predict(houses(hall)).geometry
    assert [len(it.coords) for it in (drawn.exterior, *drawn.interiors)] == [5, 5]


def test_an_answer_does_not_depend_on_its_batch():
    model, views = ShapeModel.load(), [view_of(box(0, 0, 10 + k / 9, 8, k)) for k in range(5)]
    for view, answer in zip(views, model.probabilities(views), strict=True):
        assert answer == pytest.approx(model.probabilities([view])[0], abs=1e-5)


def test_the_papers_preset_has_its_size():
    network = ResUNet(Architecture.of("paper")).eval()
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 2, PATCH, PATCH))
    assert 85e9 < counter.get_total_flops() < 95e9


def test_a_model_of_format_1_gives_the_answers_that_it_gave():
    model = ShapeModel.load(DATA / "resunet_v1.safetensors")
    view = view_of(box(0, 0, 14, 9, 20).union(box(3, -2, 2, 3, 20)), box(15, 3, 8, 8, 25))
    expected = np.load(DATA / "resunet_v1_answers.npz")["probabilities"]
    assert model.probabilities([view])[0] == pytest.approx(expected, abs=1e-4)
    assert in_one_pass(model, view.inputs) * view.in_reach == pytest.approx(expected, abs=1e-4)


def test_a_file_of_another_kind_or_a_damaged_one_is_refused(tmp_path):
    (cut := tmp_path / "cut.safetensors").write_bytes(SHIPPED_FILE.read_bytes()[:9_000])
    for path in (cut, DATA / "model_v1.safetensors", DATA / "result_v1.gpkg"):
        with pytest.raises(InputError, match="not a model from `scalewright resunet train`"):
            ShapeModel.load(path)
    with pytest.raises(InputError, match="not a model from `scalewright operators train`"):
        OperatorModel.load(SHIPPED_FILE)


def test_predicting_needs_no_torch_and_the_network_no_geo_stack():
    def imports(code, module):
        probe = f"import sys; {code}; sys.exit({module!r} in sys.modules)"
        return subprocess.call([sys.executable, "-c", probe])

    loading = "from scalewright.resunet import ShapeModel, predict; ShapeModel.load().device"
    assert not imports(loading, "torch")
    assert not imports("import scalewright.resunet.network, scalewright.resunet.loss", "shapely")
