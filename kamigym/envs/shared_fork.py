"""A fork as the stage of a parallel env. Each transaction of a step gets a block of the same second."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np

from kamigym.chain.rpc.target import Target
from kamigym.chain.sending.dry_run import not_deployed
from kamigym.chain.sending.forecast import NO_VERDICT, forecast
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.engine.call import from_call
from kamigym.envs.fork_play import ForkPlay, closing_on_failure
from kamigym.envs.fork_point import ChainPoint, ForkPoint, ScenarioPoint
from kamigym.envs.recent_actions import PlayerAction
from kamigym.envs.shared_sim import Decode, SharedSim, Turns
from kamigym.envs.table_verbs import mask_unserved
from kamigym.sim.setup import Setup
from kamigym.sim.step import Status, duration_s
from kamigym.transactions import Transaction, Wait
from kamigym.world.state.world import World


class SharedFork(SharedSim):
    """With no `rpc_url` in the target, it forks a devnet that holds the scenario."""

    def __init__(self, setup: Setup, target: Target, block: int | None, others: Sequence[str]) -> None:
        self.setup = self._scenario = setup
        self.reports = {}
        self._origin = target, block, others
        self._point: ForkPoint | None = None

    @property
    def world(self) -> World:
        return self._mirror.world

    def reset(self, seed: int | None, random: np.random.Generator) -> None:
        with closing_on_failure(lambda: self._point, self.close):
            if self._point is None and self._origin[0].rpc_url:
                self._point = ChainPoint(self._scenario, *self._origin)
            self._point = self._point or ScenarioPoint(self._scenario)
            self._mirror = self._point.rewind(seed, random)
        self.setup, self.reports = replace(self._scenario, catalog=self._mirror.catalog), {}
        self._play = ForkPlay(self._point, self._mirror, self.setup)
        self._mirror.set_next_block()

    def take_any_call(self) -> None:
        pass

    def lately(self) -> list[PlayerAction]:
        return list(self._play.lately)

    def play(self, turns: Turns) -> None:
        transactions = [
            None if turns.outcomes[agent]["refusal"] else from_call(call, self.world, self.setup.catalog)
            for agent, call in zip(turns.agents, turns.calls, strict=True)
        ]
        self.reports = {}
        for agent, call, transaction in zip(turns.agents.tolist(), turns.calls, transactions, strict=True):
            status = Status.WAITED if transaction else Status.REJECTED
            if transaction and not isinstance(transaction, Wait):
                with closing_on_failure(lambda: self._point, self.close):
                    ending = self._act(agent, transaction)
                status, self.reports[agent] = Status[ending.status.upper()], ending._asdict()
            turns.outcomes[agent]["status"] = status
            turns.wakes_at[agent] = self.world.now + duration_s(
                status, SimpleNamespace(amounts=call["amounts"])
            )
            self.world.ledgers[agent]["inference"] += self.setup.tariff.inference_wei_per_step

    def _act(self, agent: int, transaction: Transaction) -> TxOutcome:
        if not self._mirror.registry.systems[transaction.spec.system]:
            return TxOutcome("rejected", not_deployed(transaction))
        self._play.read_holdings(agent)  # a gift earlier in the block is not this transaction's doing
        self._mirror.set_next_block()
        expected = forecast(transaction, self.world, self.setup.catalog, self.setup.tariff, agent=agent)
        if expected.refusal in NO_VERDICT:
            return TxOutcome("rejected", expected.refusal.text)
        return self._play.send(agent, transaction, expected)

    def pass_time(self, seconds: int) -> None:
        with closing_on_failure(lambda: self._point, self.close):
            self._play.move_clock(seconds)
            for agent in range(len(self.world.ledgers)):
                self._play.read_holdings(agent)
        if self.setup.catalog is not self._mirror.catalog:
            self.setup = replace(self.setup, catalog=self._mirror.catalog)
        self._mirror.set_next_block()

    def restrict(self, masks: np.ndarray, decode: Decode) -> None:
        for agent, mask in enumerate(masks):
            mask_unserved(mask, self.setup, self._mirror.registry.missing_systems, partial(decode, agent))

    def close(self) -> None:
        point, self._point = self._point, None
        if point:
            point.sandbox.close()
