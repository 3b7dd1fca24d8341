"""One agent's handle on a world of any kind. Wrappers, tools and the harness reach an env only through it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kamigym.engine.call import from_call
from kamigym.envs.recent_actions import PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter.statement import Statement
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.spaces.plans import advance
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.account import LONGEST_WAIT_S, SHORTEST_WAIT_S
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state.offchain import Plan
from kamigym.world.state.world import World


@dataclass(frozen=True)
class Player:
    """An env makes it of its own methods, so it holds no state, and is copied together with the env."""

    env: Any
    settings: Settings
    row: int
    batch: Callable[[], Batch]
    submit: Callable[[Transaction], dict[str, Any]]
    """Returns the step's `info`."""
    statement: Callable[[], Statement]
    bill: Callable[[int], None]
    """Wei, for inference. No step's reward will include it."""
    recent_actions: Callable[[], list[PlayerAction]]
    """Of the other players, oldest first."""
    place: Callable[[], dict[str, Any]] = dict
    """What an audit needs of a live chain."""
    session_end: Callable[[], int] | None = None
    """Only a live chain has one, in place of a horizon."""
    can_send: Callable[[], bool] | None = None
    """Only a live chain may lack a key to sign with."""

    @property
    def can_rewind(self) -> bool:
        return self.session_end is None

    @property
    def setup(self) -> Setup:
        return self.batch().setup

    @property
    def world(self) -> World:
        return self.batch().world(0)

    @property
    def catalog(self) -> Catalog:
        return self.setup.catalog_in(self.world)

    @property
    def published(self) -> Catalog:
        return self.setup.published_in(self.world)

    @property
    def now(self) -> int:
        return int(self.world.now)

    @property
    def ends_at(self) -> int:
        return self.session_end() if self.session_end else int(self.world.ends_at)

    def sight(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat observation and the mask."""
        result = self.batch().result
        return result.observations[self.row].copy(), result.masks[self.row].astype(bool)

    def decode(self, actions: Sequence[int]) -> list[Transaction | None]:
        return self.batch().decode(0, actions, self.row)

    def transactions_of(self, action: int) -> Iterator[Transaction]:
        """All that an action sends, for a caller that sends each before it asks for the next."""
        calls = self.batch().first_calls(0, [action], self.row)
        while calls[0]["verb"] >= 0:
            yield from_call(calls[0], self.world, self.catalog)
            state, blocks = self.world.agents[self.row], (self.catalog.rules.block, self.setup.tariff.block)
            state["plan"], state["goal"] = calls[0]["plan"], calls[0]["goal"]
            has_ended = not state["plan"] or advance(self.world.block, *blocks, calls, False)
            state["plan"] = Plan.NO_PLAN
            if has_ended:
                return

    def sleep_until(self, time: int) -> None:
        """It oversleeps by under a minute, since no wait is shorter."""
        while (left_s := time - self.now) > 0:
            self.submit(Wait(min(max(left_s, SHORTEST_WAIT_S), LONGEST_WAIT_S)))


def player_of(env: Any, *, watches_others: bool = False) -> Player:
    """In a single env, below any wrappers. `recent_actions` needs `watches_others`, which slows a step."""
    if not hasattr(getattr(env, "unwrapped", None), "player"):
        raise ConfigError("This needs one of kamigym's single envs, from gym.make.")
    player: Player = env.unwrapped.player(watches_others)
    return player
