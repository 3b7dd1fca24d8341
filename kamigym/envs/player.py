"""One agent's place in a world of any kind, for those who send transactions rather than table entries."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from kamigym.envs.base import WorldEnv
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter import books
from kamigym.meter.statement import Statement
from kamigym.sim.setup import Setup
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.account import LONGEST_WAIT_S, SHORTEST_WAIT_S
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state.world import World


class Player(ABC):
    row = 0
    env: Any
    can_rewind = True

    @property
    @abstractmethod
    def setup(self) -> Setup: ...

    @property
    @abstractmethod
    def world(self) -> World: ...

    @abstractmethod
    def sight(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat observation and the mask."""

    @abstractmethod
    def decode(self, actions: Sequence[int]) -> list[Transaction | None]: ...

    @abstractmethod
    def submit(self, transaction: Transaction) -> dict[str, Any]:
        """Returns the step's `info`."""

    @abstractmethod
    def statement(self) -> Statement: ...

    @abstractmethod
    def bill(self, wei: int) -> None: ...

    @abstractmethod
    def lately(self) -> list[PlayerAction]:
        """Of the other players, oldest first."""

    @property
    def catalog(self) -> Catalog:
        return self.setup.catalog_in(self.world)

    @property
    def now(self) -> int:
        return int(self.world.now)

    @property
    def ends_at(self) -> int:
        return int(self.world.ends_at)

    def place(self) -> dict[str, Any]:
        """What an audit needs of a live chain."""
        return {}

    def sleep_until(self, time: int) -> None:
        """It oversleeps by under a minute, since no wait is shorter."""
        while (left_s := time - self.now) > 0:
            self.submit(Wait(min(max(left_s, SHORTEST_WAIT_S), LONGEST_WAIT_S)))


class EnvPlayer(Player):
    def __init__(self, env: Any) -> None:
        self.env = getattr(env, "unwrapped", None)
        if not isinstance(self.env, WorldEnv):
            raise ConfigError("This needs one of kamigym's single envs, from gym.make.")
        self.env._remember_others()
        self.can_rewind = not hasattr(self.env, "_live")

    @property
    def setup(self) -> Setup:
        return self.env._started_batch().setup

    @property
    def world(self) -> World:
        batch = self.env._started_batch()
        if getattr(self, "_viewed", None) is not batch:  # a view is slow to make
            self._viewed, self._world = batch, batch.world(0)
        return self._world

    @property
    def ends_at(self) -> int:
        return super().ends_at if self.can_rewind else math.ceil(min(self.env._session_ends_at, 2**62))

    def sight(self) -> tuple[np.ndarray, np.ndarray]:
        return self.env._result.observations[0].copy(), self.env.action_masks()

    def decode(self, actions: Sequence[int]) -> list[Transaction | None]:
        return list(self.env._started_batch().decode(0, actions))

    def submit(self, transaction: Transaction) -> dict[str, Any]:
        return dict(self.env.submit(transaction)[4])

    def statement(self) -> Statement:
        return self.env.statement()

    def bill(self, wei: int) -> None:
        self.env._bill(wei)

    def lately(self) -> list[PlayerAction]:
        return list(self.env._lately())

    def place(self) -> dict[str, Any]:
        if self.can_rewind:
            return {}
        mirror = self.env._mirror
        return {"account": mirror.owner, "world": mirror.registry.world, "block": mirror.block}


class SharedPlayer(Player):
    """In a parallel env whose agents take turns, each playing alone while the others sleep."""

    def __init__(self, env: Any, row: int, doings: deque[tuple[int, PlayerAction]]) -> None:
        self.env, self.row, self._doings = env, row, doings

    @classmethod
    def all_of(cls, env: Any) -> list[Player]:
        """Before the env's reset."""
        env._stage.take_any_call()
        doings: deque[tuple[int, PlayerAction]] = deque(maxlen=REMEMBERED)
        return [cls(env, row, doings) for row in range(len(env.possible_agents))]

    @property
    def setup(self) -> Setup:
        return self.env._setup

    @property
    def world(self) -> World:
        return self.env._world

    def sight(self) -> tuple[np.ndarray, np.ndarray]:
        return self.env._observations[self.row].copy(), self.env._masks[self.row].astype(bool)

    def decode(self, actions: Sequence[int]) -> list[Transaction | None]:
        return list(self.env._decode_table(self.row, actions))

    def submit(self, transaction: Transaction) -> dict[str, Any]:
        doing = PlayerAction.of(self.world, self.row, transaction)
        info: dict[str, Any] = self.env._play_alone(self.row, transaction)
        if info["status"] == "success":
            self._doings.append((self.row, doing))
        return info

    def statement(self) -> Statement:
        return self.env.statement(self.env.possible_agents[self.row])

    def bill(self, wei: int) -> None:
        books.bill_inference(self.world, self.row, wei)

    def lately(self) -> list[PlayerAction]:
        agents = [doing for row, doing in self._doings if row != self.row]
        return sorted([*self.env._stage.lately(), *agents], key=lambda doing: doing.at)[-REMEMBERED:]
