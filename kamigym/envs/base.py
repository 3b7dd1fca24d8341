"""What the three worlds share: spaces, slots, masks and the statement, all read from one `World`."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from kamigym.envs import interface
from kamigym.envs.keywords import KeepsKeywords
from kamigym.envs.recent_actions import PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter import books
from kamigym.meter.statement import Statement, make_statement
from kamigym.sim.batch import Batch, Result
from kamigym.sim.setup import Setup
from kamigym.spaces import dict_actions
from kamigym.transactions import Transaction
from kamigym.transactions.arguments import whole_number
from kamigym.units import SHARD_WEI

Step = tuple[Any, float, bool, bool, dict[str, Any]]
NEXT_SESSION = "kamigym_next_session"
"""An option of `reset`, from `Sessions`: go on in the same life, for a session of this many seconds."""


@dataclass(frozen=True)
class Submission:
    """An action that stands for any transaction, so that one can pass through wrappers."""

    transaction: Transaction


class WorldEnv(KeepsKeywords, gym.Env[Any, Any]):
    metadata = interface.METADATA
    reward_unit_wei = SHARD_WEI
    _batch: Batch
    _result: Result

    def _configure(self, setup: Setup) -> None:
        self.render_mode = setup.settings.render_mode
        self.observation_space = setup.layout.observation_space(setup.settings.obs_mode)
        self.action_space = interface.action_space(setup.settings)
        self._setup, self._layout, self._started = setup, setup.layout, False
        self._flat = setup.settings.obs_mode == "flat"
        self._discrete = setup.settings.action_mode == "discrete"

    def _started_batch(self) -> Batch:
        if not self._started:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._batch

    def _continues(self, options: dict[str, Any] | None) -> bool:
        return self._started and bool(options and options.get(NEXT_SESSION))

    def _shown(
        self, status: str, reason: str, elapsed_s: int, tx_hash: str, balance_wei: int
    ) -> tuple[Any, dict[str, Any]]:
        """The last result as a fresh observation and info."""
        flat, mask = self._result.observations[0].copy(), self._result.masks[0]
        info = {
            "status": status,
            "reason": reason,
            "elapsed": elapsed_s,
            "tx_hash": tx_hash,
            "balance_wei": balance_wei,
            "action_mask": mask.copy() if self._discrete else interface.dict_hints(self._batch, 0, mask),
        }
        return flat if self._flat else self._layout.as_dict(flat), info

    def action_masks(self) -> np.ndarray:
        """For each entry of the discrete table, whether it would succeed now."""
        self._started_batch()
        return self._result.masks[0].astype(bool)

    def decode(self, action: Any) -> Transaction | None:
        """The transaction that an action stands for now, or None if it names an empty slot."""
        if self._discrete:
            number = self._table_action(action)
            return self._started_batch().decode(0, [number])[0]
        return (
            self._started_batch()
            .dict_actions(0)
            .decode(dict_actions.checked(action, self._setup.settings.verbs))
        )

    def encode(self, transaction: Transaction) -> Any:
        """An action that stands for this transaction now."""
        action: Any
        if self._discrete:
            entries = self._started_batch().decode(0, range(self._layout.action_count))
            action = entries.index(transaction) if checked_transaction(transaction) in entries else None
        else:
            action = self._started_batch().dict_actions(0).encode(checked_transaction(transaction))
        if action is None:
            raise ConfigError(f"No action stands for {transaction} now. Send it with submit().")
        return action

    def _table_action(self, action: Any) -> int:
        return whole_number("The action", action, 0, self._layout.action_count - 1)

    def statement(self) -> Statement:
        return make_statement(self._started_batch().world(0), self._setup.tariff)

    def _bill(self, wei: int) -> None:
        """For inference. No step's reward will include it."""
        books.bill_inference(self._started_batch().world(0), 0, wei)

    def _remember_others(self) -> None:
        """From now on `_lately` has something to tell."""

    def _lately(self) -> list[PlayerAction]:
        raise NotImplementedError

    def render(self) -> Any:
        from kamigym.envs.render import render

        return render(self.render_mode, self._started_batch(), 0, self._result.observations[0])


def checked_transaction(value: Any) -> Transaction:
    if not isinstance(value, Transaction) or not hasattr(value, "spec"):
        raise ConfigError(
            f"Expected a transaction from kamigym.transactions, such as Move(room=13), not {value!r}."
        )
    return value
