"""What the three worlds share: slots, masks, counters and the statement, all read from a batch of one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np

from kamigym.care.hands import Hands
from kamigym.care.winding_up import WindUp, wind_up
from kamigym.envs import interface
from kamigym.envs.keywords import KeepsKeywords
from kamigym.envs.player import Player
from kamigym.envs.recent_actions import PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter import books
from kamigym.meter.statement import Statement
from kamigym.population.crowd import make_crowd
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.setup import NEVER_S
from kamigym.transactions import Transaction
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state.world import World

Step = tuple[Any, float, bool, bool, dict[str, Any]]
NEXT_SESSION = "kamigym_next_session"
"""An option of `reset`, from `Sessions`: go on in the same life, for a session of this many seconds."""


@dataclass(frozen=True)
class Submission:
    """An action that stands for any transaction, so that one can pass through wrappers."""

    transaction: Transaction


class WorldEnv(interface.Interface, KeepsKeywords, gym.Env[Any, Any]):
    metadata = interface.METADATA
    _batch: Batch

    def _use(self, settings: Settings) -> None:
        super()._use(settings)
        self.observation_space, self.action_space = self._new_observation_space(), self._new_action_space()
        self._started = False
        self.metadata = dict(self.metadata)  # Gymnasium 1.1's vector envs write into it

    def _started_batch(self) -> Batch:
        if not self._started:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._batch

    def _continues(self, options: Any) -> bool:
        return self._started and isinstance(options, Mapping) and bool(options.get(NEXT_SESSION))

    def _reset_options(self, options: Any) -> Mapping[str, Any]:
        return interface.read_options(options, NEXT_SESSION, *["scenario"] * (not self._continues(options)))

    def _shown(self, texts: tuple[str, ...], elapsed_s: int, balance_wei: int) -> tuple[Any, dict[str, Any]]:
        """The last result as a fresh observation and info."""
        result = self._batch.result
        mask = result.masks[0].copy() if self._discrete else interface.hints_of(self._batch.dict_hints(), 0)
        observation = self._observation(result.observations[0].copy(), mask)
        return observation, self._info(texts, elapsed_s, balance_wei, mask)

    def submit(self, transaction: Transaction) -> Step:
        """Step with any transaction, in or out of the action space."""
        raise NotImplementedError

    def action_masks(self) -> np.ndarray:
        """For each entry of the discrete table, whether it would succeed now."""
        return self._started_batch().result.masks[0].astype(bool)

    def decode(self, action: Any) -> Transaction | None:
        """The transaction that an action stands for now, or its first. None if it names an empty slot."""
        if self._discrete:
            number = self._table_action(action)
            return self._started_batch().decode(0, [number])[0]
        return self._started_batch().dict_actions(0).decode(action)

    def encode(self, transaction: Transaction) -> Any:
        """An action that stands for this transaction now."""
        action: Any
        if self._discrete:
            batch, verb = self._started_batch(), checked_transaction(transaction).spec.verb
            calls = batch.first_calls(0, range(self._layout.action_count))
            # An entry with a plan would do more.
            alike = np.flatnonzero((calls["verb"] == verb) & (calls["plan"] == 0)).tolist()
            entries = batch.decode(0, alike)
            action = alike[entries.index(transaction)] if transaction in entries else None
        else:
            action = self._started_batch().dict_actions(0).encode(checked_transaction(transaction))
        if action is None:
            raise ConfigError(f"No action stands for {transaction} now. Send it with submit().")
        return action

    def statement(self) -> Statement:
        """The balance and its terms, as of now."""
        return self._started_batch().statement(0)

    def counters(self) -> dict[str, Any]:
        """Decisions, kills, deaths, reverts and transactions by verb so far, and the unclaimed bounty."""
        return self._started_batch().counters([0])

    def wind_up(self, *, cash_out: bool = False, dry_run: bool = False) -> WindUp:
        """Bring every harvesting kami to rest: walk to it, wait out its cooldown, feed it if it starves.

        `cash_out` then claims the withdrawals that are due, swaps the MUSU and withdraws the shards.
        `dry_run` does it all in a copy of the world, in which the other players stand still.
        """
        self._started_batch()
        env = self._still_twin() if dry_run else self
        return wind_up(env.hands(), env.statement, cash_out)

    def _still_twin(self) -> "WorldEnv":
        from kamigym.envs.sim import SimEnv

        (world, catalog), setup = self._state(), self._batch.setup
        crowd = make_crowd(setup.scenario, catalog, (), "idle", len(world.ledgers))
        still = replace(setup, crowd=crowd).seen_in(world, catalog)
        still.template.ends_at = NEVER_S
        still.template.accounts_registered = max(still.template.accounts_registered, 1)
        return SimEnv.started_in(still, 0)

    def _state(self) -> tuple[World, Catalog]:
        world = self._started_batch().world(0)
        return world, self._batch.setup.catalog_in(world)

    def hands(self) -> Hands:
        """For kamigym's own routines."""
        player = self.player(False)

        def attempt(transaction: Transaction) -> str:
            if refusal := player.refusal(transaction):
                return refusal
            *_, info = self.submit(transaction)
            return str(info.get("reason", ""))

        return Hands(self._state, attempt)

    def player(self, watches_others: bool) -> Player:
        """For kamigym's own wrappers and tools: see `player_of`."""
        if watches_others and self._settings.numeric_info:
            raise ConfigError("Tools and sessions read the text in `info`. Leave out numeric_info=True.")
        methods = self._started_batch, self._submitted, self.statement, self._bill, self._recent_actions
        return Player(self, self._settings, 0, *methods)

    def _submitted(self, transaction: Transaction) -> dict[str, Any]:
        return self.submit(transaction)[4]

    def _bill(self, wei: int) -> None:
        books.bill_inference(self._started_batch().world(0), 0, wei)

    def _recent_actions(self) -> list[PlayerAction]:
        raise NotImplementedError

    def render(self) -> Any:
        from kamigym.envs.render import render

        return render(self.render_mode, self._started_batch(), 0)


def checked_transaction(value: Any) -> Transaction:
    if not isinstance(value, Transaction) or not hasattr(value, "spec"):
        raise ConfigError(
            f"Expected a transaction from kamigym.transactions, such as Move(room=13), not {value!r}."
        )
    return value
