"""The shops' outside customers, and the pool's outside traders."""

import numpy as np
import pytest

from kamigym import Scenario
from kamigym import transactions as tx
from kamigym.spaces.layouts import in_units
from tests.population.crowds import crowd, watch
from tests.population.test_population import wait_days
from tests.support import make, world_of

DISTRICT = Scenario.load("district")
GUM, CANDY, COOKIES = 11301, 11303, 11304
OUTSIDERS = [group for group in DISTRICT.rivals if not group.kamis]


def at_the_shop(seed=0):
    party = {"kamis": 0, "rooms": [13], "items": {"MUSU": 10**6}}
    return make(seed, scenario=DISTRICT.replace(party=party, rivals=OUTSIDERS), horizon_days=None)


def food_prices(env):
    """Of gum, candy and cookies, which restore 25, 50 and 100."""
    offers = in_units(env.submit(tx.Wait(60))[0])["prices"]
    return [float(offers["price"][offers["health"] == health][0]) for health in (25, 50, 100)]


def musu_per_shard(env):
    musu, shards = world_of(env).pools[env._batch.setup.catalog.rules.cash_pool]["reserves"]
    return musu / shards


def test_shops_open_at_the_live_level_and_stay_there():
    env, live = at_the_shop(), [0.30 * 60, 0.16 * 100, 0.23 * 160]
    assert food_prices(env) == pytest.approx(live, rel=0.03)
    for _ in range(10):
        wait_days(env, 20)
        assert food_prices(env) == pytest.approx(live, rel=0.12)


def test_an_agents_order_raises_a_price_for_some_days():
    env = at_the_shop()
    usual = food_prices(env)[2]
    assert env.submit(tx.Buy(1, (COOKIES,), (250,)))[-1]["status"] == "success"
    assert food_prices(env)[2] == pytest.approx(2 * usual, rel=0.05)
    wait_days(env, 1)
    assert 1.2 * usual < food_prices(env)[2] < 1.8 * usual
    wait_days(env, 7)
    assert food_prices(env)[2] == pytest.approx(usual, rel=0.1)


def test_the_price_of_musu_wanders_as_far_as_the_scenario_says():
    env, changes = at_the_shop(), []
    for seed in range(100):
        env.reset(seed=seed)
        opening = musu_per_shard(env)
        wait_days(env, 16)
        changes.append(np.log(musu_per_shard(env) / opening))
    assert (np.mean(changes), np.std(changes)) == pytest.approx((0, 0.04), abs=0.01)


def test_traders_undo_an_agents_sale_and_every_policy_meets_the_same_prices():
    seller, idler, other = at_the_shop(), at_the_shop(), at_the_shop(1)
    assert seller.submit(tx.Swap(1, 103, 10**6, 0))[-1]["status"] == "success"
    assert musu_per_shard(seller) > 1.2 * musu_per_shard(idler)
    for env in (seller, idler, other):
        wait_days(env, 60)
    assert musu_per_shard(seller) == pytest.approx(musu_per_shard(idler), rel=0.015)
    assert musu_per_shard(other) != pytest.approx(musu_per_shard(idler), rel=0.015)


def test_a_trader_without_drift_leaves_the_pool_alone():
    assert watch(crowd({"kind": "trader"}), 72) == []


def test_district_charges_for_each_decision():
    env = make(scenario="district")
    for _ in range(5):
        env.step(0)
    assert env.statement().inference_wei == 5 * 2 * 10**10


def test_a_twin_does_not_know_the_prices_to_come():
    env = at_the_shop()
    paths = [[], []]
    for path, each in zip(paths, (env.twin(0), env), strict=True):
        for _ in range(10):
            wait_days(each, 10)
            path.append(musu_per_shard(each))
    assert paths[0] != pytest.approx(paths[1], rel=0.02)


def test_outsiders_need_only_their_style_and_a_shopper_walks_to_the_shop():
    outsiders = {"style": "shopper", "rooms": [12]}, {"style": "trader"}
    env = crowd(*outsiders, pool={"daily_drift": 0.1}, market={"shop_prices": {COOKIES: 0.5}})
    assert {type(action.transaction) for action in watch(env, 48)} == {tx.Buy, tx.Swap}


def test_district_plays_without_its_crowd_or_with_more_of_it():
    larger = [dict(group) | {"accounts": 9} for group in DISTRICT.rivals]
    for changes in ({"rivals": []}, {"rivals": larger}, {"events": [{"day": 0.5, "musu_price": 10}]}):
        env = make(scenario=DISTRICT.replace(**changes))
        wait_days(env, 1)
        assert (world_of(env).rival_transactions > 0) == (changes != {"rivals": []})
