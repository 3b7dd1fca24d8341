"""Many worlds, each shared by several agents."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kamigym
from kamigym import ConfigError
from kamigym.spaces import table
from tests.support import CROWDED, seeds

INFO_KEYS = "status", "reason", "elapsed", "balance_wei", "awake", "action_mask"


def drawn(masks, random):
    return (masks * random.random(masks.shape) + (random.random(masks.shape) < 1e-4)).argmax(axis=-1)


@settings(max_examples=12)
@given(
    seeds, st.integers(2, 6), st.integers(1, 3), st.sampled_from(["core", "full"]), st.booleans(), st.data()
)
def test_a_world_plays_as_a_parallel_env_with_its_seed(seed, agents, threads, verbs, has_rivals, data):
    scenario = kamigym.Scenario.load(CROWDED).replace(money={"operator_eth": 0.0002})
    scenario = scenario if has_rivals else scenario.replace(rivals=[])
    keywords = {"scenario": scenario, "verbs": verbs, "obs_mode": "flat", "horizon_days": 0.3}
    number, random = data.draw(st.integers(0, 2)), np.random.default_rng(seed)
    envs = kamigym.vector_parallel_env(3, agents, threads=threads, **keywords)
    env = kamigym.parallel_env(num_agents=agents, **keywords)
    info, _ = envs.reset(seed=seed)[1], env.reset(seed=seed + number)
    for _ in range(250):
        actions = drawn(info["action_mask"], random)
        *arrays, info = envs.step(actions)
        if env.agents:
            *dicts, infos = env.step(dict(zip(env.possible_agents, actions[number], strict=True)))
        else:
            *dicts, infos = env.reset()
        for name in infos:
            agent = env.possible_agents.index(name)
            assert all(np.array_equal(a[number, agent], d[name]) for a, d in zip(arrays, dicts, strict=False))
            assert all(np.array_equal(info[key][number, agent], infos[name][key]) for key in INFO_KEYS)
    assert envs.statements()[number] == [*map(env.statement, env.possible_agents)]
    assert np.array_equal(env.state(), arrays[0][number].ravel())
    assert env.state() in env.state_space
    assert np.array_equal(envs.state()[number], env.state())


def test_a_dead_agent_stays_terminated_and_unpaid_until_its_world_starts_again():
    money = {"operator_eth": 0.0001, "inference_eth_per_step": 0.00001, "session_floor_eth": 0.00008}
    envs = kamigym.vector_parallel_env(1, 2, scenario={"money": money})
    envs.reset(seed=0)
    steps = [envs.step([[table.ACTIONS["wait", 60], table.ACTIONS["wait", 300]]]) for _ in range(7)]
    rewards, terminated, awake = (
        np.array(column)[:, 0] for column in zip(*((s[1], s[2], s[4]["awake"]) for s in steps), strict=True)
    )

    assert terminated.T.tolist() == [[0, 0, 1, 1, 1, 1, 0], [0, 0, 0, 0, 0, 1, 0]]
    assert rewards.T.tolist() == [[-1, -1, -1, 0, 0, 0, 0], [-1, 0, 0, 0, -1, -1, 0]]
    assert awake[3:5].tolist() == [[False, True]] * 2
    assert steps[3][4]["action_mask"][0, 0].sum() == 1


@pytest.mark.parametrize("keywords", [{}, {"obs_mode": "flat", "mask_in_obs": True}, {"action_mode": "dict"}])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_its_spaces_are_by_world_and_agent(keywords, mode):
    envs = kamigym.vector_parallel_env(2, 3, autoreset_mode=mode, max_episode_steps=2, **keywords)
    envs.action_space.seed(0)
    observations, _ = envs.reset(seed=0)
    for _ in range(2):
        assert observations in envs.observation_space
        observations, rewards, terminated, truncated, info = envs.step(envs.action_space.sample())

    assert (
        rewards.shape == terminated.shape == info["awake"].shape == envs.counters()["kills"].shape == (2, 3)
    )
    assert truncated.all()
    assert ("final_obs" in info) == (mode == "SameStep")
    assert envs.single_action_space == kamigym.parallel_env(**keywords).action_space("agent_0")


@pytest.mark.parametrize(
    ("actions", "message"),
    [([0, 0], r"shape \(2, 3\), not int64 of shape \(2,\)"), ([[0] * 3, [0, 0, 999]], "world 1, agent 2")],
)
def test_bad_actions_are_named(actions, message):
    envs = kamigym.vector_parallel_env(2, 3)
    envs.reset(seed=0)
    with pytest.raises(ConfigError, match=message):
        envs.step(actions)


@pytest.mark.parametrize("keywords", [{"num_agents": 1}, {"num_agents": 65}, {"num_envs": 0}, {"agents": 3}])
def test_bad_keywords_are_named(keywords):
    with pytest.raises(ConfigError, match=next(iter(keywords))):
        kamigym.vector_parallel_env(**keywords)
