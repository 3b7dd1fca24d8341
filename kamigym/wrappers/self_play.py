"""Self-play for Stable-Baselines3: one learner in each shared world, among copies of a policy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

from kamigym.envs.parallel import ByAgent, parallel_env
from kamigym.errors import ConfigError
from kamigym.transactions.arguments import whole_number

_LEARNER = "agent_0"
Players = Callable[[list[Any], list[np.ndarray]], Any]
"""Actions for these observations and masks."""


class _Seat(gym.Env[Any, Any]):
    """A step lasts until the learner is awake again, so that every transition is a decision."""

    def __init__(self, others: Players, num_agents: int, keywords: dict[str, Any]) -> None:
        self._world, self._others = parallel_env(num_agents=num_agents, **keywords), others
        self.observation_space = self._world.observation_space(_LEARNER)
        self.action_space = self._world.action_space(_LEARNER)
        if not isinstance(self.action_space, gym.spaces.Discrete):
            raise ConfigError('Stable-Baselines3 cannot use dict actions. Pass action_mode="discrete".')

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, ByAgent]:
        super().reset(seed=seed)
        self._observations, self._infos = self._world.reset(seed=seed)
        return self._observations[_LEARNER], self._infos[_LEARNER]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, elapsed_s = 0.0, 0
        verdict: dict[str, str] = {}
        while True:
            self._observations, rewards, terminated, truncated, self._infos = self._world.step(
                self._actions_of_others() | {_LEARNER: action}
            )
            info = self._infos[_LEARNER]
            reward, elapsed_s = reward + rewards[_LEARNER], elapsed_s + info["elapsed"]
            verdict = verdict or {key: info[key] for key in ("status", "reason", "tx_hash")}
            if info["awake"] or _LEARNER not in self._world.agents:
                info = info | verdict | {"elapsed": elapsed_s}
                return self._observations[_LEARNER], reward, terminated[_LEARNER], truncated[_LEARNER], info

    def _actions_of_others(self) -> ByAgent:
        names = [name for name in self._world.agents if name != _LEARNER and self._infos[name]["awake"]]
        seen = [self._observations[name] for name in names], [*map(self._world.action_masks, names)]
        return dict(zip(names, self._others(*seen), strict=True)) if names else {}

    def action_masks(self) -> np.ndarray:
        return self._world.action_masks(_LEARNER)

    def close(self) -> None:
        self._world.close()


class SelfPlayVecEnv(DummyVecEnv):
    """`num_envs` shared worlds, with the keywords of `parallel_env`. Call `play_against` first."""

    def __init__(self, num_envs: int = 8, num_agents: int = 4, **keywords: Any) -> None:
        self._opponent: Any = None
        seat = partial(_Seat, self._play, num_agents, keywords)
        super().__init__([seat] * whole_number("num_envs", num_envs, 1, 4096))

    def play_against(self, opponent: Any) -> None:
        """A `MaskablePPO`, such as the one that is learning, or a policy `(observation, mask) -> action`."""
        if not hasattr(opponent, "predict") and not callable(opponent):
            raise ConfigError(f"An opponent is a MaskablePPO or a policy, not {opponent!r}.")
        self._opponent = opponent

    def step_async(self, actions: np.ndarray) -> None:
        if self._opponent is None:
            raise ConfigError("Nobody plays the other agents yet. Call play_against(model) first.")
        super().step_async(actions)

    def _play(self, observations: list[Any], masks: list[np.ndarray]) -> Any:
        if not hasattr(self._opponent, "predict"):
            return list(map(self._opponent, observations, masks))
        if isinstance(observations[0], dict):
            stacked: Any = {key: np.stack([seen[key] for seen in observations]) for key in observations[0]}
        else:
            stacked = np.stack(observations)
        return self._opponent.predict(stacked, action_masks=np.stack(masks))[0].tolist()
