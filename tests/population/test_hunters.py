"""Rivals who see the whole world, and travel to kill."""

import itertools

import pytest

from kamigym import transactions as tx
from kamigym.world.rules.catalog import bundled_catalog
from tests.population.crowds import HOUR_S, crowd, watch
from tests.support import world_of

HUNTER = {"kind": "hunter", "level": 56, "builds": ["ambusher"], "rooms": [34], "awake_hours": 24}
PREY = {"kind": "bot", "kamis": 30, "builds": ["untrained"], "stop_at_health": 0.1, "reaction_seconds": 0}
MOVES = bundled_catalog("2026-10").rules.moves


def kills_in(env, hours):
    return watch(env, hours, tx.Liquidate)


def delays_s(hunter):
    """From each arrival to the first strike."""
    actions = watch(crowd(HUNTER | hunter, PREY | {"rooms": [9]}), 24 * 10, tx.StartHarvest | tx.Liquidate)
    own = [action for action in actions if action.player == "rival-1"]
    return [
        second.at - first.at
        for first, second in itertools.pairwise(own)
        if (type(first.transaction), type(second.transaction)) == (tx.StartHarvest, tx.Liquidate)
    ]


def test_it_strikes_after_its_cooldown_and_a_varying_delay():
    delays = delays_s({"drink_chance": 0, "strike_seconds": [2, 120]})
    assert (32 <= min(delays) < 40, 80 < max(delays) <= 150) == (True, True)


def test_with_a_drink_it_strikes_at_once():
    assert set(delays_s({"drink_chance": 1, "strike_seconds": 2})) == {2}


@pytest.mark.parametrize("moves", [0, 5, 20])
def test_it_travels_to_prey_within_its_territory(moves):
    rooms = [34, 12, 9, 53]
    env = crowd(HUNTER | {"territory_moves": moves}, *(PREY | {"rooms": [room]} for room in rooms))
    victims = [action.transaction.victim - 1 for action in kills_in(env, 24 * 20)]
    hunted = {rooms[owner - 2] for owner in world_of(env).kamis["owner"][victims]}
    assert hunted == {room for room in rooms if MOVES[34, room] <= moves}


def test_it_sets_out_only_in_its_hours():
    env = crowd(
        HUNTER | {"day_starts_hour": 6, "awake_hours": 4, "visit_minutes": 20}, PREY | {"rooms": [34]}
    )
    hours = {action.at // HOUR_S % 24 for action in kills_in(env, 24 * 10)}
    assert {6, 7, 8, 9} <= hours <= {6, 7, 8, 9, 10}


def test_a_hunt_ends_after_so_many_kills():
    env = crowd(HUNTER | {"kills_per_hunt": 3, "visit_minutes": 600}, PREY | {"kamis": 100, "rooms": [34]})
    actions = [each for each in watch(env, 24 * 5, tx.Liquidate | tx.StopHarvest) if each.player == "rival-1"]
    runs = itertools.groupby(actions, lambda action: type(action.transaction))
    assert {len(list(run)) for kind, run in runs if kind is tx.Liquidate} == {3}


@pytest.mark.parametrize("hunter", [HUNTER, {"kind": "predator", "rooms": [34]}], ids=["hunter", "predator"])
def test_a_guild_spares_its_own(hunter):
    herds = (PREY | {"rooms": [34], "guild": name} for name in ("ours", "theirs", ""))
    env = crowd(hunter | {"guild": "ours"}, *herds, party={"kamis": 1, "rooms": [34], "guild": "ours"})
    env.submit(tx.StartHarvest(1, 34))
    victims = [action.transaction.victim - 1 for action in kills_in(env, 24 * 10)]
    assert set(world_of(env).kamis["owner"][victims].tolist()) == {3, 4}
