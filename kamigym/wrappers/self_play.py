"""Self-play for Stable-Baselines3: one learner in each shared world, among copies of a policy."""

import copy
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array
from stable_baselines3.common.vec_env import DummyVecEnv

from kamigym.envs.interface import METADATA, TEXT_KEYS
from kamigym.envs.parallel import ByAgent, parallel_env
from kamigym.errors import ConfigError
from kamigym.sim.settings import DEFAULT_SCENARIOS, Settings
from kamigym.transactions.arguments import whole_number
from kamigym.wrappers.sb3 import check_spaces

_LEARNER = "agent_0"
Players = Callable[[list[Any], list[np.ndarray]], Any]
"""Actions for these observations and masks."""


class _LearnerEnv(gym.Env[Any, Any]):
    """A step lasts until the learner is awake again, so that every transition is a decision."""

    metadata = METADATA

    def __init__(self, others: Players, num_agents: int, keywords: dict[str, Any]) -> None:
        self._world, self._others = parallel_env(num_agents=num_agents, **keywords), others
        self.observation_space = self._world.observation_space(_LEARNER)
        self.action_space, self.render_mode = self._world.action_space(_LEARNER), self._world.render_mode
        check_spaces(self.observation_space, self.action_space)
        for name in ("action_masks", "counters", "decode", "statement"):
            setattr(self, name, partial(getattr(self._world, name), _LEARNER))
        for name in ("action_names", "feature_names", "reward_unit_wei", "render", "close"):
            setattr(self, name, getattr(self._world, name))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, ByAgent]:
        super().reset(seed=seed)
        self._observations, self._infos = self._world.reset(seed=seed, options=options)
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
            verdict = verdict or {key: info[key] for key in TEXT_KEYS if key in info}
            if info["awake"] or _LEARNER not in self._world.agents:
                info = info | verdict | {"elapsed": elapsed_s}
                return self._observations[_LEARNER], reward, terminated[_LEARNER], truncated[_LEARNER], info

    def _actions_of_others(self) -> ByAgent:
        names = [name for name in self._world.agents if name != _LEARNER and self._infos[name]["awake"]]
        seen = [self._observations[name] for name in names], [*map(self._world.action_masks, names)]
        return dict(zip(names, self._others(*seen), strict=True)) if names else {}


class SelfPlayVecEnv(DummyVecEnv):
    """`num_envs` shared worlds, with the keywords of `parallel_env`. Call `play_against` first."""

    def __init__(self, num_envs: int = 8, num_agents: int = 4, **keywords: Any) -> None:
        self._opponent: Any = None
        scenario = keywords.pop(
            "scenario", DEFAULT_SCENARIOS.get(str(keywords.get("spaces")), Settings.scenario)
        )
        dealt = cycle(scenario if isinstance(scenario, list | tuple) and scenario else [scenario])

        def make() -> _LearnerEnv:
            return _LearnerEnv(self._play, num_agents, keywords | {"scenario": next(dealt)})

        super().__init__([make] * whole_number("num_envs", num_envs, 1, 4096))

    def __setstate__(self, state: dict[str, Any]) -> None:
        buffers = {name: copy.deepcopy(state[name]) for name in ("buf_obs", "buf_rews", "buf_dones")}
        vars(self).update(state | buffers)  # Ray hands out arrays that are read-only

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
        empty: Any = create_empty_array(self.observation_space, len(observations))
        stacked = concatenate(self.observation_space, observations, empty)
        return self._opponent.predict(stacked, action_masks=np.stack(masks))[0].tolist()
