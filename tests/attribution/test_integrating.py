import pytest
import torch
from captum.attr import IntegratedGradients
from torch import nn

from scalewright.attribution import integrating
from scalewright.attribution.integrating import MOST_STEPS, integrated
from scalewright.errors import SetUpError

ONE, ZERO = (torch.ones(1),), (torch.zeros(1),)


class Network(nn.Module):
    """It has room for so many examples at once, as if on a GPU."""

    def __init__(self, room=1_000):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Linear(10, 32), nn.ReLU(), nn.Linear(32, 1))
        self.room, self.batches = room, []

    def forward(self, grid, row):
        self.batches.append(len(row))
        if len(row) > self.room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return (10 * self.layers(torch.cat([grid.flatten(1), row], 1))[:, 0]).sigmoid()


INPUTS = torch.linspace(-3, 4, 6).reshape(2, 3), torch.linspace(2, -5, 4)
BASELINES = torch.full((2, 3), 0.5), torch.zeros(4)


def test_it_agrees_with_captum_in_very_many_steps():
    found = integrated(Network(), INPUTS, BASELINES, batch=8)
    ends, starts = (tuple(it[None] for it in side) for side in (INPUTS, BASELINES))
    expected = IntegratedGradients(Network()).attribute(ends, starts, n_steps=500)
    assert (found.value, found.baseline_value) == pytest.approx(
        [Network()(*it).item() for it in (ends, starts)], abs=1e-6
    )
    change = found.value - found.baseline_value
    missed = sum(it.sum().item() for it in found.attributions) - change
    assert found.error == pytest.approx(abs(missed / change), abs=1e-5)
    assert found.is_complete
    for ours, theirs in zip(found.attributions, expected, strict=True):
        torch.testing.assert_close(ours, theirs[0], atol=0.02 * abs(change), rtol=0)


def test_steps_go_where_the_function_changes_and_none_is_repeated():
    places = []

    def steep(x):
        places.extend(x[:, 0].tolist())
        return (2_000 * (x[:, 0] - 0.3)).sigmoid()

    found = integrated(steep, ONE, ZERO, batch=4)
    assert found.is_complete
    assert found.steps == len(places) == len(set(places)) < 50


def test_errors_that_cancel_do_not_pass():
    def up_and_down(x):
        # Both edges lie between the first steps, so those miss +1 and -1, and add up exactly.
        return (900 * (x[:, 0] - 0.28)).sigmoid() - (900 * (x[:, 1] - 0.72)).sigmoid() + x[:, 2]

    found = integrated(up_and_down, (torch.ones(3),), (torch.zeros(3),), batch=8)
    assert found.attributions[0].tolist() == pytest.approx([1, -1, 1], abs=0.05)


def test_a_jump_that_no_gradient_shows_is_reported():
    found = integrated(lambda x: x[:, 0] + (x[:, 0] > 0.4), ONE, ZERO, batch=8)
    assert not found.is_complete
    assert found.error == pytest.approx(0.5)


def test_steps_are_limited():
    found = integrated(lambda x: (x[:, 0] * 30_000).sin() + x[:, 0], ONE, ZERO, batch=256)
    assert (found.steps, found.is_complete) == (MOST_STEPS, False)


@pytest.mark.parametrize(
    "function", [lambda x: 0 * x[:, 0], lambda x: 9 + (x[:, 0] * torch.pi).sin()]
)
def test_a_value_that_is_the_baselines_has_a_small_error(function):
    found = integrated(function, ONE, ZERO, batch=8)
    assert found.is_complete
    assert found.attributions[0].item() == pytest.approx(0, abs=1e-3)


def test_gradients_that_do_not_fit_in_memory_are_computed_again():
    size, calls = integrating.KEPT_BYTES // 4 // 10, []

    def square(x):
        calls.append(len(x))
        return x[:, 0] ** 2

    found = integrated(square, (torch.ones(size),), (torch.zeros(size),), batch=1)
    assert sum(calls) == 2 * found.steps - 10
    assert found.attributions[0][:2].tolist() == pytest.approx([1, 0])


def test_running_out_of_memory_halves_the_batch_and_changes_nothing():
    small = Network(room=3)
    found, expected = (integrated(it, INPUTS, BASELINES, batch=16) for it in (small, Network()))
    assert small.batches[:4] == [16, 8, 4, 2]
    assert max(small.batches[3:]) == 2
    assert found.steps == expected.steps
    torch.testing.assert_close(found.attributions, expected.attributions)


def test_running_out_of_memory_for_one_step_says_what_to_do():
    with pytest.raises(SetUpError, match="CUDA_VISIBLE_DEVICES"):
        integrated(Network(room=0), INPUTS, BASELINES, batch=16)


def test_progress_is_told_before_every_pass_and_may_cancel():
    network, shares = Network(), []
    integrated(network, INPUTS, BASELINES, batch=2, progress=shares.append)
    assert len(shares) > len(network.batches)
    assert shares == sorted(shares)
    assert shares[-1] == 1

    def cancel(share):
        if share > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        integrated(network := Network(), INPUTS, BASELINES, batch=2, progress=cancel)
    assert network.batches == [2]
