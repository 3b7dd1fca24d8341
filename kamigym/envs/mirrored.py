"""What the fork and the live env share: a world that a mirror fills, and steps made in Python."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from kamigym.chain.ending import Ending
from kamigym.chain.forecast import Forecast, forecast
from kamigym.chain.mirror import Mirror
from kamigym.chain.rehearsal import NO_REASON
from kamigym.chain.urls import SecretUrl
from kamigym.engine.refusals import Refusal
from kamigym.envs.base import Step, WorldEnv, checked_transaction
from kamigym.envs.sim import SimEnv
from kamigym.meter.statement import Statement
from kamigym.sim.batch import Batch
from kamigym.sim.loop import Order
from kamigym.spaces import table
from kamigym.transactions import Transaction
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import arguments_of

_OBSERVE = np.array([Order.OBSERVE], np.int64)
_TEXTS = {refusal.revert: refusal.text for refusal in Refusal if refusal.revert}


def worded(reason: str, expected: Refusal) -> str:
    """A contract's reason, in the words that the simulator has for it."""
    return (
        expected.text
        if reason == NO_REASON and expected and not expected.revert
        else _TEXTS.get(reason, reason)
    )


class MirroredEnv(WorldEnv):
    _mirror: Mirror
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """`gym.make` puts the keywords here, and the URL may hold an API key."""
        if spec and spec.kwargs.get("rpc_url") is not None:
            spec.kwargs["rpc_url"] = SecretUrl(spec.kwargs["rpc_url"])
        self._spec = spec

    @property
    def ruleset_fingerprint(self) -> str:
        return self._started_batch().setup.ruleset_fingerprint

    def step(self, action: Any) -> Step:
        return self._step(self.decode(action), action)

    def submit(self, transaction: Transaction) -> Step:
        """Step with any transaction, in or out of the action space."""
        self._started_batch()
        return self._step(checked_transaction(transaction), None)

    def _step(self, transaction: Transaction | None, action: Any) -> Step:
        """`transaction` is None for an empty slot, and `action` for `submit`."""
        raise NotImplementedError

    def twin(self, seed: int | None = None) -> SimEnv:
        """A simulator at this moment, made from public state alone. `seed` draws the rivals' intentions."""
        self._started_batch()
        return SimEnv._started_in(self._setup.around(self._mirror.world, self._mirror.catalog), seed)

    def _forecast(self, transaction: Transaction, earlier_s: int = 0) -> Forecast:
        return forecast(transaction, self._mirror.world, self._mirror.catalog, self._setup.tariff, earlier_s)

    def _watch_names(self, transaction: Transaction) -> None:
        """Read any account that the transaction names, so that the engine can judge it."""
        arguments = arguments_of(type(transaction)).items()
        holders = [
            getattr(transaction, name) for name, argument in arguments if argument.meaning is Meaning.HOLDER
        ]
        if any(holders):
            self._mirror.watch(holders=holders, kamis=[])
            self._mirror.refresh(look_around=False)

    def _objection(self, expected: Forecast) -> str:
        """Why the simulator would not send it, or nothing. Only the chain can judge unmodelled content."""
        binds = self._setup.settings.validate and expected.refusal is not Refusal.UNMODELLED
        return expected.quote.unsendable.text or expected.refusal.text * binds

    def _observe(self) -> None:
        world, catalog = self._mirror.world, self._mirror.catalog
        if not self._started or self._batch.setup.template is not world:
            self._batch = Batch.over(replace(self._setup, catalog=catalog, template=world))
            self._result = self._batch.new_result()
        self._batch.run(_OBSERVE, into=self._result)
        self._started = True
        if None in self._mirror.registry.systems.values():
            self._mask_off(lambda transaction: not self._mirror.registry.systems[transaction.spec.system])

    def _mask_off(self, is_off: Any) -> None:
        mask = self._result.masks[0]
        legal = [action for action in np.flatnonzero(mask).tolist() if action >= table.MOVE]
        for action, transaction in zip(legal, self._batch.decode(0, legal), strict=True):
            mask[action] = not is_off(transaction)

    def _report(self, ending: Ending, started_at: int, before: Statement) -> Step:
        statement, world = self.statement(), self._mirror.world
        observation, info = self._shown(
            ending.status, ending.reason, world.now - started_at, ending.tx_hash, statement.balance_wei
        )
        reward = float(statement.profit_wei - before.profit_wei) / self.reward_unit_wei
        if self._setup.tariff.rewards_quests:
            reward = float(statement.quests - before.quests)
        is_dead = statement.spendable_wei < statement.session_floor_wei
        return observation, reward, is_dead, world.now >= world.ends_at, info
