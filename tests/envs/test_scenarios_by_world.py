"""Scenarios as objects, and another one for each world or episode."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence

import kamigym
from kamigym import ConfigError, Scenario
from kamigym.spaces.layouts import in_units
from kamigym.wrappers import Sessions
from tests.envs.test_vector import choose, rollout
from tests.support import BUSY, ID, make, play_randomly, scenario_file

DEFAULT = Scenario.load("default")
FOUR = DEFAULT.replace(party={"kamis": 4})
LARGE = DEFAULT.replace(party={"kamis": 40}, money={"operator_eth": 0.05}, events=[{"day": 0.1, "strain": 2}])
SHORT = {"obs_mode": "flat", "horizon_days": 0.3}


def party_size(observation):
    return int(in_units(observation)["party"]["present"].sum())


def varied(random):
    money = {"operator_eth": random.uniform(0.001, 0.01)}
    return DEFAULT.replace(party={"kamis": random.integers(1, 11)}, money=money)


def alone(seed, steps, **keywords):
    """A single env's observations, restarted as a vector env restarts its worlds."""
    env, seen, ended = gym.make(ID, **SHORT | keywords), [], False
    info = env.reset(seed=seed)[1]
    for step in range(steps):
        if ended:
            (observation, info), ended = env.reset(), False
        else:
            observation, _, *ends, info = env.step(choose([info["action_mask"]], step)[0])
            ended = any(ends)
        seen.append(observation)
    return np.array(seen)


def test_replace_changes_only_the_keys_that_it_names():
    assert (FOUR.party.kamis, DEFAULT.party.kamis) == (4, 10)
    assert FOUR.replace(party={"kamis": 10}) == DEFAULT
    assert DEFAULT.replace(party={"items": {"MUSU": 5}}).party.items == {1: 5}
    assert DEFAULT.replace(rivals=[]).account_count == 1


@pytest.mark.parametrize("name", ["default", "newcomer", "predators", "questing", BUSY])
def test_a_name_an_object_and_a_dict_give_the_same_episode(name):
    scenario = Scenario.load(name)
    forms = name, scenario, scenario.replace(), scenario.model_dump(), scenario.model_dump(mode="json")
    first, *others = (play_randomly(make(3, scenario=form), 30, 0) for form in forms)

    assert all(data_equivalence(first, other, exact=True) for other in others)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"partie": {}}, "Unknown key 'partie'. Did you mean 'party'"),
        ({"party": {"kami": 4}}, "in party: Unknown key 'kami'"),
        ({"party": {"kamis": 1001}}, "in party.kamis: .*1,000"),
        ({"party": {"kamis": 2.5}}, "in party.kamis: .*integer"),
        ({"rivals": [{"accounts": 9000, "kamis": 9}]}, "at most"),
    ],
)
def test_a_bad_change_is_named(changes, message):
    with pytest.raises(ConfigError, match=message):
        DEFAULT.replace(**changes)
    with pytest.raises(ConfigError, match=message):
        gym.make(ID, scenario=changes)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_list_is_dealt_in_turn_and_each_world_plays_as_its_single_env(threads, tmp_path):
    scenarios = [FOUR, LARGE, "predators", scenario_file(tmp_path, "[pool]\nmusu = 5_000_000")]
    envs = gym.make_vec(ID, 6, threads=threads, scenario=scenarios, **SHORT)
    seen = np.array([step[0] for step in rollout(envs, 5, 60)])

    for number in range(6):
        assert np.array_equal(seen[:, number], alone(5 + number, 60, scenario=scenarios[number % 4]))
    assert [statement.seed_wei for statement in envs.statements()][:2] == [2 * 10**16, 5 * 10**16]


def test_a_function_is_asked_for_each_episode_and_its_draws_follow_from_the_seed():
    envs = gym.make_vec(ID, 3, scenario=varied, **SHORT)
    seen = np.array([step[0] for step in rollout(envs, 5, 80)])

    assert all(np.array_equal(seen[:, number], alone(5 + number, 80, scenario=varied)) for number in range(3))
    assert all(len(set(map(party_size, seen[:, number]))) > 1 for number in range(3))


def test_an_option_changes_the_scenario_for_good_and_only_in_the_chosen_worlds():
    env, envs = make(), gym.make_vec(ID, 3, **SHORT)
    sizes = [party_size(env.reset(options=options)[0]) for options in ({"scenario": FOUR}, None)]
    envs.reset(seed=0)
    before = envs.step([9] * 3)[0]
    after = envs.reset(options={"scenario": FOUR, "reset_mask": np.array([False, True, False])})[0]
    shared = kamigym.parallel_env(num_agents=2)

    assert sizes == [4, 4]
    assert [*map(party_size, after)] == [10, 4, 10]
    assert np.array_equal(before[::2], after[::2])
    assert party_size(shared.reset(options={"scenario": FOUR})[0]["agent_1"]) == 4


@pytest.mark.parametrize("scenario", [[], ["default", "defualt"], 7, lambda random: None])
def test_a_bad_scenario_leaves_the_worlds_as_they_were(scenario):
    envs = gym.make_vec(ID, 2, **SHORT)
    envs.reset(seed=0)
    twin = pickle.loads(pickle.dumps(envs))
    with pytest.raises(ConfigError, match="scenario"):
        envs.reset(seed=1, options={"scenario": scenario})

    for _ in range(4):  # into the next episodes
        assert np.array_equal(envs.step([9, 9])[0], twin.step([9, 9])[0])


def test_what_would_be_ignored_warns():
    for env in (make(), gym.make_vec(ID, 2), kamigym.parallel_env(), kamigym.vector_parallel_env(1, 2)):
        with pytest.warns(UserWarning, match="Unknown option 'senario'. Did you mean 'scenario'"):
            env.reset(options={"senario": FOUR})
    with pytest.warns(UserWarning, match="3 scenarios for 2 world"):
        gym.make_vec(ID, 2, scenario=[FOUR] * 3)
    life = Sessions(gym.make(ID))
    assert party_size(life.reset(options={"scenario": FOUR})[0]) == 4
    with pytest.warns(UserWarning, match="scenario"):
        assert party_size(life.reset(options={"scenario": DEFAULT})[0]) == 4


def test_an_object_survives_a_spec_and_a_saved_life(tmp_path):
    env = gym.make(ID, scenario=LARGE)
    again, life = gym.make(EnvSpec.from_json(env.spec.to_json())), Sessions(gym.make(ID, scenario=varied))
    life.reset(seed=1)
    life.save(tmp_path / "life.npz")

    assert data_equivalence(env.reset(seed=0), again.reset(seed=0), exact=True)
    assert data_equivalence(Sessions.load(tmp_path / "life.npz").step(7), life.step(7), exact=True)


@pytest.mark.parametrize("change", [{"kamis": -5}, {"rooms": ()}, {"level": (60, 1)}, {"best_of": 0}])
def test_an_object_that_pydantic_copied_unchecked_is_checked(change):
    unchecked = DEFAULT.model_copy(update={"party": DEFAULT.party.model_copy(update=change)})
    with pytest.raises(ConfigError, match=f"party.{next(iter(change))}"):
        make().reset(options={"scenario": unchecked})


def test_worlds_that_would_not_fit_in_memory_change_nothing(monkeypatch):
    envs = gym.make_vec(ID, 2, **SHORT)
    envs.reset(seed=0)
    twin = pickle.loads(pickle.dumps(envs))
    monkeypatch.setattr("kamigym.sim.batch.MAX_BYTES", 130_000)
    with pytest.raises(ConfigError, match="num_envs must be at most 1 "):
        envs.reset(options={"scenario": [DEFAULT.replace(rivals=[]), LARGE]})

    for _ in range(4):
        assert np.array_equal(envs.step([9, 9])[0], twin.step([9, 9])[0])


def test_a_state_from_before_a_change_of_scenario_still_fits_and_none_changes_nothing():
    env = make(obs_mode="flat")
    state = env.clone_state()
    env.reset(options={"scenario": FOUR})

    assert party_size(env.restore_state(state)) == 10
    assert party_size(env.reset(options={"scenario": None})[0]) == 4
