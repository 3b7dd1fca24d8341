import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym import ConfigError
from kamigym.envs.vector import SimVectorEnv
from kamigym.spaces import table
from tests.support import ID, seeds


def choose(masks, step):
    """A legal action for each world that depends on nothing but its mask and the step."""
    return np.array([legal[step * 7 % len(legal)] for legal in map(np.flatnonzero, masks)])


def rollout(envs, seed, steps):
    masks, results = envs.reset(seed=seed)[1]["action_mask"], []
    for step in range(steps):
        results.append(envs.step(choose(masks, step)))
        masks = results[-1][-1]["action_mask"]
    return results


@settings(max_examples=15)
@given(seeds, st.integers(1, 9), st.integers(1, 4), st.data())
def test_a_world_does_not_depend_on_batch_size_or_threads(seed, size, threads, data):
    number, keywords = data.draw(st.integers(0, size - 1)), {"obs_mode": "flat", "horizon_days": 1}
    many, one = gym.make_vec(ID, size, threads=threads, **keywords), gym.make_vec(ID, 1, **keywords)
    assert isinstance(many, SimVectorEnv)
    for together, alone in zip(rollout(many, seed, 100), rollout(one, seed + number, 100), strict=True):
        assert all(np.array_equal(a[number], b[0]) for a, b in zip(together[:4], alone[:4], strict=True))
    many.close()


@pytest.mark.parametrize("obs_mode", ["dict", "flat"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_it_behaves_as_gymnasiums_own_vector_of_single_envs(mode, obs_mode):
    keywords = {"horizon_days": 0.5, "obs_mode": obs_mode, "max_episode_steps": 15}
    native = gym.make_vec(ID, 3, autoreset_mode=mode, **keywords)
    looped = gym.make_vec(ID, 3, "sync", vector_kwargs={"autoreset_mode": mode}, **keywords)
    endings = 0
    for ours, theirs in zip(rollout(native, 5, 80), rollout(looped, 5, 80), strict=True):
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        assert native.observation_space.contains(ours[0])
        assert ours[4].keys() == theirs[4].keys()
        assert all(
            np.array_equal(ours[4][key], theirs[4][key])
            for key in ("status", "elapsed", "balance_wei", "action_mask")
        )
        for number in np.flatnonzero(ours[4].get("_final_obs", [])):
            assert data_equivalence(ours[4]["final_obs"][number], theirs[4]["final_obs"][number], exact=True)
            assert (
                ours[4]["final_info"]["balance_wei"][number] == theirs[4]["final_info"]["balance_wei"][number]
            )
        endings += ours[3].sum()
    assert endings > 9
    assert native.metadata["autoreset_mode"] is mode


def test_without_autoreset_an_ended_world_must_be_reset():
    envs = gym.make_vec(ID, 2, autoreset_mode="Disabled", horizon_days=0.25, obs_mode="flat")
    envs.reset(seed=0)
    actions = np.array([table.ACTIONS["wait", 28_800], 0])
    before, _, _, truncated, _ = envs.step(actions)
    with pytest.raises(gym.error.ResetNeeded, match=r"\[0\]"):
        envs.step(actions)
    after, _ = envs.reset(options={"reset_mask": truncated})

    assert (before == after).all(axis=1).tolist() == [False, True]
    assert [statement.elapsed_s for statement in envs.statements()] == [0, 60]


def test_dict_actions_equal_those_of_single_envs():
    native = gym.make_vec(ID, 3, action_mode="dict", validate=False)
    looped = gym.make_vec(ID, 3, "sync", action_mode="dict", validate=False)
    native.action_space.seed(0)
    assert data_equivalence(native.reset(seed=0)[0], looped.reset(seed=0)[0])
    for _ in range(40):
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), looped.step(actions)
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        assert np.array_equal(ours[4]["action_mask"]["verb"], theirs[4]["action_mask"]["verb"])


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, -2], "world 1 must be a whole number from 0"),
        ([0], r"shape \(2,\)"),
        ([0.0, 1.0], "not float64"),
        ([[1], 2], "not object"),
    ],
)
def test_wrong_actions_are_named_and_nothing_moves(actions, message):
    envs = gym.make_vec(ID, 2)
    envs.reset(seed=np.array(0))
    with pytest.raises(ConfigError, match=message):
        envs.step(actions)
    assert envs.statements()[0].elapsed_s == 0


@pytest.mark.parametrize(
    "keywords", [{"num_envs": 0}, {"num_envs": 10**9}, {"threads": 0}, {"autoreset_mode": "never"}]
)
def test_wrong_vector_keywords_are_named(keywords):
    with pytest.raises(ConfigError, match=next(iter(keywords))):
        gym.make_vec(ID, **keywords)


def test_results_are_fresh_and_a_pickle_goes_on_alone():
    envs = gym.make_vec(ID, 4, threads=2, render_mode="ansi")
    results = rollout(envs, 0, 5)
    kept, other = copy.deepcopy(results), pickle.loads(pickle.dumps(envs))
    actions = choose(envs.action_masks(), 1)

    assert data_equivalence(envs.step(actions), other.step(actions), exact=True)
    assert data_equivalence(results, kept, exact=True)
    assert len(set(envs.render())) == 4
