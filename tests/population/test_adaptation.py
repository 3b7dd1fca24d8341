"""Rivals' money, and how they change their ways."""

import numpy as np
import pytest

import kamigym
from kamigym.evaluation.episodes import play
from kamigym.spaces import table
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.codes import State
from tests.population.test_population import wait_days
from tests.support import held, make, scenario_file, world_of

RULES = bundled_catalog().rules
MUSU, SHARD = 1, 103


def crowd(tmp_path, text, seed=0, **keywords):
    return make(seed, scenario=scenario_file(tmp_path, text), horizon_days=None, **keywords)


def reserves(env):
    return world_of(env).pools[RULES.cash_pool]["reserves"].copy()


def test_rivals_pay_about_what_the_agent_pays_for_a_transaction():
    env = make()
    before = world_of(env).minds["purse_wei"].sum()
    wait_days(env, 3)
    each_wei = (before - world_of(env).minds["purse_wei"].sum()) / world_of(env).rival_transactions
    agent = make()
    agent.step(table.START)
    assert 0.5 < each_wei / agent.statement().gas_wei < 2


def test_a_rival_without_money_sends_nothing(tmp_path):
    sent = []
    for eth in (0, 0.02):
        env = crowd(tmp_path, f"[[rivals]]\neth = {eth}")
        wait_days(env, 3)
        sent.append(world_of(env).rival_transactions)
    assert sent[0] == 0 < sent[1]


def test_rivals_sell_their_musu_in_the_pool(tmp_path):
    env = crowd(tmp_path, "[[rivals]]\nkind = 'greedy'\naccounts = 3")
    before, shards_before = reserves(env), sum(held(env, SHARD, row) for row in (1, 2, 3))
    wait_days(env, 7)
    musu_in, shards_in = reserves(env) - before
    assert musu_in > 12_000
    assert -shards_in == sum(held(env, SHARD, row) for row in (1, 2, 3)) - shards_before > 0


def test_the_cautious_buy_when_the_agent_dumps_musu(tmp_path):
    env = crowd(
        tmp_path, "[party]\nitems = { MUSU = 2_000_000 }\n[[rivals]]\nkind = 'cautious'\naccounts = 5"
    )
    opening = reserves(env)[0]
    env.step(table.SWAP)
    dumped = reserves(env)[0]
    wait_days(env, 5)
    assert opening < reserves(env)[0] < (opening + dumped) / 2


MODELS = """
[party]
kamis = 0
[[rivals]]
accounts = 6
rooms = [10]
visit_minutes = 300
harvest_minutes = 300
stop_at_health = 0.3
[[rivals]]
accounts = 6
rooms = [33]
visit_minutes = 60
harvest_minutes = 20
stop_at_health = 1
imitation = 0.5
"""


@pytest.mark.parametrize("rivals", [None, "fixed"])
def test_those_who_waste_gas_copy_the_habits_and_nodes_of_richer_players(tmp_path, rivals):
    env = crowd(tmp_path, MODELS, rivals=rivals)
    before = world_of(env).minds.copy()
    wait_days(env, 30)
    models, learners = world_of(env).minds[:6], world_of(env).minds[6:]

    assert all(np.array_equal(models[name], before[:6][name]) for name in ("stop_at", "pace", "home"))
    if rivals == "fixed":
        assert all(np.array_equal(learners[name], before[6:][name]) for name in ("stop_at", "pace", "home"))
    else:
        assert learners["stop_at"].mean() < 0.6
        assert learners["pace"].mean() > 2
        assert (learners["home"] == 10).sum() >= 3


def test_rivals_follow_an_agent_who_earns_more_to_its_node(tmp_path):
    text = "[party]\nrooms = [10]\n[[rivals]]\nrooms = [33]\n"
    text += "harvest_minutes = 20\nstop_at_health = 1\nimitation = 1"
    homes = {}
    for name in ("idle", "scripted"):
        env = make(scenario=scenario_file(tmp_path, text), horizon_days=14)
        list(play(env, kamigym.load_agent(name), 0))
        homes[name] = int(world_of(env).minds[0]["home"]), int(world_of(env).accounts[0]["room"])
    assert homes["scripted"][0] == homes["scripted"][1] != 33


def test_predators_go_to_the_agents_kamis_and_come_back_more_often(tmp_path):
    text = "[party]\nrooms = [10]\n[[rivals]]\nkind = 'predator'\nkamis = 1\nrooms = [33]"
    env = crowd(tmp_path, text)
    env.step(table.ACTIONS["batch", "start_ready"])
    wait_days(env, 4)
    world = world_of(env)
    assert (world.kamis["state"][:10] == State.DEAD).sum() >= 5
    assert (world.minds[0]["home"], world.minds[0]["pace"] < 1) == (10, True)
    wait_days(env, 80)
    assert world_of(env).minds[0]["pace"] > 1  # nothing is left to hunt


def test_a_kind_gives_defaults_that_a_group_can_override(tmp_path):
    env = crowd(
        tmp_path, "[[rivals]]\nkind = 'cautious'\n[[rivals]]\nkind = 'cautious'\nstop_at_health = 0.1"
    )
    assert world_of(env).minds["stop_at"].tolist() == pytest.approx([0.875, 0.1], abs=0.075)
    with pytest.raises(kamigym.ConfigError, match="Did you mean 'cautious'"):
        crowd(tmp_path, "[[rivals]]\nkind = 'cautous'")
