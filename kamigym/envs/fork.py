"""`KamiBench-Fork-v0`: real contracts on a local anvil, with the simulator's clock, meter and rivals."""

import contextlib
from typing import Any

from kamigym.chain.rpc.target import Target
from kamigym.chain.sending.dry_run import not_deployed
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.engine.refusals import Refusal
from kamigym.envs import interface
from kamigym.envs.base import Step
from kamigym.envs.fork_play import ForkPlay, closing_on_failure
from kamigym.envs.fork_point import ChainPoint, ForkPoint, ScenarioPoint
from kamigym.envs.keywords import CHAIN_KEYWORDS
from kamigym.envs.mirrored import MirroredEnv
from kamigym.envs.recent_actions import PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter import books
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.account import BLOCK_S, SHORTEST_WAIT_S
from kamigym.transactions.arguments import whole_number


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
        self._target = Target(rpc_url=rpc_url, world=world, account=account)
        self._block = None if block is None else whole_number("block", block, 0, 2**63 - 1)
        if rpc_url is None and (block, world, account) != (None, None, None):
            raise ConfigError("block, world and account say what to fork, so they need an rpc_url.")
        self._configure(Setup.build(Settings.from_keywords(keywords, *CHAIN_KEYWORDS["fork"])))
        self._point: ForkPoint | None = None

    def close(self) -> None:
        point, self._point, self._started = self._point, None, False
        if point:
            point.sandbox.close()

    def _guarded(self) -> contextlib.AbstractContextManager[None]:
        return closing_on_failure(lambda: self._point, self.close)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if not self._continues(options):
            world_seed = None if seed is None else interface.world_seed(seed)
            super().reset(seed=None if seed is None else int(seed))
            with self._guarded():
                if self._point is None and self._target.rpc_url:
                    self._point = ChainPoint(self._setup, self._target, self._block)
                self._point = self._point or ScenarioPoint(self._setup)
                self._mirror = self._point.rewind(world_seed, self.np_random)
            self._play = ForkPlay(self._point, self._mirror, self._setup)
            self._observe()
        return self._shown("waited", "", 0, "", self.statement().balance_wei)

    def _step(self, transaction: Transaction | None, action: Any) -> Step:
        started_at, before = self._mirror.world.now, self.statement()
        if transaction is not None:
            self._batch.to_call(0, transaction)  # bad input raises here, before anything has changed
        with self._guarded():
            if isinstance(transaction, Wait):
                ending, seconds = TxOutcome("waited"), transaction.seconds
            else:
                ending = (
                    self._act(transaction) if transaction else TxOutcome("rejected", Refusal.EMPTY_SLOT.text)
                )
                seconds = SHORTEST_WAIT_S if ending.status == "rejected" else BLOCK_S
            self._pass_time(seconds)
        self._observe()
        return self._report(ending, started_at, before)

    def _lately(self) -> list[PlayerAction]:
        return list(self._play.lately)

    def _act(self, transaction: Transaction) -> TxOutcome:
        self._watch_names(transaction)
        mirror, expected = self._mirror, self._forecast(transaction)
        to, objection = mirror.registry.systems[transaction.spec.system], self._objection(expected)
        if to is None or objection:
            return TxOutcome("rejected", objection if to else not_deployed(transaction))
        return self._play.send(0, transaction, expected)

    def _pass_time(self, seconds: int) -> None:
        if self._play.move_clock(seconds) or self._mirror.world.ledgers[0]["opening_bounty"]:
            self._play.read_holdings(0)
        books.bill_step(self._mirror.world, self._setup.tariff)
