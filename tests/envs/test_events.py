"""Rule changes and price shocks that a scenario schedules."""

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.spaces import table
from kamigym.spaces.layouts import in_units
from kamigym.transactions import Wait
from tests.envs.test_fork import assert_same_step, fork
from tests.support import ID, make, scenario_file, varied_action

NIGHT = table.ACTIONS["wait", 8 * 3600]
EVENTS = """
[[rivals]]
kind = "greedy"
kamis = 3
[[events]]
day = 0.1
fertility = 2
cooldown = 0.5
shop_prices = 3
[[events]]
day = 0.2
musu_price = 0.5
strain = 1.5
rest_rate = 2
kill_threshold = 2
node_yields = { 10 = 0.5 }
"""


def after(tmp_path, event, hours=13):
    """What is observed with an event after half a day, and without it."""
    seen = []
    for text in (f"[[events]]\nday = 0.5\n{event}", ""):
        env = make(scenario=scenario_file(tmp_path, text, "[party]\nrooms = [10]"))
        env.submit(Wait(3600 * (hours - 8)))
        seen.append(in_units(env.step(NIGHT)[0]))
    return seen


@pytest.mark.parametrize(
    ("event", "section", "feature", "multiple"),
    [
        ("musu_price = 0.5", "pool", "price", 2),
        ("fertility = 2", "party", "rate", 2),
        ("strain = 2", "party", "strain", 2),
    ],
)
def test_an_event_changes_its_figure_from_its_day_on(tmp_path, event, section, feature, multiple):
    changed, plain = (seen[section][feature] for seen in after(tmp_path, event))
    assert changed / plain == pytest.approx(multiple, rel=0.25)
    np.testing.assert_equal(*after(tmp_path, event, hours=11))


def test_an_event_changes_what_a_node_yields(tmp_path):
    bounties = []
    for event in ("[[events]]\nday = 0.1\nnode_yields = { 10 = 0.5 }", ""):
        env = make(scenario=scenario_file(tmp_path, event, "[party]\nrooms = [10]"))
        env.step(NIGHT)
        env.step(table.ACTIONS["batch", "start_ready"])
        bounties.append(in_units(env.step(table.ACTIONS["wait", 3600])[0])["totals"]["bounty"][0])
    assert bounties[0] / bounties[1] == pytest.approx(0.5, rel=0.02)


def test_a_price_shock_shows_in_the_marked_balance(tmp_path):
    env = make(scenario=scenario_file(tmp_path, "[[events]]\nday = 0.1\nmusu_price = 0.5"))
    opening_worth_wei = 2000 * 15_827 * 10**13 / 9_521_225
    assert env.step(NIGHT)[1] * env.reward_unit_wei == pytest.approx(-opening_worth_wei / 2, rel=0.01)


@pytest.mark.filterwarnings("ignore:The game's rules have changed")
def test_a_fork_applies_events_as_the_simulator_does(tmp_path):
    path, random = scenario_file(tmp_path, EVENTS), np.random.default_rng(0)
    sim = make(scenario=path, obs_mode="flat")
    first_rules = sim.ruleset_fingerprint
    with fork(scenario=path) as forked:
        for _ in range(2):  # a reset undoes them
            assert np.array_equal(forked.reset(seed=0)[0], sim.reset(seed=0)[0])
            assert forked.ruleset_fingerprint == sim.ruleset_fingerprint == first_rules
            while sim.statement().elapsed_s < 0.4 * 86_400:
                for action in (varied_action(sim.action_masks(), random), table.ACTIONS["wait", 1800]):
                    assert_same_step(forked.step(action), sim.step(action))
            assert forked.ruleset_fingerprint == sim.ruleset_fingerprint != first_rules


def test_the_worlds_of_a_vector_env_can_be_in_different_eras(tmp_path):
    path = scenario_file(tmp_path, EVENTS)
    envs, singles = gym.make_vec(ID, 2, scenario=path, obs_mode="flat"), []
    envs.reset(seed=0)
    for seed, action in enumerate((0, NIGHT)):
        singles.append(make(seed, scenario=path, obs_mode="flat").step(action)[0])
    assert np.array_equal(envs.step(np.array([0, NIGHT]))[0], singles)


def test_a_twin_has_todays_rules_and_knows_no_event_to_come(tmp_path):
    env = make(scenario=scenario_file(tmp_path, EVENTS), rivals="idle")
    env.submit(Wait(3 * 3600))
    twin, today = env.twin(0), env.ruleset_fingerprint
    price = in_units(twin.step(NIGHT)[0])["pool"]["price"]
    assert in_units(env.step(NIGHT)[0])["pool"]["price"] == pytest.approx(2 * price, rel=0.01)
    assert twin.ruleset_fingerprint == today != env.ruleset_fingerprint


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("day = 3", "changes nothing"),
        ("day = 0\nstrain = 2", "day"),
        ("day = 3\nstrain = 0", "strain"),
        ("day = 3\nfertilty = 2", "fertility"),
        ("day = 3\nnode_yields = { 999 = 2 }", "Unknown node"),
    ],
)
def test_a_wrong_event_is_named(tmp_path, event, message):
    with pytest.raises(kamigym.ConfigError, match=message):
        make(scenario=scenario_file(tmp_path, f"[[events]]\n{event}"))
