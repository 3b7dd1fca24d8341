"""A player that tries a few plans in `twin()`, and follows the best until it plans again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from kamigym.agents.scripted import Scripted, styles_of
from kamigym.agents.simple import table_mask
from kamigym.agents.trials import try_styles
from kamigym.envs.player import player_of
from kamigym.errors import ConfigError
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.sim.setup import Setup
from kamigym.spaces import table
from kamigym.spaces.features import LISTING_SLOTS
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import UNREACHABLE, Rules

_PLAN_EVERY_S, _LOOKAHEAD_S, _FUTURES = 10 * 3600, 60 * 3600, 5
_ORDERS_OF_TEN = (1, 4, 9)
_FEEDS = Scripted(safe_health=0.15, safety_margin=0.02, stop_all_within_h=0, feed_before_h=3)
_STYLES = Scripted(), _FEEDS, replace(Scripted(), safety_margin=0.05, safe_health=0.2)
_COLLECT = table.ACTIONS["batch", "collect_ready"]


def _walk(rules: Rules, room: int, goal: int) -> list[int]:
    moves = []
    while room != goal and rules.moves[room, goal] < UNREACHABLE:
        door = int(rules.first_door[room, goal])
        moves.append(table.MOVE + door)
        room = int(rules.doors[rules.rooms[room]["doors"]["start"] + door]["room"])
    return moves


def _shopping_trips(setup: Setup) -> Iterator[list[int]]:
    """To the nearest shop for its best food, and back. What is harvested so far may pay for it."""
    world, rules = setup.template, setup.catalog.rules
    here = int(world.accounts[0]["room"])
    npc = rules.rooms[here]["nearest_shop"]
    if npc == NONE:
        return
    goods = rules.items[rules.listings["item"][slice(*rules.npcs[npc]["listings"].tolist())][:LISTING_SLOTS]]
    if not len(goods):
        return
    buy, shop = table.ACTIONS["buy", int(goods["health"].argmax()), 10], int(rules.npcs[npc]["room"]) or here
    harvests = ((world.kamis["owner"] == 0) & (world.kamis["state"] == State.HARVESTING)).any()
    for first in ([], [_COLLECT])[: 1 + int(harvests)]:
        for orders in _ORDERS_OF_TEN:
            yield [*first, *_walk(rules, here, shop), *[buy] * orders, *_walk(rules, shop, here)]


class Planner:
    """A plan is a few actions, and a style of `scripted` for what follows them."""

    def __init__(self) -> None:
        self._env: Any = None

    def attach(self, env: Any) -> None:
        """Call this before each episode."""
        if not hasattr(getattr(env, "unwrapped", None), "twin"):
            raise ConfigError("The planner needs an env with twin(): one from gym.make.")
        self._env, self._planned_at_s, self._plans = env.unwrapped, -_PLAN_EVERY_S, 0
        self._opening: list[int] = []
        self._style = Scripted()

    def __call__(self, observation: Any, mask: Any) -> int:
        legal = table_mask(mask)
        if self._env is None:
            raise ConfigError("The planner looks ahead in its env's twin. Call its attach(env) first.")
        elapsed_s = self._env.statement().elapsed_s
        if not 0 <= elapsed_s - self._planned_at_s < _PLAN_EVERY_S:
            self._planned_at_s = elapsed_s
            self._plan()
        while self._opening:
            if legal[action := self._opening.pop(0)]:
                return action
        return self._style(observation, legal)

    def _plan(self) -> None:
        setup = player_of(self._env.twin(0)).setup
        setup = replace(setup, settings=replace(setup.settings, verbs="core"))
        world = setup.template
        left_s = world.ends_at - world.now
        world.ends_at = world.now + (min(left_s, _LOOKAHEAD_S) if left_s > 0 else _LOOKAHEAD_S)
        plans: list[tuple[list[int], Scripted]] = [([], style) for style in _STYLES]
        plans += [(trip, _FEEDS) for trip in _shopping_trips(setup)]
        self._plans += 1
        seeds = range(DERIVED_SEEDS + self._plans * _FUTURES, DERIVED_SEEDS + (self._plans + 1) * _FUTURES)
        openings, styles = zip(*plans, strict=True)
        rewards = try_styles(setup, styles_of(styles), seeds, openings).mean(axis=1)
        self._opening, self._style = plans[int(np.argmax(rewards))]
