"""The worlds of several lives, which are stepped together, with a record of each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kamigym.benchmark.lives import Diary, PlayedLife
from kamigym.benchmark.suites import Suite
from kamigym.sim.batch import Batch
from kamigym.sim.setup import Setup
from kamigym.sim.step import Order


class Worlds:
    def __init__(self, suite: Suite, seeds: Sequence[int], obs_mode: str = "flat") -> None:
        self.setup, self.seeds, count = Setup.build(suite.settings(obs_mode)), seeds, len(seeds)
        self.batch = Batch(self.setup, count)
        for number, seed in enumerate(seeds):
            self.batch.seed(number, seed)
        self._result = self.batch.tell(Order.RESET)
        self.ages_s, self.is_over = np.zeros(count, np.int64), np.zeros(count, bool)
        self._diaries = [Diary(self.batch.statement(number)) for number in range(count)]
        self._due_s = np.array([diary.due_after_s for diary in self._diaries])
        self._orders: list[np.ndarray] = []

    def sight(self, rows: np.ndarray) -> tuple[Any, np.ndarray]:
        """Copies of these worlds' observations and masks."""
        flat, is_flat = self._result.observations[rows], self.setup.settings.obs_mode == "flat"
        return flat if is_flat else self.setup.layout.as_dict(flat), self._result.masks[rows].view(bool)

    def step(self, orders: np.ndarray) -> None:
        """An action for each world, or `Order.SKIP`."""
        outcomes, plays = self.batch.run(orders, into=self._result).outcomes, orders != Order.SKIP
        self._orders.append(orders.astype(np.int16))
        self.ages_s += outcomes["elapsed_s"] * plays
        self.is_over |= plays & (outcomes["terminated"] | outcomes["truncated"])
        for number in np.flatnonzero(self.ages_s >= self._due_s).tolist():
            self._diaries[number].note(self.batch.statement(number))
            self._due_s[number] = self._diaries[number].due_after_s

    def played(self, error: str = "") -> list[PlayedLife]:
        """One that is not over is lost."""
        orders, lives = np.array(self._orders, np.int16).reshape(-1, len(self.seeds)).T, []
        for number, seed in enumerate(self.seeds):
            has_died = self.ages_s[number] < self.setup.horizon_s
            lives.append(
                PlayedLife.model_construct(
                    seed=seed,
                    ending=("death" if has_died else "horizon") if self.is_over[number] else "lost",
                    outcome=self._diaries[number].close(self.batch.statement(number)),
                    error="" if self.is_over[number] else error,
                    actions=tuple(orders[number][orders[number] >= 0].tolist()),
                )
            )
        return lives


def replay_actions(suite: Suite, lives: Sequence[PlayedLife]) -> list[PlayedLife]:
    """An action that is out of range, or comes after the end, is left out."""
    worlds, longest = Worlds(suite, [life.seed for life in lives]), max(len(life.actions) for life in lives)
    orders, count = np.full((longest, len(lives)), int(Order.SKIP)), worlds.setup.layout.action_count
    for number, life in enumerate(lives):
        orders[: len(life.actions), number] = [a if 0 <= a < count else Order.SKIP for a in life.actions]
    for each in orders:
        worlds.step(np.where(worlds.is_over, Order.SKIP, each))
    return worlds.played()
