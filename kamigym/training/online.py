"""`finetuner`: it starts each life as `frozen`, and goes on with PPO on that life's own steps."""

import zlib
from typing import Any

import numpy as np

from kamigym.agents.checkpoint import shipped_checkpoint
from kamigym.agents.prospectors.routine import read
from kamigym.neural.network import Design, PolicyNetwork, layers_like
from kamigym.neural.passes import Activations, new_block
from kamigym.sim.settings import Settings
from kamigym.spaces.layouts import CORE_V1
from kamigym.training.learner import Gradients, Rollout, judge
from kamigym.training.options import Options
from kamigym.training.shaping import Shaper

_OPTIONS = Options(players=1, rollout_steps=256, learning_rate=0.0003, exploration=0, shop_hint=0)
_PASSES, _MOMENTUM, _SQUARES = 4, 0.9, 0.99


class _OwnNetwork:
    """Its memory: the weights, Adam's moments, and the decisions since the last update."""

    def __init__(self, network: PolicyNetwork, seed: int) -> None:
        self.network, self.random, self.steps = network, np.random.default_rng(seed), 0
        self.moments = [np.zeros((2, *values.shape), np.float32) for values in network.weights]
        self.history: list[tuple[Any, ...]] = []

    def act(
        self, flat: np.ndarray, mask: np.ndarray, since: np.void, shaper: Shaper, block: Activations
    ) -> int:
        inputs, menus, decisions = rows = self.network.new_rows(1)
        self.network.read(flat[None], mask[None].view(np.int8), inputs, menus)
        decisions["draw"] = self.random.random()
        self.network.decide(block, *rows, np.zeros((1, 0), np.float32))
        self.history.append((*rows, flat[None, shaper.columns], since["gain"] - since["loss"], since["time"]))
        if len(self.history) > _OPTIONS.rollout_steps:
            self._learn(shaper)
            self.history = self.history[-1:]
        return int(decisions["action"][0])

    def _learn(self, shaper: Shaper) -> None:
        rollout = Rollout(self.network, _OPTIONS.rollout_steps, 1, len(shaper.columns))
        *by_step, gains, hours = map(np.array, zip(*self.history, strict=True))
        rollout.inputs[:], rollout.menus[:], rollout.decisions[:], rollout.noted[:] = by_step
        rollout.rewards[:, 0], rollout.elapsed_s[:, 0] = gains[1:], 3600 * hours[1:]
        gradients = Gradients(self.network)
        gradients.weigh(_OPTIONS, judge(rollout, shaper, _OPTIONS, 0), 0)
        for _ in range(_PASSES):
            turned = layers_like([values.T for values in self.network.weights])
            gradients.find(rollout, turned, np.arange(_OPTIONS.rollout_steps))
            self.steps += 1
            rate = _OPTIONS.learning_rate * (1 - _SQUARES**self.steps) ** 0.5 / (1 - _MOMENTUM**self.steps)
            for values, gradient, (mean, square) in zip(
                self.network.weights, gradients.sums, self.moments, strict=True
            ):
                mean += (1 - _MOMENTUM) * (gradient - mean)
                square += (1 - _SQUARES) * (gradient * gradient - square)
                values -= rate * mean / (np.sqrt(square) + 1e-5)


class Finetuner:
    """Each row of its memory has a network of its own."""

    def __init__(self) -> None:
        self._start, self._shaper = (
            shipped_checkpoint("frozen"),
            Shaper(Settings(spaces="v1"), _OPTIONS),
        )

    def _network(self) -> PolicyNetwork:
        return PolicyNetwork(CORE_V1, self._start.description.design or Design(), self._start.arrays)

    def batch(self, observations: Any, masks: Any, memory: list[_OwnNetwork] | None) -> tuple[list[int], Any]:
        flat, seen, legal = read(observations, masks)
        lives = memory or [_OwnNetwork(self._network(), zlib.crc32(row.tobytes())) for row in flat]
        block, rows = (
            new_block(lives[0].network.weights),
            zip(lives, flat, legal, seen["since"][:, 0], strict=True),
        )
        return [life.act(row, mask, since, self._shaper, block) for life, row, mask, since in rows], lives
