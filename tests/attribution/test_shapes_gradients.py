import subprocess
import sys

import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients

from scalewright.attribution.shapes.activations import activations_of, layers_of
from scalewright.attribution.shapes.figure import attribution_figure
from scalewright.attribution.shapes.gradients import BASELINES, Attributor
from scalewright.resunet.architecture import RIM, Architecture
from scalewright.resunet.network import ResUNet

SLIM = Architecture.of("slim", width=4)


@pytest.fixture(scope="module")
def network():
    """Random, and with batch norms that do something."""
    torch.manual_seed(0)
    network = ResUNet(SLIM)
    with torch.no_grad():
        for _ in range(10):
            network(torch.rand(2, 2, 72, 72).round())
    return network.eval()


def window(rows, columns):
    inputs = np.zeros((2, rows, columns), np.float32)
    inputs[0, 44:-44, 44:-44], inputs[1, 20:41, 30:70] = 1, 1
    return inputs


def one_pixel(inputs, row, column):
    target = np.zeros_like(inputs[0])
    target[row, column] = 1
    return target


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.parametrize(("columns", "is_whole"), [(120, True), (120, False), (288, True)])
def test_crops_and_tiles_give_what_captum_does_on_the_whole_window(
    network, columns, is_whole, baseline
):
    inputs = window(96, columns)
    target = inputs[0] if is_whole else one_pixel(inputs, 45, 59)
    weights, ends = torch.tensor(target[RIM:-RIM, RIM:-RIM]), torch.tensor(inputs[None])

    def total(windows):
        return (network(windows)[:, 0].sigmoid() * weights).sum((1, 2))

    found = Attributor(network, SLIM).attribute(inputs, target, baseline)
    expected = IntegratedGradients(total).attribute(ends, baseline, internal_batch_size=5)[0]
    change = (total(ends) - total(torch.full_like(ends, baseline))).item()
    assert found.value == pytest.approx(total(ends).item(), rel=1e-4)
    assert found.values.sum() == pytest.approx(change, rel=0.02)
    assert found.is_complete
    assert np.corrcoef(found.values.ravel(), expected.detach().ravel())[0, 1] > 0.99


def test_a_pixel_needs_only_its_receptive_field(network):
    inputs = window(160, 200)
    found = Attributor(network, SLIM).attribute(inputs, one_pixel(inputs, 77, 101), 0.5)
    assert np.ptp(found.values.any(axis=0).nonzero(), axis=1).max() < 72


def test_the_callers_network_is_left_as_it_was(network):
    before = {name: it.clone() for name, it in network.state_dict().items()}
    Attributor(network, SLIM)
    torch.testing.assert_close(network.state_dict(), before)
    assert all(it.requires_grad for it in network.parameters())


def test_every_layer_can_be_shown_and_is_bounded_by_a_patch(network):
    names = [name for name, _ in network.named_modules() if name]
    inputs, layers = window(96, 800), layers_of(network, names)
    for target in (inputs[0], one_pixel(inputs, RIM, 800 - RIM - 1)):
        found = activations_of(network, layers, inputs, target)
        assert list(found) == names
        assert all(0 < min(it.maps.shape) <= max(it.maps.shape) <= 256 for it in found.values())
    # The ReLU after it works in place.
    assert found["conv1.residual.1"].maps.min() < 0


def test_activations_are_of_the_ground_around_the_target(network):
    inputs = window(136, 144)
    target = one_pixel(inputs, 60, 80)
    (logits,) = activations_of(network, layers_of(network, ["head"]), inputs, target)["head"].maps
    expected = Attributor(network, SLIM).probabilities(inputs)[48:73, 68:93]
    np.testing.assert_allclose(1 / (1 + np.exp(-logits)), expected, atol=1e-5)


def test_the_figure_shows_truth_in_red_and_prediction_in_green(network):
    inputs = window(96, 104)
    found = {0.0: Attributor(network, SLIM).attribute(inputs, inputs[0], 0.0)}
    figure = attribution_figure(inputs, inputs[0], found, truth=np.roll(inputs[0], 2, axis=1))
    (panel,) = (it for it in figure.axes if it.get_title("left").startswith("Truth"))
    colours, counts = np.unique(
        panel.images[0].get_array().data.reshape(-1, 3), axis=0, return_counts=True
    )
    assert colours[1:].tolist() == [[0, 1, 0], [1, 0, 0], [1, 1, 0]]
    assert counts[1:].tolist() == [16, 16, 112]


def test_gradients_need_no_geo_stack():
    code = "import sys, scalewright.attribution.shapes.gradients; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"geopandas", "shapely", "numba", "rasterio"} & set(loaded)
