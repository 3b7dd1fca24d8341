"""`kamigym.parallel_env`: several agents in one world, through PettingZoo."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import parallel_to_aec

from kamigym.engine.call import from_call, to_call
from kamigym.envs import interface
from kamigym.envs.shared_sim import SharedSim, Turns
from kamigym.errors import ConfigError, unknown
from kamigym.meter.statement import Statement, make_statement
from kamigym.sim import parallel
from kamigym.sim.batch import Batch
from kamigym.sim.loop import Order
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.sim.step import OUTCOME
from kamigym.spaces import dict_actions
from kamigym.transactions import Transaction
from kamigym.transactions.arguments import whole_number
from kamigym.units import SHARD_WEI
from kamigym.world.state.offchain import CALL
from kamigym.world.state.world import World

MOST_AGENTS = 64
_BACKENDS, _FORK_KEYWORDS = ("sim", "fork"), ("rpc_url", "block", "world", "accounts")
ByAgent = dict[str, Any]


def parallel_env(backend: str = "sim", num_agents: int | None = None, **keywords: Any) -> "SharedWorld":
    """By default four agents, or one for each of `accounts`. docs/env.md lists the keywords."""
    if backend not in _BACKENDS:
        raise unknown("backend", backend, _BACKENDS)
    chain = {name: keywords.pop(name, None) for name in _FORK_KEYWORDS if backend == "fork"}
    accounts, settings = chain.get("accounts"), Settings.from_keywords(keywords, "num_agents", *chain)
    if accounts is not None and (
        not isinstance(accounts, list | tuple) or num_agents not in (None, len(accounts))
    ):
        raise ConfigError("accounts must be a list of addresses, one for each agent.")
    size = (4 if accounts is None else len(accounts)) if num_agents is None else num_agents
    setup = Setup.build(settings, whole_number("num_agents", size, 2, MOST_AGENTS))
    return SharedWorld(_fork_stage(setup, **chain) if chain else SharedSim(setup))


def _fork_stage(setup: Setup, rpc_url: Any, block: Any, world: Any, accounts: Any) -> SharedSim:
    from kamigym.chain.rpc.target import Target, checked_address
    from kamigym.envs.shared_fork import SharedFork

    if rpc_url is None and (block, world, accounts) != (None, None, None):
        raise ConfigError("block, world and accounts say what to fork, so they need an rpc_url.")
    if rpc_url is not None and accounts is None:
        raise ConfigError("Say who plays on this chain: set `accounts` to an address for each agent.")
    addresses = [str(checked_address("Each of accounts", address or "")) for address in accounts or ()]
    block = None if block is None else whole_number("block", block, 0, 2**63 - 1)
    target = Target(rpc_url=rpc_url, world=world, account=next(iter(addresses), None))
    return SharedFork(setup, target, block, addresses[1:])


def aec_env(backend: str = "sim", num_agents: int | None = None, **keywords: Any) -> AECEnv[str, Any, Any]:
    """`parallel_env` in turns. The block is played once the last agent has chosen."""
    return parallel_to_aec(parallel_env(backend, num_agents, **keywords))


class SharedWorld(ParallelEnv[str, Any, Any]):
    metadata = interface.METADATA | {"name": "kamibench_v0"}
    reward_unit_wei = SHARD_WEI

    def __init__(self, stage: SharedSim) -> None:
        settings, layout, size = stage.setup.settings, stage.setup.layout, len(stage.setup.template.ledgers)
        self.render_mode = settings.render_mode
        self._rows = {f"agent_{row}": row for row in range(size)}
        self.possible_agents = list(self._rows)
        self.agents: list[str] = []
        self.observation_spaces = {name: layout.observation_space(settings.obs_mode) for name in self._rows}
        self.action_spaces = {name: interface.action_space(settings) for name in self._rows}
        self._stage, self._discrete = stage, settings.action_mode == "discrete"
        self._random: np.random.Generator | None = None
        self._wakes_at, self._scores = np.zeros((2, size), np.int64)
        self._observations = np.zeros((size, layout.feature_count), np.float32)
        self._masks = np.zeros((size, layout.action_count), np.int8)

    def observation_space(self, agent: str) -> gym.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space[Any]:
        return self.action_spaces[agent]

    @property
    def _setup(self) -> Setup:
        return self._stage.setup

    @property
    def _world(self) -> World:
        return self._stage.world

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        world_seed, self.agents = None if seed is None else interface.world_seed(seed), []
        random = self._random if seed is None and self._random else seeding.np_random(world_seed)[0]
        self._stage.reset(world_seed, random)
        self._random, self.agents = random, list(self._rows)
        self._wakes_at[:] = self._world.now
        return self._shown(self._observe(np.zeros(len(self._rows), OUTCOME)), 0)

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if self._random is None or not self.agents:
            raise gym.error.ResetNeeded("Call reset() first.")
        setup = self._setup
        live = self._live_rows()
        started_at = int(self._world.now)
        scores = self._scores.copy()
        awake = live[self._wakes_at[live] <= started_at]
        orders, calls = self._orders(awake, actions)  # bad input raises here, before anything has changed
        turns, outcomes = self._random.permutation(len(awake)), np.zeros(len(self._rows), OUTCOME)
        shared = self._world.block, setup.rules_block, setup.tariff.block
        parallel.judge(*shared, setup.settings.validate, awake, orders, calls, outcomes)
        names, self.agents = self.agents, []  # a block that fails half-way ends the episode
        self._stage.play(Turns(awake[turns], calls[turns], self._wakes_at, outcomes))
        self._stage.pass_time(int(self._wakes_at[live].min()) - started_at)
        self.agents, world = names, self._world
        observations, infos = self._shown(self._observe(outcomes), int(world.now) - started_at)
        gains = (self._scores - scores)[live] / (1 if setup.tariff.rewards_quests else SHARD_WEI)
        rewards = dict(zip(names, gains.tolist(), strict=True))
        terminated = dict(zip(names, outcomes["terminated"][live].tolist(), strict=True))
        is_over = bool(world.now >= world.ends_at)
        self.agents = [name for name in names if not (is_over or terminated[name])]
        return observations, rewards, terminated, dict.fromkeys(names, is_over), infos

    def _play_alone(self, row: int, transaction: Transaction) -> dict[str, Any]:
        """A step in which only this agent acts, and whose time passes for all. Returns its `info`."""
        setup, started_at, outcomes = self._setup, int(self._world.now), np.zeros(len(self._rows), OUTCOME)
        agents, orders = np.array([row], np.int64), np.array([Order.CALL], np.int64)
        calls = to_call(transaction, row, self._world, setup.catalog)
        shared = (setup.rules_block, setup.tariff.block)
        parallel.judge(self._world.block, *shared, setup.settings.validate, agents, orders, calls, outcomes)
        self._stage.play(Turns(agents, calls, self._wakes_at, outcomes))
        self._stage.pass_time(int(self._wakes_at[row]) - started_at)
        self._wakes_at[:] = self._world.now
        infos = self._shown(self._observe(outcomes), int(self._world.now) - started_at)[1]
        return dict(infos[self.possible_agents[row]])

    def _live_rows(self) -> np.ndarray:
        return np.array([self._rows[name] for name in self.agents], np.int64)

    def _orders(self, awake: np.ndarray, actions: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        if not isinstance(actions, Mapping):
            raise ConfigError(f"step() takes a dict from agents' names to actions, not {actions!r}.")
        for name in actions.keys() - self._rows.keys():
            raise unknown("agent", name, self.possible_agents)
        orders, calls = np.full(len(awake), Order.EMPTY_SLOT, np.int64), np.zeros(len(awake), CALL)
        for turn, row in enumerate(awake.tolist()):
            name = self.possible_agents[row]
            if name not in actions:
                raise ConfigError(f"{name} is awake, so it needs an action. A wait is always legal.")
            if self._discrete:
                orders[turn] = self._table_action(name, actions[name])
            elif transaction := self.decode(name, actions[name]):
                orders[turn] = Order.CALL
                calls[turn] = to_call(transaction, row, self._world, self._setup.catalog)[0]
        parallel.decode_actions(self._world.block, self._setup.rules_block, awake, orders, calls)
        return orders, calls

    def _table_action(self, name: str, action: Any) -> int:
        return whole_number(f"The action of {name}", action, 0, self._masks.shape[1] - 1)

    def _observe(self, outcomes: np.ndarray) -> np.ndarray:
        setup, world = self._setup, self._world
        shared = world.block, setup.rules_block, setup.tariff.block
        parallel.observe(*shared, self._live_rows(), self._observations, self._masks, self._scores, outcomes)
        self._stage.restrict(self._masks, self._decode_table)
        self._masks[self._wakes_at > world.now, 1:] = 0  # which leaves the shortest wait
        return outcomes

    def _shown(self, outcomes: np.ndarray, elapsed_s: int) -> tuple[ByAgent, ByAgent]:
        flats, masks, observations, infos = self._observations.copy(), self._masks.copy(), {}, {}
        told = outcomes[["status", "refusal", "balance_wei"]].tolist()
        awake, is_flat = (self._wakes_at <= self._world.now).tolist(), self._setup.settings.obs_mode == "flat"
        for name in self.agents:
            row = self._rows[name]
            status, refusal, balance_wei = told[row]
            observations[name] = flats[row] if is_flat else self._setup.layout.as_dict(flats[row])
            infos[name] = {
                "status": interface.STATUSES[status],
                "reason": interface.REASONS[refusal],
                "elapsed": elapsed_s,
                "tx_hash": "",
                "balance_wei": balance_wei,
                "awake": awake[row],
                "action_mask": masks[row] if self._discrete else self._hints(row),
            } | self._stage.reports.get(row, {})
        return observations, infos

    def _hints(self, row: int) -> Any:
        return self._dict_actions(row).hints(np.flatnonzero(self._masks[row]).tolist())

    def _dict_actions(self, row: int) -> dict_actions.DictActions:
        catalog, verbs = self._setup.catalog, self._setup.settings.verbs
        return dict_actions.DictActions(self._world, catalog, verbs, partial(self._decode_table, row), row)

    def _decode_table(self, row: int, actions: Sequence[int]) -> list[Transaction | None]:
        orders = np.array(actions, np.int64)
        calls = np.zeros(len(actions), CALL)
        catalog = self._setup.catalog
        parallel.decode_actions(
            self._world.block, self._setup.rules_block, np.full_like(orders, row), orders, calls
        )
        return [
            from_call(call, self._world, catalog) if order == Order.CALL else None
            for order, call in zip(orders, calls, strict=True)
        ]

    def _row(self, agent: str) -> int:
        if self._random is None:
            raise gym.error.ResetNeeded("Call reset() first.")
        if agent not in self._rows:
            raise unknown("agent", agent, self.possible_agents)
        return self._rows[agent]

    def decode(self, agent: str, action: Any) -> Transaction | None:
        """The transaction that an agent's action stands for now, or None if it names an empty slot."""
        row = self._row(agent)
        if self._discrete:
            return self._decode_table(row, [self._table_action(agent, action)])[0]
        return self._dict_actions(row).decode(dict_actions.checked(action, self._setup.settings.verbs))

    def action_masks(self, agent: str) -> np.ndarray:
        masks: np.ndarray = self._masks[self._row(agent)].astype(bool)
        return masks

    def statement(self, agent: str) -> Statement:
        row = self._row(agent)
        return make_statement(self._world, self._setup.tariff, row)

    def render(self) -> Any:
        """The world as the first agent sees it."""
        from kamigym.envs.render import render

        observation = self._observations[self._row("agent_0")]
        return render(
            self.render_mode, Batch.over(replace(self._setup, template=self._world)), 0, observation
        )

    def close(self) -> None:
        self.agents = []
        self._stage.close()
