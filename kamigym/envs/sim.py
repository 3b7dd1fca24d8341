"""`KamiBench-Sim-v0`: one simulated world."""

from dataclasses import dataclass
from typing import Any, Self

import gymnasium as gym
import numpy as np

from kamigym.envs import interface
from kamigym.errors import ConfigError
from kamigym.meter.statement import Statement, make_statement
from kamigym.sim.batch import NO_CALLS, Batch
from kamigym.sim.loop import Order
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.spaces import dict_actions, features, table
from kamigym.transactions import Transaction
from kamigym.transactions.arguments import whole_number
from kamigym.world.scenario import SHARD_WEI
from kamigym.world.state import World

Step = tuple[Any, float, bool, bool, dict[str, Any]]


@dataclass(frozen=True, repr=False)
class State:
    """All of a simulated world, hidden parts too. It fits only envs of the same scenario and ruleset."""

    world: World
    fits: str


class SimEnv(gym.Env[Any, Any]):
    """Kamigotchi in an exact simulator, scored by KamiBench's meter. docs/env.md lists the keywords."""

    metadata = interface.METADATA
    reward_unit_wei = SHARD_WEI

    def __init__(self, **keywords: Any) -> None:
        self._attach(Setup.build(Settings.from_keywords(keywords)))

    def _attach(self, setup: Setup) -> None:
        self.render_mode = setup.settings.render_mode
        self.observation_space = features.observation_space(setup.settings.obs_mode)
        self.action_space = interface.action_space(setup.settings)
        self._setup, self._batch = setup, Batch(setup, 1)
        self._flat, self._discrete = (
            setup.settings.obs_mode == "flat",
            setup.settings.action_mode == "discrete",
        )
        self._orders, self._result = np.zeros(1, np.int64), self._batch.new_result()
        self._started = False

    @property
    def ruleset_fingerprint(self) -> str:
        return self._setup.catalog.ruleset.fingerprint

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._batch.seed(0, interface.world_seed(seed))
            super().reset(seed=int(seed))
        elif not self._started:
            self._batch.seed(0, int(self.np_random.integers(2**63)))
        self._started = True
        observation, *_, info = self._run(Order.NEXT_EPISODE if seed is None else Order.RESET)
        return observation, info

    def step(self, action: Any) -> Step:
        if self._discrete:
            in_range = type(action) is int and 0 <= action < table.SIZE
            return self._run(action if in_range else _table_action(action))
        checked = dict_actions.checked(action)
        return self._run(*interface.dict_order(self._started_batch(), 0, checked))

    def submit(self, transaction: Transaction) -> Step:
        """Step with any transaction, in or out of the action space."""
        return self._run(Order.CALL, self._started_batch().to_call(0, _transaction(transaction)))

    def _started_batch(self) -> Batch:
        if not self._started:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._batch

    def _run(self, order: int, calls: np.ndarray = NO_CALLS) -> Step:
        self._orders[0] = order
        observations, masks, outcomes = self._started_batch().run(self._orders, calls, self._result)
        reward, balance_wei, elapsed_s, refusal, status, terminated, truncated = outcomes.item()
        info = {
            "status": interface.STATUSES[status],
            "reason": interface.REASONS[refusal],
            "elapsed": elapsed_s,
            "tx_hash": "",
            "balance_wei": balance_wei,
            "action_mask": masks[0].copy()
            if self._discrete
            else interface.dict_hints(self._batch, 0, masks[0]),
        }
        flat = observations[0].copy()
        return flat if self._flat else features.as_dict(flat), reward, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """For each entry of the discrete table, whether it would succeed now."""
        self._started_batch()
        return self._result.masks[0].astype(bool)

    def decode(self, action: Any) -> Transaction | None:
        """The transaction that an action stands for now, or None if it names an empty slot."""
        if self._discrete:
            number = _table_action(action)
            return self._started_batch().decode(0, [number])[0]
        return self._dict_actions().decode(dict_actions.checked(action))

    def encode(self, transaction: Transaction) -> Any:
        """An action that stands for this transaction now."""
        action: Any
        if self._discrete:
            entries = self._started_batch().decode(0, range(table.SIZE))
            action = entries.index(transaction) if _transaction(transaction) in entries else None
        else:
            action = self._dict_actions().encode(_transaction(transaction))
        if action is None:
            raise ConfigError(f"No action stands for {transaction} now. Send it with submit().")
        return action

    def _dict_actions(self) -> dict_actions.DictActions:
        return dict_actions.DictActions(self._started_batch().world(0), self._setup.catalog)

    def statement(self) -> Statement:
        return make_statement(self._started_batch().world(0), self._setup.tariff)

    def clone_state(self) -> State:
        return State(self._started_batch().world(0).copy(), self._setup.fingerprint)

    def restore_state(self, state: State) -> Any:
        """Go back to a cloned state. Returns its observation."""
        if not isinstance(state, State) or state.fits != self._setup.fingerprint:
            raise ConfigError(
                "restore_state() takes what clone_state() returned in an env of the same scenario."
            )
        self._batch.blocks[0], self._started = state.world.block, True
        return self._run(Order.OBSERVE)[0]

    def twin(self, seed: int | None = None) -> Self:
        """A new env at this moment, made from public state alone. `seed` draws the rivals' intentions.

        It is ready to step. Its `reset` returns to this moment, with other intentions.
        """
        twin = object.__new__(type(self))
        twin._attach(self._setup.starting_from(self._started_batch().world(0)))
        twin.reset(seed=seed)
        return twin

    def render(self) -> Any:
        from kamigym.envs.render import render

        return render(self.render_mode, self._started_batch(), 0, self._result.observations[0])


def _table_action(action: Any) -> int:
    return whole_number("The action", action, 0, table.SIZE - 1)


def _transaction(value: Any) -> Transaction:
    if not isinstance(value, Transaction) or not hasattr(value, "spec"):
        raise ConfigError(
            f"Expected a transaction from kamigym.transactions, such as Move(room=13), not {value!r}."
        )
    return value
