"""A native vector env as a Stable-Baselines3 `VecEnv`, with masks."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from kamigym.envs.vector import SimVectorEnv, row_of
from kamigym.errors import ConfigError

_READING_METHODS = "statement", "counters", "decode", "encode", "twin", "render"
_WORLD_METHODS = *_READING_METHODS, "action_masks", "clone_state", "reset", "restore_state", "step", "submit"


def check_spaces(observation_space: spaces.Space[Any], action_space: spaces.Space[Any]) -> None:
    if not isinstance(action_space, spaces.Discrete):
        raise ConfigError('Stable-Baselines3 cannot use dict actions. Pass action_mode="discrete".')
    if isinstance(getattr(observation_space, "spaces", {}).get("observation"), spaces.Dict):
        raise ConfigError('Stable-Baselines3 cannot use nested dicts. With mask_in_obs pass obs_mode="flat".')


def _infos(info: dict[str, Any], count: int, rows: slice | list[int] = slice(None)) -> list[dict[str, Any]]:
    """A vector env's info, by world. Gymnasium's key `_name` says which worlds have the key `name`."""
    columns = {key: _column(value, count, rows) for key, value in info.items() if not key.startswith("_")}
    infos = list(map(dict, map(zip, repeat(columns), zip(*columns.values(), strict=True))))
    for key in (key for key in columns if f"_{key}" in info):
        for row in np.flatnonzero(~info[f"_{key}"][rows]).tolist():
            del infos[row][key]
    return infos or [{} for _ in np.arange(count)[rows]]


def _column(value: Any, count: int, rows: slice | list[int]) -> list[Any]:
    if isinstance(value, dict):
        return _infos(value, count, rows)
    if (array := np.asarray(value)).shape[:1] != (count,):  # a wrapper's one value for all
        return [value for _ in np.arange(count)[rows]]
    return array[rows].tolist() if array.ndim == 1 else list(array[rows].copy())


class SB3VecEnv(VecEnv):
    """`SB3VecEnv(gym.make_vec("KamiBench-Sim-v0", num_envs=64))`, in any autoreset mode.

    It acts as a `DummyVecEnv` of single envs does.
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        base: Any = getattr(envs, "unwrapped", None)
        if not isinstance(base, SimVectorEnv) or hasattr(base, "num_agents"):
            raise ConfigError(
                'SB3VecEnv takes the result of gym.make_vec("KamiBench-Sim-v0", num_envs=...). '
                "For several agents in a world, use SelfPlayVecEnv."
            )
        check_spaces(envs.single_observation_space, envs.single_action_space)
        self.envs, self._base, self._actions = envs, base, np.zeros(0)
        metadata = {key: value for key, value in envs.metadata.items() if key != "autoreset_mode"}
        own = {"observation_space": envs.single_observation_space, "action_space": envs.single_action_space}
        self._attributes: list[dict[str, Any]] = [own | {"metadata": metadata} for _ in range(envs.num_envs)]
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata = metadata

    def reset(self) -> Any:
        worlds, options = list(range(self.num_envs)), self._options
        are_alike = all(each == options[0] for each in options)
        for numbers in [worlds] if are_alike else [[number] for number in worlds]:
            observations, infos = self._reset(numbers, self._seeds, options[numbers[0]])
            for number, info in zip(numbers, infos, strict=True):
                self.reset_infos[number] = info
        self._reset_seeds()
        self._reset_options()
        return observations

    def _reset(self, numbers: list[int], seeds: Any, options: Any = None) -> tuple[Any, list[dict[str, Any]]]:
        """Of these worlds only. Returns the observations of all, and the infos of these."""
        chosen, given = np.zeros(self.num_envs, bool), dict(options or {})
        chosen[numbers] = True
        if not chosen.all():
            given["reset_mask"] = chosen
        try:
            observations, info = self.envs.reset(seed=seeds, options=given or None)
        except gym.error.ResetNeeded:  # a vector env's first reset is of all its worlds
            self.envs.reset()
            observations, info = self.envs.reset(seed=seeds, options=given)
        for number in numbers:
            if seeds and seeds[number] is not None:
                self._attributes[number]["np_random_seed"] = seeds[number]
        return observations, _infos(info, self.num_envs, numbers)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        infos = _infos(info | {"TimeLimit.truncated": truncated & ~terminated}, self.num_envs)
        ended = terminated | truncated
        numbers = np.flatnonzero(ended).tolist()
        if "final_obs" in info:  # they have been reset, so the env's own keys are those of the next episode
            for number in numbers:
                last_info = infos[number].pop("final_info")
                self.reset_infos[number] = {key: infos[number][key] for key in last_info}
                infos[number] |= last_info | {"terminal_observation": infos[number].pop("final_obs")}
        elif numbers:
            last, (observations, reset_infos) = observations, self._reset(numbers, None)
            for number, reset_info in zip(numbers, reset_infos, strict=True):
                infos[number]["terminal_observation"] = row_of(last, number)
                self.reset_infos[number] = reset_info
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> np.ndarray:
        """What `MaskablePPO` asks for."""
        masks: np.ndarray = self._holder("action_masks").action_masks()
        return masks

    def _layers(self) -> Iterator[Any]:
        """The vector wrappers, from the outermost, and then the env."""
        yield (layer := self.envs)
        while layer is not self._base:
            yield (layer := layer.env)  # type: ignore[attr-defined]

    def _holder(self, name: str) -> Any:
        return next((layer for layer in self._layers() if hasattr(layer, name)), self._base)

    def _numbers(self, indices: VecEnvIndices) -> list[int]:
        return [range(self.num_envs)[number] for number in self._get_indices(indices)]

    def has_attr(self, attr_name: str) -> bool:
        is_shared = attr_name in _WORLD_METHODS or hasattr(self._holder(attr_name), attr_name)
        return is_shared or all(attr_name in attributes for attributes in self._attributes)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._attribute(attr_name, number) for number in self._numbers(indices)]

    def _attribute(self, name: str, number: int) -> Any:
        if name in self._attributes[number]:
            return self._attributes[number][name]
        if name in _WORLD_METHODS:
            return partial(self._call, name, number)
        if name == "ruleset_fingerprint":  # worlds can differ in scenario and in era
            with contextlib.suppress(gym.error.ResetNeeded):
                return self._base.copy_of_world(number).ruleset_fingerprint
        return getattr(self._holder(name), name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """What the vector env has, its worlds share. Any other attribute is kept for each world."""
        numbers, holder = self._numbers(indices), self._holder(attr_name)
        if not hasattr(holder, attr_name) or attr_name in self._attributes[0]:
            for number in numbers:
                self._attributes[number][attr_name] = value
        elif len(set(numbers)) == self.num_envs:
            setattr(holder, attr_name, value)
        else:
            raise ConfigError(f"The worlds of a native vector env share {attr_name}. Leave out `indices`.")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        """A single env's method is called in each world, and any other once, on the vector env."""
        numbers = self._numbers(indices)
        if method_name in ("action_masks", "statements"):
            rows = getattr(self._holder(method_name), method_name)(*args, **kwargs)
            return rows if indices is None else [rows[number] for number in numbers]
        if method_name in _WORLD_METHODS or any(method_name in self._attributes[n] for n in numbers):
            return [method(*args, **kwargs) for method in self.get_attr(method_name, numbers)]
        method = getattr(self._holder(method_name), method_name)
        if len(set(numbers)) < self.num_envs:
            raise ConfigError(
                f"{method_name} acts on all worlds of a native vector env. Leave out `indices`."
            )
        return [method(*args, **kwargs)] * len(numbers)

    def _call(self, name: str, number: int, /, *args: Any, **kwargs: Any) -> Any:
        """A single env's method, in one world."""
        if name == "reset":
            seeds = [kwargs.pop("seed", None)] * self.num_envs
            observations, infos = self._reset([number], seeds, *args, **kwargs)
            return row_of(observations, number), infos[0]
        if name == "restore_state":
            kwargs["indices"] = number
            return row_of(self._base.restore_state(*args, **kwargs), number)
        if name == "clone_state":
            return self._base.clone_state(number)[0]
        if name == "action_masks":
            return self.action_masks()[number]
        if name == "step" and self.envs is not self._base:
            raise ConfigError("A vector wrapper steps all of its worlds together. Call step() instead.")
        env = self._base.copy_of_world(number)
        result = getattr(env, name)(*args, **kwargs)
        if name not in _READING_METHODS:
            (state,) = self._base.clone_state(number)
            steps = state.steps + (name == "step")
            self._base.restore_state(replace(state, world=env.clone_state().world, steps=steps), number)
        return result

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        """One of Gymnasium's vector wrappers counts as its namesake for single envs."""
        kinds = wrapper_class, getattr(gym.wrappers.vector, wrapper_class.__name__, wrapper_class)
        return [any(isinstance(layer, kinds) for layer in self._layers())] * len(self._numbers(indices))

    def get_images(self) -> list[Any]:
        return list(self.envs.render() or [None] * self.num_envs)

    def close(self) -> None:
        self.envs.close()
