"""The survey of a scenario: its crowd plays while the agent waits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kamigym.bench.survey.actions import ACTION, BATCHED_VERBS, KAMI_VERBS, MAX_DAYS, OTHER_VERB, sample_times
from kamigym.bench.survey.census import SHORTEST_DAYS, Census, Survey
from kamigym.bench.survey.gauges import WorldGauges
from kamigym.engine.stats import HOUR_S
from kamigym.errors import ConfigError
from kamigym.progress import progress
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.sim.step import Order
from kamigym.transactions import Wait
from kamigym.transactions.base import Verb
from kamigym.units import DAY_S
from kamigym.world.rules.codes import NONE
from kamigym.world.state.world import World

_SPARE_CALLS = 1024
_IS_BATCHED, _NAMES_KAMI = (np.isin(list(Verb), verbs) for verbs in (BATCHED_VERBS, KAMI_VERBS))


class _LogOverflowError(Exception):
    """Its argument is the number of calls that the log had to hold."""


def survey_scenario(scenario: Any, days: float, seed: int = 0, habits: Any = None) -> Survey:
    """`scenario` and `habits` are what an env takes for them."""
    if not SHORTEST_DAYS <= days <= MAX_DAYS:
        raise ConfigError(f"--days must be from 0.007, which is ten minutes, to {MAX_DAYS:,}, not {days:g}.")
    setup = Setup.build(Settings(scenario=scenario, habits=habits, horizon_days=None))
    logged_calls, seconds = _SPARE_CALLS + len(setup.template.kamis), round(days * DAY_S)
    with progress("Game hours", seconds // HOUR_S) as update:
        while True:
            try:
                return _play(setup.logging(logged_calls), seconds, seed, update)
            except _LogOverflowError as overflow:  # the seed plays the same again
                logged_calls = 2 * overflow.args[0]


def _play(setup: Setup, seconds: int, seed: int, update: Callable[[int], None]) -> Survey:
    batch = Batch(setup, 1)
    batch.seed(0, seed)
    batch.tell(Order.RESET)
    world, wait = batch.world(0), batch.to_call(0, Wait())
    gauges, started_at = WorldGauges(setup, world), int(world.now)
    census = Census(gauges.places())
    for until in sample_times(started_at, started_at + seconds):
        world.rival_transactions, wait["amounts"][0, 0] = 0, until - world.now
        batch.tell(Order.CALL, wait)  # a lone agent's world goes on when its money has run out
        if world.rival_transactions > len(world.rival_calls):
            raise _LogOverflowError(int(world.rival_transactions))
        calls = world.rival_calls[: world.rival_transactions]
        census.add(actions_of(calls, world), until)
        census.look(gauges.places())
        gauges.read(calls)
        update((until - started_at) // HOUR_S)
    days = seconds / DAY_S
    return Survey.of(days, census.measures(days) | gauges.measures(census, days))


def actions_of(calls: np.ndarray, world: World) -> np.ndarray:
    is_batched = _IS_BATCHED[calls["verb"]]
    is_empty = is_batched & (calls["kami_count"] == 0)
    sizes = np.where(is_batched & ~is_empty, calls["kami_count"], 1)
    rows = np.repeat(np.arange(len(calls)), sizes)
    entries = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows]
    verbs = np.where(is_empty, OTHER_VERB, calls["verb"])[rows]
    is_start, is_kill = verbs == Verb.START, verbs == Verb.LIQUIDATE
    kamis = np.where(
        (_NAMES_KAMI[calls["verb"]] & ~is_empty)[rows], calls["kamis"][rows, entries + is_kill], NONE
    )
    victims = np.where(is_kill, calls["kamis"][rows, 0], NONE)
    is_crowds_victim = is_kill & (world.kamis["owner"][victims] >= len(world.ledgers))

    actions = np.empty(len(rows), ACTION)
    actions["time"], actions["account"] = calls["sent_at"][rows], calls["account"][rows]
    actions["verb"], actions["opens_transaction"] = verbs, entries == 0
    actions["succeeded"], actions["may_be_skipped"] = True, calls["allow_failure"][rows]
    actions["kami"] = np.where(kamis == NONE, NONE, world.kamis["index"][kamis])
    actions["victim"] = np.where(is_crowds_victim, world.kamis["index"][victims], NONE)
    actions["node"] = np.where(is_start, calls["index"][rows], NONE)
    actions["tax_bps"] = np.where(is_start, calls["amounts"][rows, 0], 0)
    return actions
