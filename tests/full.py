"""What the tests of `verbs="full"` share."""

import functools
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np

from kamigym import transactions as tx
from kamigym.engine.call import to_call
from kamigym.engine.derive import derive
from kamigym.engine.dispatch import transact
from kamigym.spaces.layouts import FULL
from kamigym.world.rules.catalog import Catalog, bundled_catalog
from kamigym.world.rules.codes import State
from kamigym.world.rules.ruleset import Pricing, Ruleset, bundled_ruleset
from kamigym.world.state import core_rows
from kamigym.world.state.core_rows import NOT_PROJECTED
from kamigym.world.state.full_rows import TradeState
from tests.support import make, world_of

WHOLE = Path(__file__).parent / "whole.toml"
RULESET = bundled_ruleset()


def ruleset_with(**fields):
    return Ruleset(**{name: getattr(RULESET, name) for name in Ruleset.model_fields} | fields)


@functools.cache
def catalog_with_buyback():
    """No bundled shop buys anything."""
    sell = Pricing(type="SCALED", scale=5 * 10**8)
    return Catalog(ruleset_with(listings=[x.model_copy(update={"sell": sell}) for x in RULESET.listings]))


def make_full(seed=0, catalog=None, **keywords):
    defaults = {"scenario": WHOLE, "verbs": "full", "rivals": "idle", "horizon_days": None}
    with mock.patch("kamigym.sim.setup.bundled_catalog", return_value=catalog or bundled_catalog()):
        return make(seed, **defaults | keywords)


def catalog_of(env):
    return env._batch.setup.catalog


def look_again(env):
    """After a change to the world. Returns the observation."""
    return env.restore_state(env.clone_state())


def grant(env, item, amount, row=0):
    world_of(env).inventory[row, catalog_of(env).item_rows[item]] = amount
    world_of(env).accounts[row]["stock_version"] += 1


def place(env, room):
    world_of(env).accounts[0]["room"] = room


def at(env, time):
    """The next transaction runs at this time."""
    world_of(env).now = time
    return env


def party(env):
    return world_of(env).kamis["index"][world_of(env).kamis["owner"] == 0].tolist()


def send_as(env, row, transaction):
    """Another account's transaction, which takes no time. Returns its refusal."""
    world, catalog = world_of(env), catalog_of(env)
    return transact(world, catalog.rules, to_call(transaction, row, world, catalog))


def refusal(env, transaction):
    """Empty for a success."""
    return env.submit(transaction)[-1]["reason"]


def succeed(env, *transactions):
    for transaction in transactions:
        assert refusal(env, transaction) == "", transaction


def ids_in(env, table):
    """Of the commits, trades or receipts."""
    world = world_of(env)
    return [core_rows.from_words(row["id"]) for row in getattr(world, table)[world.in_use(table)]]


def nudge(env, random):
    """One of the things that random play would take too long to bring about."""
    world, choice = world_of(env), random.integers(8)
    if choice < 4:
        place(env, (2, 11, 13, 85)[choice])
    elif choice == 4:
        world.scavenge_points[0, 2] = 1000
        world.receipts["due_at"] = world.now
    elif choice == 5:
        resting = (world.kamis["owner"] == 0) & (world.kamis["state"] == State.RESTING)
        for row in np.flatnonzero(resting)[:1]:
            world.kamis[row]["state"], world.kamis[row]["health"] = State.DEAD, 0
    elif choice == 6:
        grant(env, 1, 10_000, row=1)
        for trade in world.trades[world.trades["state"] == TradeState.PENDING][-1:]:
            send_as(env, 1, tx.ExecuteTrade(core_rows.from_words(trade["id"])))
    else:
        world.kamis["ready_at"] = 0
        world.kamis["health"][(world.kamis["owner"] > 0) & (world.kamis["state"] == State.HARVESTING)] = 1
        world.kamis["projected_for_s"] = NOT_PROJECTED
    derive(world, catalog_of(env).rules)
    look_again(env)


def wander(env, steps, seed, played=None):
    """Yields legal actions for the caller to take, with rarely played verbs preferred."""
    random, played = np.random.default_rng(seed), Counter() if played is None else played
    for step in range(steps):
        if step % 3 == 2:
            nudge(env, np.random.default_rng([seed, step]))
        mask = env.action_masks()
        legal = {verb: [a for a in actions if mask[a]] for verb, actions in FULL.ranges.items()}
        verbs = [verb for verb in legal if legal[verb]]
        verb = min(verbs, key=lambda verb: (1 + played[verb]) * random.uniform(1, 3))
        played[verb] += 1
        yield legal[verb][random.integers(len(legal[verb]))]


def play_whole(env, steps, seed):
    return [env.step(action) for action in wander(env, steps, seed)]
