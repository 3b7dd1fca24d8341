"""The envs that the trainer learns in."""

from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from kamigym.envs.keywords import env_id
from kamigym.envs.vector import SimVectorEnv
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.training.worlds import WatchingEnvs
from kamigym.wrappers.sb3 import SB3VecEnv
from kamigym.wrappers.self_play import SelfPlayVecEnv


class _NewWorlds(gym.Wrapper[Any, Any, Any, Any]):
    """Without a seed a fork goes back to the same world. This gives each episode another."""

    _seed = DERIVED_SEEDS

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._seed = (
            int(np.random.default_rng(self._seed).integers(DERIVED_SEEDS, 2**63)) if seed is None else seed
        )
        return self.env.reset(seed=self._seed, options=options)


class _TerseEnvs(SimVectorEnv):
    def step(self, actions: Any) -> Any:
        *results, info = super().step(actions)
        return *results, {"elapsed": info["elapsed"]}  # a dict for each world is costly, and no more is read


class _TerseWatchingEnvs(_TerseEnvs, WatchingEnvs):
    pass


def make_envs(backend: str, keywords: dict[str, Any], count: int, players: int) -> VecEnv:
    """With flat observations, which have the same features and are cheaper to learn from."""
    keywords = keywords | {"obs_mode": "flat"}
    if players > 1:
        return SelfPlayVecEnv(count, players, backend=backend, **keywords)
    if backend == "fork":
        return DummyVecEnv([lambda: _NewWorlds(gym.make(env_id(backend, keywords), **keywords))] * count)
    kind = _TerseWatchingEnvs if keywords.get("spaces", "v0") == "v0" else _TerseEnvs
    return SB3VecEnv(kind(count, threads=1, numeric_info=True, **keywords))
