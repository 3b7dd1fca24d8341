"""The v1 spaces in the simulator: each action against the plain transactions that it stands for."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kamigym
from kamigym import transactions as tx
from kamigym.engine.vitals import projected
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.step import Order
from kamigym.spaces.layouts import CORE, CORE_V1, in_units
from kamigym.world.rules.codes import State
from tests.support import game_state, held, make, seeds, world_of

V1 = "KamiBench-Sim-v1"
ACTION = {name: action for action, name in enumerate(CORE_V1.action_names)}
DISTRICT = kamigym.Scenario.load("district")
sizes = st.sampled_from([0, 1, 10, 11, 25])


def make_v1(seed=0, kamis=10, party=None, scenario=DISTRICT, **keywords):
    scenario = scenario.replace(party={"kamis": kamis} | (party or {}))
    env = gym.make(V1, scenario=scenario, obs_mode="flat", horizon_days=None, **keywords).unwrapped
    env.reset(seed=seed)
    return env


def do(env, name):
    observation, _, _, _, info = env.step(ACTION[name])
    return in_units(observation), info


def seen(env):
    return in_units(env._batch.result.observations[0])


def sent(env):
    return {verb: count for verb, count in env.counters()["transactions"].items() if count}


def any_action(env, random):
    """Each legal verb is equally likely."""
    mask = env.action_masks()
    choices = [legal for actions in env._layout.ranges.values() if (legal := [a for a in actions if mask[a]])]
    return int(random.choice(choices[random.integers(len(choices))]))


def wander(env, seed, steps=40):
    random = np.random.default_rng(seed)
    for _ in range(steps):
        env.step(any_action(env, random))
    return env


def test_the_ids_default_to_district_and_keep_their_spaces():
    assert gym.make(V1).unwrapped._batch.setup.scenario == DISTRICT
    assert kamigym.parallel_env(spaces="v1")._batch.setup.scenario == DISTRICT
    for name, spaces in ((V1, "v0"), ("KamiBench-Sim-v0", "v1")):
        with pytest.raises(kamigym.ConfigError, match="says which spaces it has"):
            gym.make(name, spaces=spaces)


@given(seeds)
@settings(max_examples=5)
def test_a_party_of_ten_sees_what_v0_sees(seed):
    old, random = make(seed, obs_mode="flat", horizon_days=None), np.random.default_rng(seed)
    new = make_v1(seed, scenario=kamigym.Scenario.load("default"))
    for _ in range(60):
        action = any_action(old, random)
        (before, reward, *_, info), (after, same_reward, *_, new_info) = old.step(action), new.step(action)
        raw = in_units(after).reshape(1).view(np.float32)[: CORE.feature_count]
        assert np.allclose((raw / CORE.highs).clip(max=1), before, atol=1e-4)
        assert np.array_equal(info["action_mask"], new_info["action_mask"][: CORE.action_count])
        assert reward == same_reward


@given(seeds, sizes, st.sampled_from(["0.02", "0.0003"]))
@settings(max_examples=10)
def test_the_mask_is_exact(seed, kamis, eth):
    scenario = DISTRICT.replace(money={"operator_eth": eth, "session_floor_eth": 0})
    env = wander(make_v1(seed, kamis, scenario=scenario), seed)
    state, mask = env.clone_state(), env.action_masks()
    for action in range(len(mask)):
        env.restore_state(state)
        observation, *_, info = env.step(action)
        assert (info["status"] != "rejected") == mask[action], env.action_names[action]
        assert observation in env.observation_space


@given(seeds, sizes)
@settings(max_examples=10)
def test_a_dict_action_does_what_its_entry_does(seed, kamis):
    table, dicts = (make_v1(seed, kamis, action_mode=mode) for mode in ("discrete", "dict"))
    random, verbs = np.random.default_rng(seed), list(CORE_V1.forms)
    for _ in range(40):
        action = any_action(table, random)
        name = CORE_V1.entries[action][0]
        if (form := CORE_V1.forms[name]).by_entry:
            chosen = dicts.encode(tx.Wait()) | {"verb": verbs.index(name)}
            chosen |= dict.fromkeys(form.keys, action - CORE_V1.ranges[name].start)
        else:
            chosen = dicts.encode(table.decode(action))
        assert chosen in dicts.action_space
        assert np.array_equal(dicts.step(chosen)[0], table.step(action)[0])


@given(seeds, sizes)
@settings(max_examples=10)
def test_encode_gives_an_action_that_sends_only_that_transaction(seed, kamis):
    env = wander(make_v1(seed, kamis), seed, 20)
    state = env.clone_state()
    for action in np.flatnonzero(env.action_masks())[::3]:
        env.restore_state(state)
        transaction = env.decode(action)
        try:
            encoded = env.encode(transaction)
        except kamigym.ConfigError:
            assert CORE_V1.entries[action][0] in ("batch", "watch", "refuel")
            continue
        by_action = env.step(encoded)[0]
        env.restore_state(state)
        assert np.array_equal(env.submit(transaction)[0], by_action)


def margins(env):
    """Each harvester's health and kill line in points, by index, as a v0 party of it alone has them."""
    world, found = world_of(env), {}
    for row in np.flatnonzero((world.kamis["owner"] == 0) & (world.kamis["state"] == State.HARVESTING)):
        alone = world.copy()
        alone.clear("views")
        alone.accounts[0]["first_kami"], alone.kamis[row]["next_owned"] = row, -1
        batch = Batch.over(replace(env._batch.setup, settings=Settings(), template=alone))
        batch.tell(Order.OBSERVE)
        member = alone.views[0]["party"][0]
        found[int(row) + 1] = (
            int(member["health"]),
            int(member["kill_line"]),
            int(alone.kamis[row]["max_health"]),
        )
    return found


@given(seeds, st.integers(6, 11))
@settings(max_examples=5)
def test_the_slots_hold_the_ten_in_most_danger_and_the_totals_count_all(seed, hours):
    env = make_v1(seed, 37, party={"rooms": [9], "guild": "safe"})
    do(env, "batch(start_ready)")
    for _ in range(hours):
        sight, _ = do(env, "wait(3600)")
    spare = {index: (health - line) / most for index, (health, line, most) in margins(env).items()}
    in_slots = (world_of(env).views[0]["party"]["kami"] + 1).tolist()
    harvesting = [index for index in in_slots if index in spare]
    assert harvesting == sorted(spare, key=lambda index: (spare[index], index))[: len(harvesting)]
    totals, rules = sight["totals"][0], env._batch.setup.catalog.rules
    assert (totals["harvesting"], totals["harvesting"] + totals["dead"], sight["herd"]["kamis"]) == (
        len(spare),
        37,
        37,
    )
    assert totals["bounty"] == sum(projected(world_of(env), rules, index - 1)[1] for index in spare)
    assert sight["herd"]["endangered"] == sum(margin < 0.1 for margin in spare.values())
    starving = {index for index, (health, _, _) in margins(env).items() if not health}  # they cannot stop
    do(env, "batch(stop_endangered)")
    assert margins(env).keys() <= starving | {index for index, margin in spare.items() if margin >= 0.1}


def test_a_batch_is_its_transactions_of_ten_and_one_decision():
    env, plain = make_v1(kamis=25), make_v1(kamis=25)
    node = int(world_of(env).accounts[0]["room"])
    _, info = do(env, "batch(start_ready)")
    for first in (1, 11, 21):
        plain.submit(tx.StartHarvests(range(first, min(first + 10, 26)), node))
    assert (info["status"], info["elapsed"], sent(env)) == ("success", 6, {"start": 3})
    assert (game_state(env), env.statement().gas_wei) == (game_state(plain), plain.statement().gas_wei)
    assert env.statement().inference_wei * 3 == plain.statement().inference_wei > 0


def test_a_batch_stops_cleanly_when_the_gas_runs_out():
    env = make_v1(
        kamis=35, scenario=DISTRICT.replace(money={"operator_eth": "0.00005", "session_floor_eth": 0})
    )
    sight, info = do(env, "batch(start_ready)")
    assert (info["status"], sight["totals"]["harvesting"], env.counters()["reverts"]) == ("success", 20, 0)
    assert "does not cover the gas" in info["reason"]


@pytest.mark.parametrize(("place", "room"), [("shop", 13), ("53", 53), ("party", 9)])
def test_travel_goes_by_the_shortest_way(place, room):
    env = make_v1(party={"rooms": [9]})
    do(env, "batch(start_ready)")
    moves = do(env, "travel(25)")[0]["map"]["moves"]
    sight, info = do(env, f"travel({place})")
    assert (sight["here"]["room"], info["reason"], env.counters()["decisions"]) == (room, "", 3)
    assert info["elapsed"] == 2 * env._batch.setup.catalog.rules.moves[25, room]
    assert room == 13 or info["elapsed"] == 2 * moves[room]


def test_travel_stops_where_the_stamina_runs_out():
    env = make_v1(party={"rooms": [53]})
    sight, info = do(env, "travel(86)")
    assert (info["status"], sent(env), sight["account"]["stamina"]) == ("success", {"move": 20}, 0)
    assert "stamina" in info["reason"]


def test_travel_to_the_best_node_ends_where_none_is_better():
    env = make_v1(party={"rooms": [13]})
    promised = seen(env)["here"]["best_rate"]
    sight, _ = do(env, "travel(best)")
    assert sight["nodes"]["rate"][0] == pytest.approx(promised, rel=1e-4)
    assert promised >= 0.85 * (sight["map"]["rate"] * sight["map"]["pays_musu"]).max()


def danger(env):
    found = [(health, max(line, 1), most) for health, line, most in margins(env).values()]
    at_risk = sum(health < line + 0.03 * most for health, line, most in found)
    dead = (world_of(env).kamis["state"][world_of(env).kamis["owner"] == 0] == State.DEAD).sum()
    return np.array([at_risk, sum(line for health, line, _ in found if health < line), dead])


@pytest.mark.parametrize(("scenario", "kamis"), [("predators", 3), ("district", 12)])
def test_a_watch_ends_at_the_first_look_that_finds_more_danger(scenario, kamis):
    """The other env is moved on by hand, and looks every 30 seconds."""
    env = make_v1(1, kamis, party={"rooms": [9]}, scenario=kamigym.Scenario.load(scenario))
    do(env, "batch(start_ready)")
    do(env, "watch(28800)")
    lengths = []
    for _ in range(4):
        polled = make_v1(1, kamis, party={"rooms": [9]}, scenario=kamigym.Scenario.load(scenario))
        polled.restore_state(env.clone_state())
        look, last, expected_s = polled._batch.to_call(0, tx.Wait()), danger(polled), 0
        look["amounts"][0, 0] = 30
        while expected_s < 1200:
            polled._batch.tell(Order.CALL, look)
            before, last, expected_s = last, danger(polled), expected_s + 30
            if (last > before).any():
                break
        lengths.append(do(env, "watch(1200)")[1]["elapsed"])
        assert (lengths[-1], game_state(env)) == (expected_s, game_state(polled))
    assert min(lengths) < 1200


def test_a_watch_is_one_decision_and_ends_with_the_episode():
    env = gym.make(V1, horizon_days=0.1).unwrapped
    env.reset(seed=0)
    _, _, _, truncated, info = env.step(ACTION["watch(28800)"])
    assert (truncated, info["elapsed"], env.statement().inference_wei) == (True, 8640, 2 * 10**10)


def test_refuel_brings_earnings_to_the_operator_in_twelve_hours():
    env = make_v1(party={"items": {"MUSU": 60_000}})
    sight, _ = do(env, "refuel()")
    fuel, shards = sight["fuel"][0], sight["fuel"]["in_portal"][0]
    assert (sent(env), fuel["receipts"], fuel["due"]) == ({"swap": 1, "withdraw_to_operator": 1}, 1, 0)
    assert (95 < shards < 100, held(env, 103), env.action_masks()[ACTION["refuel()"]]) == (True, 0, False)
    assert fuel["next_due_in"] == pytest.approx(12, abs=0.01)
    assert do(env, "wait(28800)")[0]["fuel"]["due"] == 0
    assert do(env, "wait(28800)")[0]["fuel"]["due"] == shards
    after = do(env, "refuel()")[0]["fuel"][0]
    assert (after["receipts"], after["operator"] - fuel["operator"]) == (0, pytest.approx(shards, abs=0.5))


def test_no_amount_is_clipped():
    sight = seen(make_v1(kamis=1000, party={"items": {"MUSU": 3_000_000, "Gakki Cookie Sticks": 5000}}))
    found = sight["account"]["musu"][0], sight["inventory"]["count"][0], sight["totals"]["resting"][0]
    assert found == pytest.approx((3_000_000, 5000, 1000), rel=1e-4)


def test_it_sees_what_has_happened_since_its_last_decision():
    hunter = {"kind": "hunter", "rooms": [9], "territory_moves": 0, "awake_hours": 24, "visit_minutes": 30}
    prey = {
        "kind": "bot",
        "rooms": [9],
        "builds": ["untrained"],
        "stop_at_health": 0.05,
        "reaction_seconds": 0,
    }
    env, totals = make_v1(party={"rooms": [9]}, scenario=DISTRICT.replace(rivals=[hunter, prey])), np.zeros(3)
    do(env, "batch(start_ready)")
    world = world_of(env)
    for _ in range(600):
        before = world.kamis.copy()
        since = do(env, "wait(120)")[0]["since"][0]
        died = (world.kamis["state"] == State.DEAD) & (before["state"] != State.DEAD)
        came = (world.kamis["state"] == State.HARVESTING) & (
            world.kamis["harvest_started_at"] > world.now - 120
        )
        expected = died[:10].sum(), died[10:].sum(), came[10:14].sum()
        assert (since["deaths"], since["kills"], since["killer_arrivals"]) == expected
        assert (since["arrivals"], since["time"]) == (came[10:].sum(), pytest.approx(1 / 30, rel=1e-4))
        totals += expected
    clock = seen(env)["clock"][0]
    assert (clock["hour"], clock["elapsed"]) == pytest.approx(
        (world.now % 86_400 / 3600, 72_002 / 86_400), rel=1e-4
    )
    assert totals.min() > 0


def test_among_several_an_agent_sleeps_until_its_action_is_over():
    env = kamigym.parallel_env(num_agents=2, spaces="v1", scenario=DISTRICT.replace(party={"kamis": 25}))
    env.reset(seed=0)
    infos = env.step({"agent_0": ACTION["batch(start_ready)"], "agent_1": ACTION["start(0)"]})[4]
    assert [infos[name]["awake"] for name in env.agents] == [False, True]
    infos = env.step({"agent_1": ACTION["watch(3600)"]})[4]
    assert ([infos[name]["awake"] for name in env.agents], infos["agent_0"]["elapsed"]) == ([True, False], 4)
    assert env.counters("agent_0")["transactions"]["start"] == 3
    infos = env.step({"agent_0": ACTION["wait(7200)"]})[4]
    assert (infos["agent_1"]["elapsed"], env.counters("agent_1")["decisions"]) == (3596, 2)
