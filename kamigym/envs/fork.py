"""`KamiBench-Fork-v0`: real contracts on a local anvil, with the simulator's clock, meter and rivals."""

from typing import Any

import numpy as np

from kamigym.chain.rpc.target import Target
from kamigym.chain.sending.dry_run import not_deployed
from kamigym.chain.sending.forecast import Forecast
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.chain.sending.payments import recipient_of
from kamigym.engine.refusals import Refusal
from kamigym.envs import interface
from kamigym.envs.base import Step
from kamigym.envs.chain_action import ChainAction
from kamigym.envs.fork_play import ForkPlay
from kamigym.envs.fork_point import Fork
from kamigym.envs.keywords import CHAIN_KEYWORDS
from kamigym.envs.mirrored import MirroredEnv
from kamigym.envs.recent_actions import PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter import books
from kamigym.sim.action import Status, duration_s
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.transactions import Transaction, Wait, Withdraw, WithdrawToOperator


class ForkEnv(MirroredEnv):
    """docs/fork.md lists the keywords. Nothing starts before the first `reset`."""

    def __init__(
        self,
        rpc_url: str | None = None,
        block: int | None = None,
        world: str | None = None,
        account: str | None = None,
        **keywords: Any,
    ) -> None:
        target = Target(rpc_url=rpc_url, world=world, account=account)
        if rpc_url is None and (block, world, account) != (None, None, None):
            raise ConfigError("block, world and account say what to fork, so they need an rpc_url.")
        self._use(Settings.from_keywords(keywords, *CHAIN_KEYWORDS["fork"]))
        self._fork = Fork(Setup.build(self._settings), target, block)

    def close(self) -> None:
        self._started = False
        self._fork.close()

    def _started_batch(self) -> Batch:
        self._started &= self._fork.is_open  # a failure closes it
        return super()._started_batch()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._started &= self._fork.is_open
        scenario = self._reset_options(options).get("scenario")
        if not self._continues(options):
            world_seed = None if seed is None else interface.world_seed(seed)
            super().reset(seed=None if seed is None else int(seed))
            mirror = self._fork.rewind(world_seed, self.np_random, scenario)
            self._episode = ForkPlay(self._fork.point, mirror, self._fork.setup)
            self._begin(mirror, self._fork.setup)
        return self._shown(TxOutcome("waited"), 0, self.statement().balance_wei)

    def _step(self, transaction: Transaction | None, action: Any, call: np.void | None) -> Step:
        started_at, before = self._mirror.world.now, self.statement()
        if transaction is not None:
            self._batch.to_call(0, transaction)  # bad input raises here, before anything has changed
        doing = ChainAction(self._mirror, self._setup.tariff, 0, transaction, call)
        with self._fork.closing_on_failure():
            while True:
                doing.note(outcome := self._act(doing.transaction))
                seconds = duration_s(Status[outcome.status.upper()], doing.wait_s)
                if self._episode.move_clock(seconds) or self._mirror.world.ledgers[0]["opening_bounty"]:
                    self._episode.read_holdings(0)
                if not doing.goes_on():
                    break
        books.bill_step(self._mirror.world, self._setup.tariff)
        self._observe()
        return self._report(doing.outcome, started_at, before)

    def _recent_actions(self) -> list[PlayerAction]:
        return list(self._episode.recent_actions)

    def _act(self, transaction: Transaction | None) -> TxOutcome:
        if transaction is None:
            return TxOutcome("rejected", Refusal.EMPTY_SLOT.text)
        if isinstance(transaction, Wait):
            return TxOutcome("waited")
        self._watch_names(transaction)
        mirror, expected = self._mirror, self._forecast(transaction)
        to, objection = recipient_of(transaction, mirror), self._objection(expected)
        if to is None or objection:
            return TxOutcome("rejected", objection if to else not_deployed(transaction))
        if _is_only_refused_here(transaction, expected):
            return TxOutcome("rejected", expected.refusal.text)
        return self._episode.send(0, transaction, expected)

    def _verdict(self, transaction: Transaction, expected: Forecast) -> str:
        refusal = self._episode.refusal(0, transaction, expected)
        return refusal or expected.refusal.text * _is_only_refused_here(transaction, expected)


def _is_only_refused_here(transaction: Transaction, expected: Forecast) -> bool:
    """The chain would take it. The fork keeps to the simulator, and to the mask."""
    if isinstance(transaction, Withdraw | WithdrawToOperator):
        return expected.refusal is Refusal.NO_ROW
    return expected.refusal is Refusal.ONE_WALLET
