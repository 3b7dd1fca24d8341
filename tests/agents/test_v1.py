"""The bundled agents in the v1 spaces."""

import collections
import itertools

import gymnasium as gym
import pytest

import kamigym
from kamigym.agents.scripted import Scripted
from kamigym.evaluation.episodes import play
from kamigym.spaces.layouts import in_units
from kamigym.world.rules.codes import State
from kamigym.wrappers import TextView
from tests.bench.provider import Provider
from tests.bench.runs import events, run
from tests.support import V1_ID, scenario_file, world_of

DISTRICT = kamigym.Scenario.load("district")


def district(kamis=10, **money):
    return DISTRICT.replace(party={"kamis": kamis}, money=money)


def scripted(scenario, episodes=3, **keywords):
    return kamigym.evaluate("scripted", episodes, scenario=scenario, **{"spaces": "v1"} | keywords)


@pytest.mark.parametrize(
    ("name", "verbs"),
    [*itertools.product(["idle", "random", "scripted", "planner"], ["core", "full"]), ("quester", "full")],
)
def test_they_play_only_legal_actions(name, verbs):
    env = gym.make(V1_ID, scenario=district(13), verbs=verbs, horizon_days=1.1)
    statuses = {moment.info["status"] for moment in play(env, kamigym.load_agent(name), 0)}
    assert statuses == ({"waited"} if name == "idle" else {"waited", "success"})


def test_those_who_cannot_play_say_what_they_need():
    with pytest.raises(kamigym.ConfigError, match='verbs="full"'):
        kamigym.evaluate("quester", 1, spaces="v1")
    with pytest.raises(kamigym.ConfigError, match="from 433 features, and the env has others"):
        kamigym.evaluate("pretrained", 1, spaces="v1")


def test_the_quester_completes_quests():
    keywords = {"scenario": "questing", "verbs": "full", "objective": "quests", "horizon_days": 2}
    v0, v1 = (kamigym.evaluate("quester", 1, spaces=spaces, **keywords) for spaces in ("v0", "v1"))
    assert v1.values("quests")[0] >= v0.values("quests")[0] - 1 > 5


def test_scripted_earns_more_than_in_v0_and_the_same_with_either_verbs_and_alone():
    v1 = scripted(DISTRICT, 8)
    assert v1.lead_over(scripted(DISTRICT, 8, spaces="v0"))[0] > 0
    alone = kamigym.evaluate(lambda *seen: Scripted()(*seen), 1, spaces="v1")
    assert alone.profits_wei == v1.profits_wei[:1] == scripted(DISTRICT, 1, verbs="full").profits_wei


@pytest.mark.parametrize("kamis", [1, 11, 47, 100])
def test_scripted_earns_with_every_kami(kamis):
    assert scripted(district(kamis), 2).mean_profit_wei / kamis > 0.05e15


def test_scripted_decides_less_often_when_that_is_dear():
    cheap, dear = (
        sum(scripted(district(inference_eth_per_step=eth)).values("inference_wei")) / float(eth)
        for eth in ("0.00000002", "0.000002")
    )
    assert dear < 0.7 * cheap


def test_scripted_outlives_its_gas_money():
    (life,) = scripted(district(operator_eth="0.004"), 1, horizon_days=120).statements
    assert life.elapsed_s >= 120 * 86_400
    assert life.gas_wei > 2 * life.seed_wei
    assert life.balance_wei > 2 * life.seed_wei


def test_scripted_takes_a_large_party_to_the_shop_to_revive_it():
    env = gym.make(V1_ID, scenario=district(30).replace(party={"items": {"MUSU": 5000}})).unwrapped
    env.reset(seed=0)
    kamis = world_of(env).kamis
    dead = (kamis["owner"] == 0).nonzero()[0][:12]
    kamis["state"][dead], kamis["health"][dead] = State.DEAD, 0
    observation, *_, info = env.step(0)
    assert in_units(observation)["totals"]["dead"][0] == 12
    played = collections.Counter()
    while not played["batch(start_rested)"]:
        action = Scripted()(observation, info["action_mask"])
        played[env.action_names[action]] += 1
        observation, *_, info = env.step(action)
        assert played.total() < 100
    assert played["travel(shop)"] and in_units(observation)["totals"]["dead"][0] == 0


def test_an_experiment_plays_policies_the_apprentice_and_a_model(tmp_path):
    scenario = scenario_file(tmp_path, "[party]\nkamis = 25\nlevel = 45\n[money]\noperator_eth = 0.0006")
    turns = [[("harvest_start", {"kamis": [24, 25]}), ("harvest_stop", {"kamis": [1]}), ("end_session", {})]]
    with Provider(lambda turn, _: turns[turn]) as server:
        arms = {
            "scripted": 'agent = "scripted"',
            "apprentice": 'agent = "apprentice"',
            "model": f"model = {server.model('openai-compatible')}\nsleep_minutes = 1500",
        }
        text = f'spaces = "v1"\nscenario = "{scenario.name}"\ndays = 2\nvaluation = "marked"\n'
        result = run(tmp_path, text + "".join(f'[[arms]]\nname = "{n}"\n{arm}\n' for n, arm in arms.items()))

    assert all(arm["mean_marked_earnings_wei"] > 0 for arm in result.json["arms"][:2])
    calls = collections.Counter((each["tool"], each["ok"]) for each in events(tmp_path / "run", "tool_call"))
    assert {tool for tool, is_ok in calls if not is_ok} == {"harvest_stop", "harvest_start"}
    assert calls["portal_withdraw_to_operator", True] and calls["portal_claim", True]
    assert "25 resting" in str(server.served[0]["messages"])


@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_a_large_party_is_summed_up_and_drawn(render_mode):
    view = TextView(gym.make(V1_ID, scenario=district(100), render_mode=render_mode))
    view.reset(seed=0)
    before = str(view.render()) if render_mode == "ansi" else view.render().tobytes()
    kamis = world_of(view.unwrapped).kamis
    last = int(kamis["index"][kamis["owner"] == 0].max())
    state = view.step({"name": "harvest_start", "arguments": {"kamis": [last]}})[0]

    assert "Your kamis: 100" in state and "1 harvesting" in state and "99 resting" in state
    assert state.split("\n- kami ")[1].startswith(f"{last} ")
    assert (str(view.render()) if render_mode == "ansi" else view.render().tobytes()) != before
