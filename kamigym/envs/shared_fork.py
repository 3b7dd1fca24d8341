"""A parallel env on a fork. Each transaction of a step gets a block of the same second."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from kamigym.chain.rpc.target import Target, checked_address
from kamigym.chain.sending.dry_run import not_deployed
from kamigym.chain.sending.forecast import NO_VERDICT, Forecast, forecast
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.engine.call import from_call
from kamigym.envs import interface
from kamigym.envs.chain_action import ChainAction
from kamigym.envs.fork_play import ForkPlay
from kamigym.envs.fork_point import Fork
from kamigym.envs.mirrored import observe_mirror
from kamigym.envs.parallel import SharedWorld
from kamigym.envs.player import Player
from kamigym.envs.recent_actions import PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter import books
from kamigym.meter.counters import ChainCounter
from kamigym.meter.statement import score_between
from kamigym.sim.action import Status, duration_s
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.sim.step import Order
from kamigym.transactions import Transaction, Wait


class SharedFork(SharedWorld):
    """With no `rpc_url`, it forks a devnet that holds the scenario."""

    def __init__(
        self, settings: Settings, size: int, rpc_url: Any, block: Any, world: Any, accounts: Any
    ) -> None:
        if rpc_url is None and (block, world, accounts) != (None, None, None):
            raise ConfigError("block, world and accounts say what to fork, so they need an rpc_url.")
        if rpc_url is not None and accounts is None:
            raise ConfigError("Say who plays on this chain: set `accounts` to an address for each agent.")
        addresses = [str(checked_address("Each of accounts", address or "")) for address in accounts or ()]
        target = Target(rpc_url=rpc_url, world=world, account=next(iter(addresses), None))
        self._fork = Fork(Setup.build(settings, size), target, block, addresses[1:])
        super().__init__(settings, size)

    def _restart(self, seed: int | None, options: Mapping[str, Any]) -> None:
        if seed is not None or not self._started:
            self._random = seeding.np_random(seed)[0]
        self.agents, self._chain_texts = [], {}
        self._doing: dict[int, ChainAction] = {}
        self._mirror = self._fork.rewind(seed, self._random, options.get("scenario"))
        self._episode = ForkPlay(self._fork.point, self._mirror, self._fork.setup)
        self._counters = [ChainCounter(self._mirror.world, row) for row in self._rows.values()]
        self._batch = observe_mirror(self._mirror, self._fork.setup, None)

    def _rivals_actions(self) -> list[PlayerAction]:
        return list(self._episode.recent_actions)

    def _play(self, orders: np.ndarray, calls: np.ndarray) -> None:
        """The phases of the compiled step, with a chain in place of the engine."""
        mirror, rows, started_at = self._mirror, range(len(orders)), self._mirror.world.now
        playing = (orders != Order.STAND_BY) & ~mirror.world.agents["has_left"]
        deciding = [agent for agent in self._due(playing).tolist() if not mirror.world.agents[agent]["plan"]]
        before, (calls, refusals) = [*map(self._statement, rows)], self._batch.plan(orders, calls)
        for agent in deciding:
            first = None if refusals[agent] else from_call(calls[agent], mirror.world, mirror.catalog)
            self._doing[agent] = ChainAction(mirror, self._fork.setup.tariff, agent, first, calls[agent])
        names, self.agents, self._chain_texts = self.agents, [], {}  # a failure half-way ends the episode
        with self._fork.closing_on_failure():
            while (
                self._play_block(playing, refusals)
                and not started_at < mirror.world.ends_at <= mirror.world.now
            ):
                pass
        world, is_alone = mirror.world, (orders == Order.STAND_BY).any()
        books.bill_step(world, self._fork.setup.tariff, deciding)
        world.agents["wakes_at"] *= not is_alone
        self.agents, self._batch = names, observe_mirror(mirror, self._fork.setup, self._batch)
        for agent, row in enumerate(self._batch.result.outcomes):
            self._counters[agent].count_step(world, self._chain_texts.get(agent, ("",))[0])
            row["reward"], row["terminated"] = score_between(
                self._fork.setup.tariff, before[agent], self._statement(agent)
            )
            row["elapsed_s"], row["truncated"] = world.now - started_at, world.now >= world.ends_at
            world.agents[agent]["has_left"] |= row["terminated"] and not is_alone

    def _due(self, playing: np.ndarray) -> np.ndarray:
        return np.flatnonzero(playing & (self._mirror.world.agents["wakes_at"] <= self._mirror.world.now))

    def _play_block(self, playing: np.ndarray, refusals: np.ndarray) -> bool:
        """Until the next agents wake. True if they all go on with their actions."""
        mirror, now, due = self._mirror, self._mirror.world.now, self._due(playing)
        acting = due[self._random.permutation(len(due))].tolist()
        for agent, doing in ((agent, self._doing[agent]) for agent in acting):
            doing.note(outcome := self._act(agent, doing.transaction, refusals[agent]))
            seconds = duration_s(Status[outcome.status.upper()], doing.wait_s)
            mirror.world.agents[agent]["wakes_at"], self._chain_texts[agent] = now + seconds, doing.outcome
        self._episode.move_clock(int(mirror.world.agents["wakes_at"][playing].min()) - now)
        for agent in range(len(playing)):
            self._episode.read_holdings(agent)
        going_on = [
            agent in self._doing and self._doing[agent].goes_on() for agent in self._due(playing).tolist()
        ]
        self._chain_texts = {agent: self._doing[agent].outcome for agent in self._chain_texts}
        return bool(going_on) and all(going_on)

    def _act(self, agent: int, transaction: Transaction | None, refusal: int) -> TxOutcome:
        mirror = self._mirror
        if transaction is None:
            return TxOutcome("rejected", interface.REASONS[refusal])
        if isinstance(transaction, Wait):
            return TxOutcome("waited")
        if transaction.spec.system in mirror.registry.missing_systems:
            return TxOutcome("rejected", not_deployed(transaction))
        self._episode.read_holdings(agent)  # a gift earlier in the block is not this transaction's doing
        mirror.set_next_block()
        expected = self._forecast(agent, transaction)
        if expected.refusal in NO_VERDICT:
            return TxOutcome("rejected", expected.refusal.text)
        return self._episode.send(agent, transaction, expected)

    def _forecast(self, agent: int, transaction: Transaction) -> Forecast:
        mirror = self._mirror
        return forecast(transaction, mirror.world, mirror.catalog, self._fork.setup.tariff, agent=agent)

    def players(self) -> list[Player]:
        return [
            replace(
                player,
                missing_systems=self._missing_systems,
                chain_refusal=partial(self._refusal, player.row),
            )
            for player in super().players()
        ]

    def _missing_systems(self) -> frozenset[str]:
        return self._mirror.registry.missing_systems

    def _refusal(self, agent: int, transaction: Transaction) -> str:
        expected = self._forecast(agent, transaction)
        if expected.refusal in NO_VERDICT and transaction.spec.system not in self._missing_systems():
            return expected.refusal.text
        return self._episode.refusal(agent, transaction, expected)

    def close(self) -> None:
        super().close()
        self._fork.close()
