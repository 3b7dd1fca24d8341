"""The envs that the trainer learns in."""

from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from kamigym.sim.batch import NO_CALLS, Batch, Result
from kamigym.sim.loop import Order
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.spaces import features, table
from kamigym.wrappers.sb3 import SB3VecEnv
from kamigym.wrappers.self_play import SelfPlayVecEnv

_LONGEST_LOOK = table.ACTIONS["wait", 180]
_WATCH_S = 1200
_POSITIONS = np.arange(features.SIZE, dtype=np.float32).view(features.OBSERVATION)[0]
_KILL_LINES = _POSITIONS["party"]["kill_line"].astype(int)
_TIME_LEFT = int(_POSITIONS["account"]["time_left"][0])
_LAST_MINUTES = 0.15 / features.HIGHS[_TIME_LEFT]


class _Watching(Batch):
    """A short wait is repeated for twenty minutes, or until a kill line rises or the end is near.

    Keeping watch is most of a good player's steps, and little is learned from each.
    """

    _lines = np.zeros((0, len(_KILL_LINES)), np.float32)

    def run(self, orders: np.ndarray, calls: np.ndarray = NO_CALLS, into: Result | None = None) -> Result:
        result = super().run(orders, calls, into)
        rows = np.flatnonzero((orders >= 0) & (orders <= _LONGEST_LOOK))
        while len(rows := rows[self._are_quiet(result, rows)]):
            again, so_far = np.full_like(orders, Order.SKIP), result.outcomes[rows]
            again[rows] = orders[rows]
            super().run(again, into=result)
            for name in ("reward", "elapsed_s"):
                result.outcomes[name][rows] += so_far[name]
        self._lines = result.observations[:, _KILL_LINES]
        return result

    def _are_quiet(self, result: Result, rows: np.ndarray) -> Any:
        outcomes = result.outcomes[rows]
        calm = (result.observations[rows[:, None], _KILL_LINES] <= self._lines[rows]).all(axis=1)
        has_time = (outcomes["elapsed_s"] < _WATCH_S) & (
            result.observations[rows, _TIME_LEFT] > _LAST_MINUTES
        )
        return calm & has_time & ~outcomes["terminated"]


class _NewWorlds(gym.Wrapper[Any, Any, Any, Any]):
    """Without a seed a fork goes back to the same world. This gives each episode another."""

    _seed = DERIVED_SEEDS

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._seed = (
            int(np.random.default_rng(self._seed).integers(DERIVED_SEEDS, 2**63)) if seed is None else seed
        )
        return self.env.reset(seed=self._seed, options=options)


def make_envs(backend: str, keywords: dict[str, Any], count: int, players: int) -> VecEnv:
    """With flat observations, which have the same features and are cheaper to learn from."""
    keywords = keywords | {"obs_mode": "flat"}
    if players > 1:
        return SelfPlayVecEnv(count, players, backend=backend, **keywords)
    if backend == "fork":
        return DummyVecEnv([lambda: _NewWorlds(gym.make("KamiBench-Fork-v0", **keywords))] * count)
    envs: Any = gym.make_vec("KamiBench-Sim-v0", count, **keywords)
    envs.unwrapped._batch = _Watching(envs.unwrapped._setup, count)
    return SB3VecEnv(envs)
