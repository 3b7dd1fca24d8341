"""The native vector env: every world is stepped in one compiled call."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from kamigym.envs import interface
from kamigym.envs.keywords import KeepsKeywords
from kamigym.errors import ConfigError, unknown
from kamigym.meter.statement import Statement, make_statement
from kamigym.sim.batch import NO_CALLS, Batch, Result
from kamigym.sim.loop import Order
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.spaces import dict_actions
from kamigym.transactions.arguments import whole_number
from kamigym.units import SHARD_WEI

MAX_BYTES = 2**34
_STATUSES, _REASONS = np.array(interface.STATUSES, object), np.array(interface.REASONS, object)
_OWN_KEYWORDS = "num_envs", "threads", "autoreset_mode", "max_episode_steps"


def _autoreset_mode(mode: Any) -> AutoresetMode:
    for candidate in AutoresetMode:
        if mode in (candidate, candidate.value):
            return candidate
    raise unknown("autoreset_mode", mode, [candidate.value for candidate in AutoresetMode])


class SimVectorEnv(KeepsKeywords, VectorEnv[Any, Any, Any]):
    """World `i` gets the seed `seed + i`, and then plays exactly as a single env with that seed."""

    reward_unit_wei = SHARD_WEI

    def __init__(
        self,
        num_envs: int = 1,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        settings = Settings.from_keywords(keywords, *_OWN_KEYWORDS)
        self._mode, self._setup = _autoreset_mode(autoreset_mode), Setup.build(settings)
        self._layout = self._setup.layout
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_BYTES // self._setup.template.block.size)
        self._max_steps = max_episode_steps and whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        threads = None if threads is None else whole_number("threads", threads, 1, 1024)
        self.metadata = interface.METADATA | {"autoreset_mode": self._mode}
        self.render_mode = settings.render_mode
        self.single_observation_space = self._layout.observation_space(settings.obs_mode)
        self.single_action_space = interface.action_space(settings)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._batch = Batch(self._setup, self.num_envs, threads)
        self._blanks = np.full(self.num_envs, "", object)
        self._masks: np.ndarray | None = None
        self._ended, self._steps = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, np.int64)

    @property
    def ruleset_fingerprint(self) -> str:
        return self._setup.ruleset_fingerprint

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"reset_mask": ...}` resets only some of the worlds."""
        chosen = np.ones(self.num_envs, bool)
        if options and "reset_mask" in options:
            self._need_reset()
            chosen = np.asarray(options["reset_mask"])
            if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
                raise ConfigError(f"reset_mask must be a bool array of shape ({self.num_envs},).")
        seeds = self._seeds(seed)
        orders = np.where(chosen, Order.NEXT_EPISODE, Order.OBSERVE).astype(np.int64)
        for number in np.flatnonzero(chosen).tolist():
            if seeds[number] is not None:
                self._batch.seed(number, seeds[number])
                orders[number] = Order.RESET
            elif self._masks is None:
                self._batch.seed(number, int(self.np_random.integers(2**63)))
        result = self._batch.run(orders)
        self._ended[chosen], self._steps[chosen] = False, 0
        self._masks = result.masks
        return self._observations(result.observations), self._info(result)

    def _seeds(self, seed: Any) -> list[Any]:
        if not isinstance(seed, Sequence) and np.ndim(seed) == 0:
            super().reset(seed=None if seed is None else interface.world_seed(seed))
            seed = [None if seed is None else int(seed) + number for number in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise ConfigError(f"seed must be None, a whole number or {self.num_envs} of them, not {seed!r}.")
        return [None if each is None else interface.world_seed(each) for each in seed]

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        self._need_reset()
        if self._mode is AutoresetMode.DISABLED and self._ended.any():
            ended = np.flatnonzero(self._ended).tolist()
            raise gym.error.ResetNeeded(
                f"Worlds {ended} have ended. Call reset(options={{'reset_mask': ...}})."
            )
        orders, calls = self._orders(actions)
        orders[self._ended] = Order.NEXT_EPISODE
        result = self._batch.run(orders, calls)
        rewards, terminated, truncated = (
            result.outcomes[key].copy() for key in ("reward", "terminated", "truncated")
        )
        if self._max_steps:
            self._steps = np.where(self._ended, 0, self._steps + 1)
            truncated |= self._steps >= self._max_steps
        self._ended = terminated | truncated
        final = (
            self._restart_ended(result) if self._mode is AutoresetMode.SAME_STEP and self._ended.any() else {}
        )
        self._masks = result.masks
        return (
            self._observations(result.observations),
            rewards,
            terminated,
            truncated,
            self._info(result) | final,
        )

    def _orders(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        if self._setup.settings.action_mode == "dict":
            if not isinstance(actions, Mapping) or any(
                np.shape(a)[:1] != (self.num_envs,) for a in actions.values()
            ):
                raise ConfigError(f"The actions must be a dict of arrays, each with {self.num_envs} rows.")
            rows = [
                dict_actions.checked({key: actions[key][i] for key in actions}, self._setup.settings.verbs)
                for i in range(self.num_envs)
            ]
            orders, calls = zip(
                *(interface.dict_order(self._batch, *row) for row in enumerate(rows)), strict=True
            )
            return np.array(orders, np.int64), np.concatenate(calls, dtype=calls[0].dtype)
        try:
            array = np.asarray(actions)
        except ValueError:  # ragged
            array = np.asarray(actions, object)
        if array.shape != (self.num_envs,) or array.dtype.kind not in "iu":
            raise ConfigError(
                f"The actions must be integers of shape ({self.num_envs},), "
                f"not {array.dtype} of shape {array.shape}."
            )
        if array.min() < 0 or array.max() >= self._layout.action_count:
            number = int(((array < 0) | (array >= self._layout.action_count)).argmax())
            whole_number(
                f"The action of world {number}", int(array[number]), 0, self._layout.action_count - 1
            )
        return array.astype(np.int64), NO_CALLS

    def _restart_ended(self, result: Result) -> dict[str, Any]:
        """Replace the rows of the worlds that have ended, and return what those rows held."""
        ended, self._ended = self._ended, np.zeros(self.num_envs, bool)
        observations = np.full(self.num_envs, None, object)
        for number in np.flatnonzero(ended).tolist():
            observations[number] = self._observations(result.observations[number].copy())
        info = self._info(result._replace(masks=result.masks.copy()), ended)
        self._batch.run(np.where(ended, Order.NEXT_EPISODE, Order.SKIP).astype(np.int64), into=result)
        self._steps[ended] = 0
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": info,
            "_final_info": ended.copy(),
        }

    def _observations(self, flat: np.ndarray) -> Any:
        return flat if self._setup.settings.obs_mode == "flat" else self._layout.as_dict(flat)

    def _info(self, result: Result, present: np.ndarray | None = None) -> dict[str, Any]:
        outcomes, refusals = result.outcomes, result.outcomes["refusal"]
        info: dict[str, Any] = {
            "status": _STATUSES.take(outcomes["status"]),
            "reason": _REASONS.take(refusals) if refusals.any() else self._blanks.copy(),
            "elapsed": outcomes["elapsed_s"].copy(),
            "tx_hash": self._blanks.copy(),
            "balance_wei": outcomes["balance_wei"].copy(),
            "action_mask": result.masks,
        }
        if self._setup.settings.action_mode == "dict":
            hints: list[Any] = [interface.dict_hints(self._batch, *row) for row in enumerate(result.masks)]
            keys = [key for key, mask in hints[0].items() if mask is not None]
            info["action_mask"] = {key: np.stack([each[key] for each in hints]) for key in keys}
        present = np.ones(self.num_envs, bool) if present is None else present
        return info | {f"_{key}": present.copy() for key in info}

    def _need_reset(self) -> np.ndarray:
        if self._masks is None:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._masks

    def action_masks(self) -> np.ndarray:
        """For each world and each entry of the discrete table, whether it would succeed now."""
        return self._need_reset().astype(bool)

    def statements(self) -> list[Statement]:
        self._need_reset()
        return [
            make_statement(self._batch.world(number), self._setup.tariff) for number in range(self.num_envs)
        ]

    def render(self) -> tuple[Any, ...] | None:
        from kamigym.envs.render import render

        self._need_reset()
        observations = self._batch.run(np.full(self.num_envs, Order.OBSERVE, np.int64)).observations
        frames = tuple(render(self.render_mode, self._batch, *row) for row in enumerate(observations))
        return frames if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_batch"):  # the constructor may have refused its keywords
            self._batch.close()
