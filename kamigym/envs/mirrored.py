"""What the fork and the live env share: a world that a mirror fills, and steps made in Python."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.sending.dry_run import NO_REASON
from kamigym.chain.sending.forecast import NO_VERDICT, Forecast, forecast
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.ecs import ids
from kamigym.engine.refusals import Refusal
from kamigym.envs.base import Step, Submission, WorldEnv, checked_transaction
from kamigym.envs.player import Player
from kamigym.envs.sim import SimEnv
from kamigym.envs.table_verbs import mask_unserved, owner_may_sign
from kamigym.meter.counters import ChainCounter
from kamigym.meter.statement import Statement, score_between
from kamigym.sim.batch import Batch
from kamigym.sim.setup import Setup
from kamigym.sim.step import Order
from kamigym.spaces import table
from kamigym.spaces.dict_actions import as_row
from kamigym.transactions import SendKami, Transaction
from kamigym.transactions.arguments import EntityId, Meaning
from kamigym.transactions.base import named
from kamigym.world.rules.codes import NONE

_TEXTS = {refusal.revert: refusal.text for refusal in Refusal if refusal.revert}


def worded(reason: str, expected: Refusal) -> str:
    """A contract's reason, in the words that the simulator has for it."""
    is_foreseen = expected and not expected.revert and expected not in NO_VERDICT
    return expected.text if reason == NO_REASON and is_foreseen else _TEXTS.get(reason, reason)


def _named(transaction: Transaction, *meanings: Meaning) -> list[int]:
    return [value for value in named(transaction, *meanings) if value and not isinstance(value, EntityId)]


def observe_mirror(mirror: Mirror, setup: Setup, batch: Batch | None) -> Batch:
    """A batch over the mirror's world, with its observations and masks. It is `batch` if that still fits."""
    if batch is None or batch.setup.template is not mirror.world:
        batch = Batch.over(replace(setup, catalog=mirror.catalog, template=mirror.world))
    mirror.set_next_block()
    if batch.agents == 1 and owner_may_sign(batch.layout) and mirror.owner == mirror.operator:
        with mirror.both_wallets():  # for the mask only: the features would count the ETH twice
            masks = batch.tell(Order.OBSERVE).masks.copy()
        batch.tell(Order.OBSERVE).masks[:] = masks
    else:
        batch.tell(Order.OBSERVE)
    for agent, mask in enumerate(batch.result.masks):
        mask_unserved(
            mask, batch.setup, mirror.registry.missing_systems, partial(batch.decode, 0, agent=agent)
        )
    return batch


class MirroredEnv(WorldEnv):
    _mirror: Mirror
    _setup: Setup

    @property
    def ruleset_fingerprint(self) -> str:
        return self._started_batch().setup.ruleset_fingerprint

    def step(self, action: Any) -> Step:
        if isinstance(action, Submission):
            return self.submit(action.transaction)
        transaction, batch = self.decode(action), self._started_batch()
        if self._discrete:
            return self._step(transaction, action, batch.first_calls(0, [self._table_action(action)])[0])
        return self._step(transaction, action, batch.dict_orders([as_row(action, self._layout)])[1][0])

    def submit(self, transaction: Transaction) -> Step:
        self._started_batch()
        return self._step(checked_transaction(transaction), None, None)

    def _step(self, transaction: Transaction | None, action: Any, call: np.void | None) -> Step:
        """`transaction` is None for an empty slot. The others are None for `submit`."""
        raise NotImplementedError

    def twin(self, seed: int | None = None) -> SimEnv:
        """A simulator at this moment, made from public state alone. `seed` draws the rivals' intentions."""
        self._started_batch()
        return SimEnv.started_in(self._setup.around(self._mirror.world, self._mirror.catalog), seed)

    def player(self, watches_others: bool) -> Player:
        player = super().player(watches_others)
        return replace(player, missing_systems=self._missing_systems, chain_refusal=self._refusal)

    def _missing_systems(self) -> frozenset[str]:
        self._started_batch()
        return self._mirror.registry.missing_systems

    def _refusal(self, transaction: Transaction) -> str:
        self._started_batch()
        if self._watch_names(transaction):  # the world may have been replaced by a larger one
            self._observe()
        return self._verdict(transaction, self._forecast(transaction))

    def _verdict(self, transaction: Transaction, expected: Forecast) -> str:
        """Why it would be refused, whether or not the env validates."""
        raise NotImplementedError

    def _forecast(self, transaction: Transaction, earlier_s: int = 0) -> Forecast:
        mirror = self._mirror
        with mirror.both_wallets():
            return forecast(transaction, mirror.world, mirror.catalog, self._setup.tariff, earlier_s)

    def _watch_names(self, transaction: Transaction) -> bool:
        """Read what the transaction names, so that the engine can judge it. True if there was any."""
        mirror, world = self._mirror, self._mirror.world
        trades, commits = (
            [entity for entity in _named(transaction, meaning) if world.row_of(table, entity) == NONE]
            for meaning, table in ((Meaning.TRADE, "trades"), (Meaning.COMMIT, "commits"))
        )
        kamis = _named(transaction, Meaning.KAMI, Meaning.HARVEST, Meaning.KAMI_INDEX)
        kamis = [index for index in kamis if index <= ids.MAX_KAMI_INDEX and world.kami_row(index) == NONE]
        holders, orders = _named(transaction, Meaning.HOLDER), _named(transaction, Meaning.ORDER)
        operators = [int(transaction.operator, 16)] if isinstance(transaction, SendKami) else []
        if not (trades or commits or kamis or holders or orders or operators):
            return False
        mirror.read("value", orders)
        holders += filter(None, mirror.read("cache.operator", operators))
        kamis += [index for index in mirror.read("index.kami.listing", orders) if index <= ids.MAX_KAMI_INDEX]
        mirror.watch(
            holders=[*holders, *filter(None, mirror.read("id.trade.owns", trades))],
            kamis=filter(None, mirror.read("index.kami", [*map(ids.kami, kamis)])),
            commits=commits,
        )
        mirror.refresh(look_around=False)
        return True

    def _objection(self, expected: Forecast) -> str:
        """Why the simulator would not send it, or nothing. Only the chain can judge unmodelled content."""
        binds = self._setup.settings.validate and expected.is_refused
        return expected.quote.unsendable.text or expected.refusal.text * binds

    def _begin(self, mirror: Mirror, setup: Setup) -> None:
        self._mirror, self._setup, self._counter = mirror, setup, ChainCounter(mirror.world)
        self._started = False
        self._observe()

    def _observe(self) -> None:
        self._batch = observe_mirror(self._mirror, self._setup, self._batch if self._started else None)
        self._started = True

    def _mask_off(self, is_off: Callable[[Any], object], first: int = table.MOVE) -> None:
        mask = self._batch.result.masks[0]
        legal = [action for action in np.flatnonzero(mask).tolist() if action >= first]
        for action, transaction in zip(legal, self._batch.decode(0, legal), strict=True):
            mask[action] = not is_off(transaction)

    def _report(self, outcome: TxOutcome, started_at: int, before: Statement) -> Step:
        statement, world = self.statement(), self._mirror.world
        self._counter.count_step(world, outcome.status)
        observation, info = self._shown(outcome, world.now - started_at, statement.balance_wei)
        reward, is_dead = score_between(self._setup.tariff, before, statement)
        return observation, reward, is_dead, world.now >= world.ends_at, info
