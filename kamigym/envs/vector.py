"""The native vector envs: every agent of every world is stepped in one compiled call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from kamigym.envs import interface
from kamigym.envs.keywords import KeepsKeywords
from kamigym.envs.sim import SimEnv
from kamigym.errors import ConfigError, unknown
from kamigym.meter.statement import Statement
from kamigym.sim.batch import MAX_BYTES, NO_CALLS, Result
from kamigym.sim.scenario_batch import ScenarioBatch, SimState, first_setup
from kamigym.sim.settings import Settings
from kamigym.sim.step import Order
from kamigym.spaces import dict_actions
from kamigym.transactions.arguments import whole_number

_STATUSES, _REASONS = np.array(interface.STATUSES, object), np.array(interface.REASONS, object)
_NEXT_EPISODE = int(Order.NEXT_EPISODE)  # NumPy takes a plain integer much sooner
_OWN_KEYWORDS = "num_envs", "threads", "autoreset_mode", "max_episode_steps"
Indices = int | Sequence[int] | np.ndarray | None


def _autoreset_mode(mode: Any) -> AutoresetMode:
    for candidate in AutoresetMode:
        if mode in (candidate, candidate.value):
            return candidate
    raise unknown("autoreset_mode", mode, [candidate.value for candidate in AutoresetMode])


def _marked(info: dict[str, Any], present: np.ndarray) -> dict[str, Any]:
    """With Gymnasium's key `_name` beside each key, which says which worlds have it."""
    marks = np.empty((len(info), len(present)), bool)
    marks[:] = present
    nested = {key: _marked(value, present) for key, value in info.items() if type(value) is dict}
    return info | nested | dict(zip([f"_{key}" for key in info], marks, strict=True))


class SimVectorEnv(interface.Interface, KeepsKeywords, VectorEnv[Any, Any, Any]):
    """World `i` gets the seed `seed + i`, and then plays exactly as a single env with that seed."""

    _batch_class = ScenarioBatch
    _agent_axis: tuple[int, ...] = ()

    def __init__(
        self,
        num_envs: int = 1,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        settings = Settings.from_keywords(keywords, *_OWN_KEYWORDS)
        self._use(settings)
        self.autoreset_mode, setup = _autoreset_mode(autoreset_mode), first_setup(settings, *self._agent_axis)
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_BYTES // setup.template.block.size)
        self._max_steps = max_episode_steps and whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        threads = None if threads is None else whole_number("threads", threads, 1, 1024)
        self.metadata = interface.METADATA | {"autoreset_mode": self.autoreset_mode}
        self._shape = self.num_envs, *self._agent_axis
        self.observation_space = self.single_observation_space = self._new_observation_space()
        self.action_space = self.single_action_space = self._new_action_space()
        for size in reversed(self._shape):
            self.observation_space = batch_space(self.observation_space, size)
            self.action_space = batch_space(self.action_space, size)
        self._batch = self._batch_class(setup, self.num_envs, threads, settings.scenario)
        self._blanks, self._everyone = np.full(self._shape, "", object), np.ones(self.num_envs, bool)
        self._started = False
        # These are replaced and never written to, so a copy may get them read-only.
        self._ended, self._steps = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, np.int64)

    @property
    def ruleset_fingerprint(self) -> str:
        """A hash of the rules that these verbs read."""
        return self._batch.setup.ruleset_fingerprint

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"reset_mask": ...}` resets only some of the worlds."""
        chosen, given = (
            np.ones(self.num_envs, bool),
            interface.read_options(options, "reset_mask", "scenario"),
        )
        if "reset_mask" in given:
            self._started_batch()
            chosen = np.asarray(given["reset_mask"])
            if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
                raise ConfigError(f"reset_mask must be a bool array of shape ({self.num_envs},).")
        seeds, numbers = self._seeds(seed), np.flatnonzero(chosen).tolist()
        for number in numbers:
            if seeds[number] is None and not self._started:
                self._batch.seed(number, int(self.np_random.integers(2**63)))
        orders = np.full(self.num_envs, Order.OBSERVE)
        orders[chosen] = self._batch.prepare({number: seeds[number] for number in numbers}, given)
        self._order_worlds(orders)
        self._ended, self._steps, self._started = self._ended & ~chosen, self._steps * ~chosen, True
        return self._shown(self._batch.result, chosen)

    def _seeds(self, seed: Any) -> list[Any]:
        if not isinstance(seed, Sequence) and np.ndim(seed) == 0:
            super().reset(seed=None if seed is None else interface.world_seed(seed))
            seed = [None if seed is None else int(seed) + number for number in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise ConfigError(f"seed must be None, a whole number or {self.num_envs} of them, not {seed!r}.")
        return [None if each is None else interface.world_seed(each) for each in seed]

    def _order_worlds(self, orders: np.ndarray, into: Result | None = None) -> None:
        self._batch.run(orders.astype(np.int64).repeat(self._batch.agents), into=into)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        batch, was_ended = self._started_batch(), self._ended
        orders, calls = self._orders(actions)
        if ended := was_ended.nonzero()[0].tolist():
            if self.autoreset_mode is AutoresetMode.DISABLED:
                raise gym.error.ResetNeeded(
                    f"Worlds {ended} have ended. Call reset(options={{'reset_mask': ...}})."
                )
            batch.prepare(dict.fromkeys(ended))
            orders.reshape(self._shape)[was_ended] = _NEXT_EPISODE
        result = batch.run(orders, calls)
        outcomes = result.outcomes.reshape(self._shape)
        rewards, terminated, truncated = (
            outcomes[key].copy() for key in ("reward", "terminated", "truncated")
        )
        if self._max_steps:
            self._steps = np.where(was_ended, 0, self._steps + 1)
            truncated[self._steps >= self._max_steps] = True
        self._ended = (terminated | truncated).all(axis=1) if self._agent_axis else terminated | truncated
        is_restarted = self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any()
        final = self._restart_ended(result) if is_restarted else {}
        observations, info = self._shown(result)
        return observations, rewards, terminated, truncated, info | final

    def _orders(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        if not self._discrete:
            return self._batch.dict_orders(dict_actions.as_rows(actions, self._layout, self._shape))
        try:
            array = np.asarray(actions)
        except ValueError:  # ragged
            array = np.asarray(actions, object)
        if array.shape != self._shape or array.dtype.kind not in "iu":
            raise ConfigError(
                f"The actions must be integers of shape {self._shape}, "
                f"not {array.dtype} of shape {array.shape}."
            )
        orders = array.astype(np.int64, order="C").ravel()
        if orders.view(np.uint64).max() >= self._layout.action_count:  # one pass finds negative ones too
            place = np.argwhere((array < 0) | (array >= self._layout.action_count))[0].tolist()
            self._table_action(int(array[*place]), f"The action of world {', agent '.join(map(str, place))}")
        return orders, NO_CALLS

    def _restart_ended(self, result: Result) -> dict[str, Any]:
        """Replace the rows of the worlds that have ended, and return what those rows held."""
        ended, finals = self._ended, np.full(self.num_envs, None, object)
        observations, info = self._shown(result._replace(masks=result.masks.copy()), ended)
        for number in (numbers := np.flatnonzero(ended).tolist()):
            finals[number] = row_of(observations, number)
        self._batch.prepare(dict.fromkeys(numbers))
        self._order_worlds(np.where(ended, Order.NEXT_EPISODE, Order.SKIP), result)
        self._ended, self._steps = np.zeros_like(ended), self._steps * ~ended
        return {
            "final_obs": finals,
            "_final_obs": ended.copy(),
            "final_info": info,
            "_final_info": ended.copy(),
        }

    def _shown(self, result: Result, present: np.ndarray | None = None) -> tuple[Any, dict[str, Any]]:
        outcomes, masks = result.outcomes.reshape(self._shape), result.masks.reshape(*self._shape, -1)
        texts: tuple[np.ndarray, ...] = ()
        if not self._settings.numeric_info:
            refusals = outcomes["refusal"]
            reasons = _REASONS.take(refusals) if np.count_nonzero(refusals) else self._blanks.copy()
            texts = _STATUSES.take(outcomes["status"]), reasons, self._blanks.copy()
        shown_masks = masks if self._discrete else self._hints()
        info = self._info(texts, outcomes["elapsed_s"].copy(), outcomes["balance_wei"].copy(), shown_masks)
        if self._agent_axis:
            info["awake"] = outcomes["awake"].copy()
        observations = self._observation(result.observations.reshape(*self._shape, -1), shown_masks)
        return observations, _marked(info, self._everyone if present is None else present)

    def _hints(self) -> dict[str, np.ndarray]:
        hints = self._batch.dict_hints()
        return {key: rows.reshape(self._shape + rows.shape[1:]) for key, rows in hints.items()}

    def _started_batch(self) -> ScenarioBatch:
        if not self._started:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._batch

    def action_masks(self) -> np.ndarray:
        """For each world and each entry of the discrete table, whether it would succeed now."""
        return self._started_batch().result.masks.reshape(*self._shape, -1).astype(bool)

    def statements(self) -> list[Statement]:
        """Each world's balance and its terms."""
        return [self._started_batch().statement(number) for number in range(self.num_envs)]

    def counters(self) -> dict[str, Any]:
        """As a single env's, with an array in place of each number."""
        batch = self._started_batch()
        return batch.counters(range(len(batch.result.masks)), self._shape)

    def _numbers(self, indices: Indices) -> list[int]:
        array = np.arange(self.num_envs) if indices is None else np.atleast_1d(np.asarray(indices, object))
        if array.shape == (self.num_envs,) and np.asarray(indices).dtype == bool:
            array = np.flatnonzero(array)
        return [whole_number("Each of indices", number, 0, self.num_envs - 1) for number in array.tolist()]

    def clone_state(self, indices: Indices = None) -> list[SimState]:
        """A state for each of these worlds, by default for all. Each also fits a single env."""
        batch = self._started_batch()
        return [
            replace(batch.clone(number), steps=int(self._steps[number]), has_ended=bool(self._ended[number]))
            for number in self._numbers(indices)
        ]

    def copy_of_world(self, number: int) -> SimEnv:
        """For kamigym's own adapters: a single env that stands where this world does."""
        state = self._started_batch().clone(number)
        env = SimEnv.started_in(self._batch.setups[number], 0)
        env.restore_state(state)
        return env

    def restore_state(self, state: SimState | Sequence[SimState], indices: Indices = None) -> Any:
        """Put a state in each of these worlds, or one in all of them. Returns every world's observation."""
        numbers, states = self._numbers(indices), list(state) if isinstance(state, Sequence) else [state]
        if len(states) not in (1, len(numbers)):
            raise ConfigError(
                f"There are {len(states)} states for {len(numbers)} worlds. Pass their indices."
            )
        if len(set(numbers)) < self.num_envs:
            self._started_batch()
        states = states * len(numbers) if len(states) == 1 else states
        self._batch.restore(states, numbers)
        self._ended, self._steps, self._started = self._ended.copy(), self._steps.copy(), True
        for number, each in zip(numbers, states, strict=True):
            self._ended[number], self._steps[number] = each.has_ended, each.steps
        self._order_worlds(np.full(self.num_envs, Order.OBSERVE))
        return self._shown(self._batch.result)[0]

    def render(self) -> tuple[Any, ...] | None:
        from kamigym.envs.render import render

        batch = self._started_batch()
        self._order_worlds(
            np.full(self.num_envs, Order.OBSERVE)
        )  # the caller may have changed the last result
        frames = tuple(render(self.render_mode, batch, number) for number in range(self.num_envs))
        return frames if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_batch"):  # the constructor may have refused its keywords
            self._batch.close()


def row_of(arrays: Any, number: int) -> Any:
    """A copy of one world's part of a batched observation."""
    if isinstance(arrays, dict):
        return {key: row_of(part, number) for key, part in arrays.items()}
    return arrays[number].copy()
