"""`kamigym.parallel_env`: several agents in one world, through PettingZoo."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding

from kamigym.envs import interface
from kamigym.envs.player import Player
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction, logged
from kamigym.errors import ConfigError, unknown
from kamigym.meter import books
from kamigym.meter.statement import Statement
from kamigym.sim.batch import NO_CALLS, Batch
from kamigym.sim.scenario_batch import ScenarioBatch, first_setup
from kamigym.sim.settings import MOST_AGENTS, Settings
from kamigym.sim.step import Order
from kamigym.spaces import dict_actions
from kamigym.transactions import Transaction
from kamigym.transactions.arguments import whole_number
from kamigym.world.state.offchain import CALL

try:
    from pettingzoo import AECEnv, ParallelEnv
    from pettingzoo.utils import parallel_to_aec
except ModuleNotFoundError:
    raise ConfigError(
        "A shared world needs PettingZoo, whose releases do not admit Python 3.15. Install it all the same:\n"
        "  pip install --no-deps --ignore-requires-python pettingzoo"
    ) from None

_BACKENDS, _FORK_KEYWORDS = ("sim", "fork"), ("rpc_url", "block", "world", "accounts")
ByAgent = dict[str, Any]


def parallel_env(backend: str = "sim", num_agents: int | None = None, **keywords: Any) -> "SharedWorld":
    """A PettingZoo env in which several agents share one world. docs/simulator.md lists the keywords.

    It has four agents by default, or one for each of `accounts`.
    """
    if backend not in _BACKENDS:
        raise unknown("backend", backend, _BACKENDS)
    chain = {name: keywords.pop(name, None) for name in _FORK_KEYWORDS if backend == "fork"}
    accounts, settings = chain.get("accounts"), Settings.from_keywords(keywords, "num_agents", *chain)
    if accounts is not None and (
        not isinstance(accounts, list | tuple) or num_agents not in (None, len(accounts))
    ):
        raise ConfigError("accounts must be a list of addresses, one for each agent.")
    size = (4 if accounts is None else len(accounts)) if num_agents is None else num_agents
    size = whole_number("num_agents", size, 2, MOST_AGENTS)
    if not chain:
        return SharedWorld(settings, size)
    from kamigym.envs.shared_fork import SharedFork

    return SharedFork(settings, size, **chain)


def aec_env(backend: str = "sim", num_agents: int | None = None, **keywords: Any) -> AECEnv[str, Any, Any]:
    """`parallel_env` in turns. The block is played once the last agent has chosen."""
    env = parallel_env(backend, num_agents, **keywords)
    in_turns = parallel_to_aec(env)
    in_turns.state_space = env.state_space
    return in_turns


class SharedWorld(interface.Interface, ParallelEnv[str, Any, Any]):
    """In the simulator. `SharedFork` replaces `_restart`, `_play` and `_rivals_actions`."""

    metadata = interface.METADATA | {"name": "kamibench_v0"}
    _batch: Batch

    def __init__(self, settings: Settings, size: int) -> None:
        self._use(settings)
        self.metadata = self.metadata | {"name": f"kamibench_{settings.spaces}"}
        self._rows = {f"agent_{row}": row for row in range(size)}
        self.possible_agents = list(self._rows)
        self.agents: list[str] = []
        self.observation_spaces = {name: self._new_observation_space() for name in self._rows}
        self.action_spaces = {name: self._new_action_space() for name in self._rows}
        self.state_space = gym.spaces.Box(0, 1, (size * self._layout.feature_count,), np.float32)
        self._batch = self._simulated = ScenarioBatch(first_setup(settings, size), 1, 1, settings.scenario)
        self._started = False
        self._chain_texts: dict[int, tuple[str, ...]] = {}  # by agent, for the last step's `info`
        self._agents_actions: deque[tuple[int, PlayerAction]] = deque(maxlen=REMEMBERED)

    def observation_space(self, agent: str) -> gym.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        world_seed = None if seed is None else interface.world_seed(seed)
        is_probe = options == {"options": 1}  # what PettingZoo's checks pass
        self._restart(world_seed, interface.read_options(None if is_probe else options, "scenario"))
        self._started, self.agents = True, list(self._rows)
        return self._shown()

    def _restart(self, seed: int | None, options: Mapping[str, Any]) -> None:
        if seed is None and not self._started:
            self._batch.seed(0, int(seeding.np_random()[0].integers(2**63)))
        self._batch.tell(self._simulated.prepare({0: seed}, options)[0])

    def _play(self, orders: np.ndarray, calls: np.ndarray) -> None:
        self._batch.run(orders, calls, self._batch.result)

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise gym.error.ResetNeeded("Call reset() first.")
        names = self.agents
        self._play(*self._orders(actions))  # bad input raises here, before anything has changed
        observations, infos = self._shown()
        outcomes = self._batch.result.outcomes[[self._rows[name] for name in names]]
        rewards, terminated, truncated = (
            dict(zip(names, outcomes[key].tolist(), strict=True))
            for key in ("reward", "terminated", "truncated")
        )
        self.agents = [name for name in names if not (terminated[name] or truncated[name])]
        return observations, rewards, terminated, truncated, infos

    def _orders(self, actions: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        if not isinstance(actions, Mapping):
            raise ConfigError(f"step() takes a dict from agents' names to actions, not {actions!r}.")
        for name in actions.keys() - self._rows.keys():
            raise unknown("agent", name, self.possible_agents)
        awake = self._batch.result.outcomes["awake"].tolist()
        columns = () if self._discrete else (len(dict_actions.key_ranges(self._layout)) + 1,)
        chosen = np.zeros((len(self._rows), *columns), np.int64)
        for name in (name for name in self.agents if awake[self._rows[name]]):
            row = self._rows[name]
            if name not in actions:
                raise ConfigError(f"{name} is awake, so it needs an action. A wait is always legal.")
            if self._discrete:
                chosen[row] = self._table_action(actions[name], f"The action of {name}")
            else:
                chosen[row] = dict_actions.as_row(actions[name], self._layout, name)
        return (chosen, NO_CALLS) if self._discrete else self._batch.dict_orders(chosen)

    def _shown(self) -> tuple[ByAgent, ByAgent]:
        result, observations, infos = self._batch.result, {}, {}
        flats, masks, outcomes = result.observations.copy(), result.masks.copy(), result.outcomes.tolist()
        hints = {} if self._discrete else self._batch.dict_hints()
        for name in self.agents:
            row = self._rows[name]
            _, balance_wei, elapsed_s, refusal, status, _, _, awake = outcomes[row]
            texts = self._chain_texts.get(row) or (interface.STATUSES[status], interface.REASONS[refusal], "")
            mask = masks[row] if self._discrete else interface.hints_of(hints, row)
            observations[name] = self._observation(flats[row], mask)
            infos[name] = self._info(texts, elapsed_s, balance_wei, mask) | {"awake": awake}
            if self._settings.numeric_info and self._settings.mask_in_obs:
                del infos[name]["action_mask"]  # TorchRL fails on a mask that is in both places
        return observations, infos

    def _started_batch(self) -> Batch:
        if not self._started:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._batch

    def _row(self, agent: str) -> int:
        self._started_batch()
        if agent not in self._rows:
            raise unknown("agent", agent, self.possible_agents)
        return self._rows[agent]

    def decode(self, agent: str, action: Any) -> Transaction | None:
        """The transaction that an agent's action stands for now, or None if it names an empty slot."""
        row = self._row(agent)
        if self._discrete:
            return self._batch.decode(0, [self._table_action(action, f"The action of {agent}")], row)[0]
        return self._batch.dict_actions(0, row).decode(action)

    def action_masks(self, agent: str) -> np.ndarray:
        masks: np.ndarray = self._batch.result.masks[self._row(agent)].astype(bool)
        return masks

    def statement(self, agent: str) -> Statement:
        return self._batch.statement(0, self._row(agent))

    def counters(self, agent: str) -> dict[str, Any]:
        """As a single env's."""
        return self._batch.counters([self._row(agent)])

    def state(self) -> np.ndarray:
        """For a central critic: the flat observations of all `possible_agents`, one after another."""
        return self._started_batch().result.observations.flatten()

    def players(self) -> list[Player]:
        """For kamigym's own experiments, in which agents take turns to play while the others sleep."""
        self._simulated.log_rivals(REMEMBERED)
        methods: Any = self._play_alone, self._statement, self._bill, self._recent_actions
        by_row = {row: [partial(method, row) for method in methods] for row in self._rows.values()}
        return [
            replace(
                Player(self, self._settings, row, self._started_batch, *own),
                agents_actions=partial(self._other_agents_actions, row),
            )
            for row, own in by_row.items()
        ]

    def _play_alone(self, row: int, transaction: Transaction) -> dict[str, Any]:
        action = PlayerAction.of(self._batch.world(0), row, transaction)
        orders, calls = np.full(len(self._rows), Order.STAND_BY, np.int64), np.zeros(len(self._rows), CALL)
        orders[row], calls[row] = Order.CALL, self._batch.to_call(0, transaction, row)[0]
        self._play(orders, calls)
        info: dict[str, Any] = self._shown()[1][self.possible_agents[row]]
        if info["status"] == "success":
            self._agents_actions.append((row, action))
        return info

    def _statement(self, row: int) -> Statement:
        return self.statement(self.possible_agents[row])

    def _bill(self, row: int, wei: int) -> None:
        books.bill_inference(self._batch.world(0), row, wei)

    def _rivals_actions(self) -> list[PlayerAction]:
        return logged(self._batch.world(0), self._batch.setup.catalog)

    def _other_agents_actions(self, row: int) -> list[PlayerAction]:
        return [action for agent, action in self._agents_actions if agent != row]

    def _recent_actions(self, row: int) -> list[PlayerAction]:
        others = self._other_agents_actions(row)
        return sorted([*self._rivals_actions(), *others], key=lambda action: action.at)[-REMEMBERED:]

    def render(self) -> Any:
        """The world as the first agent sees it."""
        from kamigym.envs.render import render

        return render(self.render_mode, self._started_batch(), 0)

    def close(self) -> None:
        self.agents = []
