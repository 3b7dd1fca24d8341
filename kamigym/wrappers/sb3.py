"""A native vector env as a Stable-Baselines3 `VecEnv`, with masks."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from kamigym.errors import ConfigError

_INFO_KEYS = ("status", "reason", "elapsed", "tx_hash", "balance_wei")


def _row(observations: Any, number: int) -> Any:
    if isinstance(observations, dict):
        return {key: rows[number].copy() for key, rows in observations.items()}
    return observations[number].copy()


def _infos(info: dict[str, Any]) -> list[dict[str, Any]]:
    rows = zip(*(info[key].tolist() for key in _INFO_KEYS), strict=True)
    return [dict(zip(_INFO_KEYS, row, strict=True)) for row in rows]


class SB3VecEnv(VecEnv):
    """`SB3VecEnv(gym.make_vec("KamiBench-Sim-v0", num_envs=64))`, in any autoreset mode."""

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(envs, VectorEnv) or not hasattr(envs.unwrapped, "action_masks"):
            raise ConfigError('SB3VecEnv takes the result of gym.make_vec("KamiBench-Sim-v0", num_envs=...).')
        if not isinstance(envs.single_action_space, spaces.Discrete):
            raise ConfigError('Stable-Baselines3 cannot use dict actions. Pass action_mode="discrete".')
        self.envs = envs
        self._actions = np.zeros(0)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, info = self.envs.reset(seed=self._seeds)  # type: ignore[arg-type]
        self.reset_infos = _infos(info)
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        infos, ended = _infos(info), terminated | truncated
        for number in np.flatnonzero(ended).tolist():
            if "final_obs" in info:
                infos[number], last = _infos(info["final_info"])[number], info["final_obs"][number]
            else:
                last = _row(observations, number)
            infos[number] |= {"terminal_observation": last, "TimeLimit.truncated": not terminated[number]}
        if ended.any() and "final_obs" not in info:
            observations, _ = self.envs.reset(options={"reset_mask": ended})
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> np.ndarray:
        masks: np.ndarray = self.env_method("action_masks")
        return masks

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self.envs.unwrapped, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise ConfigError(
                "The worlds of a native vector env share their attributes. Leave out `indices`."
            )
        setattr(self.envs.unwrapped, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        """For the vector env's methods that give a row for each world: `action_masks` and `statements`."""
        rows = getattr(self.envs.unwrapped, method_name)(*args, **kwargs)
        return rows if indices is None else [rows[number] for number in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return list(self.envs.render() or [None] * self.num_envs)

    def close(self) -> None:
        self.envs.close()
