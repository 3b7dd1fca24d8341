"""Bots and owners who look in by hand."""

from collections import Counter

import numpy as np
import pytest

from kamigym import transactions as tx
from kamigym.engine.dispatch import transact
from kamigym.world.rules.codes import State
from tests.population.crowds import HOUR_S, crowd, holding, kamis_of, watch
from tests.support import world_of

BOT = {"kind": "bot", "kamis": 30, "level": [30, 40], "rooms": [9]}
STARTS, STOPS = tx.StartHarvest | tx.StartHarvests, tx.StopHarvest | tx.StopHarvests
MUSU, COOKIES = 1, 11304


def test_sizes_fall_from_the_largest_account_to_the_smallest():
    env = crowd(BOT | {"accounts": 4, "kamis": 80, "fewest_kamis": 10})
    owners = world_of(env).kamis["owner"]
    assert np.bincount(owners[owners > 0]).tolist() == [0, 80, 40, 20, 10]


@pytest.mark.parametrize("batch", [1, 4, 10])
def test_batches_keep_to_their_size(batch):
    actions = watch(crowd(BOT | {"batch": batch, "visit_minutes": 480}), 48, STARTS | STOPS)
    assert max(len(kamis_of(action.transaction)) for action in actions) == batch


def test_a_bot_stops_at_its_health_and_starts_when_rested():
    env = crowd(BOT | {"stop_at_health": 0.5, "visit_minutes": 1, "feed_chance": 0, "start_at_health": 0.9})
    watch(env, 24)
    kamis = world_of(env).kamis[:30]
    health, is_out = kamis["health"] / kamis["max_health"], kamis["state"] == State.HARVESTING
    assert health[is_out].tolist() == pytest.approx([0.9] * is_out.sum(), abs=0.02)
    assert health[~is_out].tolist() == pytest.approx([0.5] * (~is_out).sum(), abs=0.02)
    assert 0 < is_out.sum() < 30


def test_the_tax_goes_to_the_last_rival():
    env = crowd(
        BOT | {"tax": 0.12, "items": {}, "feed_chance": 0}, {"style": "shopper", "kamis": 0, "items": {}}
    )
    starts = watch(env, 72, STARTS)
    assert {action.transaction.tax_bps for action in starts} == {1200}
    assert holding(env, MUSU, 2) / (holding(env, MUSU, 1) + holding(env, MUSU, 2)) == pytest.approx(
        0.12, abs=0.002
    )


def test_a_repeated_stop_may_fail_and_follows_the_first():
    stops = [action.transaction for action in watch(crowd(BOT | {"repeat_chance": 1}), 12, STOPS)]
    assert [stop.allow_failure for stop in stops] == [False, True] * (len(stops) // 2) != []
    assert list(map(kamis_of, stops[::2])) == list(map(kamis_of, stops[1::2]))


def test_an_owner_who_plays_by_hand_sleeps():
    env = crowd(BOT | {"kind": "by-hand", "accounts": 3, "day_starts_hour": 20, "awake_hours": 10})
    assert {action.at // HOUR_S % 24 for action in watch(env, 24 * 10)} == {20, 21, 22, 23, 0, 1, 2, 3, 4, 5}


def test_a_herd_on_three_nodes_is_tended_on_all():
    starts = watch(crowd(BOT | {"nodes": 3, "level": 40}), 72, STARTS)
    by_node = Counter(action.transaction.node for action in starts for _ in kamis_of(action.transaction))
    assert (len(by_node), min(by_node.values()) > 30) == (3, True)


def test_kamis_that_outgrow_a_node_move_to_another():
    env = crowd(BOT | {"level": 15, "rooms": [2], "level_chance": 1})
    watch(env, 24 * 5)
    kamis = world_of(env).kamis[:30]
    assert (kamis["level"] > 15).all() and 2 not in kamis["node"]
    assert (kamis["harvest_started_at"] > world_of(env).now - 24 * HOUR_S).all()


def test_a_farmer_without_stock_buys_food_up_to_its_limit():
    eater = BOT | {"items": {MUSU: 10**6}, "feed_chance": 1, "rooms": [34]}
    orders = {limit: watch(crowd(eater | {"price_limit": limit}), 96, tx.Buy) for limit in (0.1, 1)}
    assert (orders[0.1], COOKIES in {action.transaction.items[0] for action in orders[1]}) == ([], True)


def intruder_meets(owner, party=None):
    """An agent's killer arrives among kamis that their owner leaves out until they nearly starve."""
    party = {"kamis": 2, "level": 56, "builds": ["assassin"], "best_of": 100, "rooms": [9]} | (party or {})
    weak = {"builds": ["untrained"], "stop_at_health": 0.05, "feed_chance": 0, "visit_minutes": 5}
    env = crowd(BOT | weak | {"retaliate_chance": 0, "repeat_chance": 0} | owner, party=party)
    watch(env, 7)
    arrived_at = int(world_of(env).now)
    assert env.submit(tx.StartHarvest(1, 9))[-1]["status"] == "success"
    return env, arrived_at


def prey_of_the_first(env):
    world, rules = world_of(env), env._batch.setup.catalog.rules
    rows = np.flatnonzero((world.kamis["owner"] == 1) & (world.kamis["state"] == State.HARVESTING))
    kills = (tx.Liquidate(int(row) + 1, 1) for row in rows)
    probe = world.copy()
    probe.kamis[0]["ready_at"] = 0
    return [kill.victim for kill in kills if not transact(probe.copy(), rules, env._batch.to_call(0, kill))]


@pytest.mark.parametrize(
    "meanwhile", [(), (tx.CollectHarvest(1),), (tx.StartHarvest(2, 9), tx.Wait(120), tx.StopHarvest(2))]
)
def test_an_owner_pulls_all_that_could_be_killed_after_its_own_delay(meanwhile):
    env, arrived_at = intruder_meets({"reaction_seconds": 900})
    for transaction in (tx.Wait(600), *meanwhile):
        assert env.submit(transaction)[-1]["status"] in ("waited", "success")
    env.submit(tx.Wait(arrived_at + 840 - int(world_of(env).now)))
    assert len(prey_of_the_first(env)) >= 5
    env.submit(tx.Wait(60))
    assert prey_of_the_first(env) == []
    assert (world_of(env).kamis["state"][2:] == State.HARVESTING).sum() >= 3  # the fit ones stay


@pytest.mark.parametrize(
    ("owner", "party"),
    [
        ({"reaction_seconds": 0}, {}),
        ({"reaction_seconds": 25}, {"builds": ["guardian"]}),
        ({"reaction_seconds": 25, "guild": "ours"}, {"guild": "ours"}),
    ],
    ids=["it does not watch", "the kami is no killer", "they share a guild"],
)
def test_an_owner_lets_an_arrival_be(owner, party):
    env, _ = intruder_meets(owner, party)
    out = (world_of(env).kamis["state"] == State.HARVESTING).sum()
    env.submit(tx.Wait(60))
    assert (world_of(env).kamis["state"] == State.HARVESTING).sum() >= out - 1


@pytest.mark.parametrize("chance", [0, 1])
def test_an_owner_may_strike_back_at_a_weakened_intruder(chance):
    guards = {"builds": ["assassin"], "level": 56, "stop_at_health": 0.5, "visit_minutes": 5}
    env, _ = intruder_meets(guards | {"reaction_seconds": 25, "retaliate_chance": chance})
    world_of(env).kamis[0]["health"] = 20
    watch(env, 1)
    assert (world_of(env).kamis[0]["state"] == State.DEAD) == bool(chance)


def play_by_hand(env, days, meals, shops):
    """The agent is made to look rich, and gives each of its two kamis so many meals a day."""
    for day in range(days):
        world_of(env).inventory[0, env._batch.setup.catalog.rules.musu] += 50_000
        if shops and day == 0:
            assert env.submit(tx.Buy(1, (COOKIES,), (1,)))[-1]["status"] == "success"
        for kami in (1, 2) * meals:
            assert env.submit(tx.UseItem(kami, COOKIES))[-1]["status"] == "success"
        yield from watch(env, 24)


@pytest.mark.parametrize(
    ("meals", "shops", "rivals", "copied"),
    [(3, True, None, True), (3, True, "fixed", False), (3, False, None, False), (0, True, None, False)],
)
def test_farmers_take_up_a_richer_agents_feeding_and_shopping(meals, shops, rivals, copied):
    party = {"kamis": 2, "rooms": [13], "items": {MUSU: 1000, COOKIES: 500}}
    farmers = BOT | {"accounts": 3, "kamis": 10, "rooms": [34], "imitation": 1}
    env = crowd(farmers, party=party, keywords={"rivals": rivals})
    sent = [action.transaction for action in play_by_hand(env, 12, meals, shops)]
    bought = sum(each.amounts[0] for each in sent if isinstance(each, tx.Buy))
    eaten = sum(isinstance(each, tx.UseItem) and each.item == COOKIES for each in sent)
    assert bought >= eaten > 100 if copied else bought == eaten == 0


def test_what_one_farmer_has_copied_spreads_to_others():
    rich = BOT | {"level": 56, "visit_minutes": 120, "tax": 0, "repeat_chance": 0, "imitation": 0}
    env = crowd(rich, BOT | {"accounts": 4, "batch": 1, "imitation": 1})
    world_of(env).minds["stop_shift"][0] = -0.2
    watch(env, 24 * 15)
    assert world_of(env).minds["stop_shift"].tolist() == pytest.approx([-0.2] * 5, abs=0.06)
