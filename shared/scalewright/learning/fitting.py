"""The training loop of every network: seeded, resumable, and stopped early.

It needs PyTorch, safetensors and pydantic, but nothing of the geo stack.
"""

import json
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_swa_multi_avg_fn

from scalewright.learning.regime import Regime, Round, Tensors

_WARM_UP = 0.03
_LONGEST_GRADIENT = 1.0
_ADAM = partial(torch.optim.Adam, fused=True)


class Batch(NamedTuple):
    inputs: Sequence[Any]  # the network's arguments, each with a method `to(device)`
    truth: Tensor  # 1, 0 or NaN for each of the network's logits


def loss_of(logits: Tensor, truth: Tensor) -> Tensor:
    """The mean binary cross-entropy over the known labels."""
    is_known = ~truth.isnan()
    total = nn.functional.binary_cross_entropy_with_logits(
        logits, truth.nan_to_num(), weight=is_known.float(), reduction="sum"
    )
    return total / is_known.sum().clamp(min=1)


@dataclass(frozen=True)
class Course:
    """What one network is taught. It is validated, and saved, after each round."""

    stage: str
    batches: Callable[[np.random.Generator], Iterable[Batch]]  # of one round
    validation: Callable[[], Iterable[Batch]]
    steps: int  # batches in a round
    rounds: int  # at most
    epochs_in_round: float
    patience: int  # rounds without a better validation loss before it stops
    learning_rate: float
    optimiser: Callable[[list[nn.Parameter], float], torch.optim.Optimizer] = _ADAM
    anneals: bool = False  # whether the learning rate warms up, and then falls to zero
    # Whether a round yields the mean of its steps' weights, which is free of their noise.
    averages: bool = False
    loss: Callable[[Tensor, Tensor], Tensor] = loss_of  # of the logits and the truth


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def tensors_of(network: nn.Module, prefix: str) -> Tensors:
    return {prefix + name: it.cpu().numpy().copy() for name, it in network.state_dict().items()}


def load_into(network: nn.Module, tensors: Tensors, prefix: str) -> None:
    own = {name.removeprefix(prefix): it for name, it in tensors.items() if name.startswith(prefix)}
    network.load_state_dict({name: torch.tensor(it) for name, it in own.items()})


@torch.no_grad()
def logits_and_truth(network: nn.Module, batches: Iterable[Batch]) -> tuple[Tensor, Tensor]:
    network.eval()
    pairs = [(_forward(network, batch).cpu(), batch.truth) for batch in batches]
    return torch.cat([it for it, _ in pairs]), torch.cat([it for _, it in pairs])


def fit(network: nn.Module, course: Course, regime: Regime) -> list[Round]:
    """Leave the network with the weights of its best round. Seed torch before making it."""
    torch.set_num_threads(regime.workers)
    network.to(device())
    learner = _Learner(network, course, regime)
    path = regime.checkpoints and regime.checkpoints / f"{course.stage}.safetensors"
    if path and path.exists():
        learner.resume(path)
    while not learner.has_finished():
        ended = learner.one_round()
        if path:
            learner.save(path)
        regime.progress(course.stage, learner.share_done(0), ended)
    network.load_state_dict(learner.best)
    return learner.history


def _forward(network: nn.Module, batch: Batch) -> Tensor:
    where = next(network.parameters()).device
    return network(*(it.to(where) for it in batch.inputs))


class _Learner:
    def __init__(self, network: nn.Module, course: Course, regime: Regime) -> None:
        self._network, self._course, self._regime = network, course, regime
        self._weights = [it for it in network.parameters() if it.requires_grad]
        self._optimiser = course.optimiser(self._weights, course.learning_rate)
        self._began = time.process_time()
        self.history: list[Round] = []
        self.best: dict[str, Tensor] = {}

    def share_done(self, step: int) -> float:
        course, minutes = self._course, self._regime.cpu_minutes or math.inf
        of_steps = (len(self.history) + step / course.steps) / course.rounds
        return min(1.0, max(of_steps, (time.process_time() - self._began) / (60 * minutes)))

    def has_finished(self) -> bool:
        losses = [it.validation_loss for it in self.history]
        if not losses:
            return False
        since_best = len(losses) - 1 - losses.index(min(losses))
        return self.share_done(0) >= 1 or since_best >= self._course.patience

    def one_round(self) -> Round:
        course, network = self._course, self._network
        losses: list[Tensor] = []
        # Each round has seeds of its own, so a resumed training equals an unbroken one.
        random = np.random.default_rng([self._regime.seed, len(self.history)])
        torch.manual_seed(int(random.integers(2**62)))
        network.train()
        mean = (
            AveragedModel(network, multi_avg_fn=get_swa_multi_avg_fn()) if course.averages else None
        )
        for batch in course.batches(random):
            losses.append(self._step(batch, self.share_done(len(losses))))
            if mean:
                mean.update_parameters(network)
            self._regime.progress(course.stage, share := self.share_done(len(losses)), None)
            if share >= 1:
                break
        network = mean.module if mean else network
        loss = float(course.loss(*logits_and_truth(network, course.validation())))
        if all(loss < it.validation_loss for it in self.history):
            self.best = {name: it.clone() for name, it in network.state_dict().items()}
        ended = Round(
            stage=course.stage,
            epochs=(len(self.history) + len(losses) / course.steps) * course.epochs_in_round,
            cpu_seconds=round(time.process_time() - self._began, 1),
            training_loss=float(torch.stack(losses).mean()),
            validation_loss=loss,
        )
        self.history.append(ended)
        return ended

    def _step(self, batch: Batch, share: float) -> Tensor:
        if self._course.anneals:
            rate = min(0.05 + share / _WARM_UP, 1.0, 1.5 * (1 - share))
            self._optimiser.param_groups[0]["lr"] = rate * self._course.learning_rate
        logits = _forward(self._network, batch)
        loss = self._course.loss(logits, batch.truth.to(logits.device))
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._weights, _LONGEST_GRADIENT, foreach=True)
        self._optimiser.step()
        return loss.detach()

    def save(self, path: Path) -> None:
        parts = {"latest": self._network.state_dict(), "best": self.best}
        parts |= {str(k): state for k, state in self._optimiser.state_dict()["state"].items()}
        tensors = {
            f"{part}/{name}": it.contiguous()
            for part, state in parts.items()
            for name, it in state.items()
        }
        history = json.dumps([it.model_dump() for it in self.history])
        path.parent.mkdir(parents=True, exist_ok=True)
        safetensors.torch.save_file(
            tensors, draft := path.with_suffix(".part"), {"history": history}
        )
        draft.replace(path)

    def resume(self, path: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        with safetensors.safe_open(path, "pt") as file:
            self.history = [Round(**it) for it in json.loads(file.metadata()["history"])]
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        self._network.load_state_dict(parts.pop("latest"))
        self.best = parts.pop("best")
        state = {int(k): it for k, it in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})
        self._began -= self.history[-1].cpu_seconds
