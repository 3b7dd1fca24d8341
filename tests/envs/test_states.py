"""Saving and restoring single worlds of a vector env."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import kamigym
from kamigym import ConfigError
from tests.envs.test_scenarios_by_world import FOUR, LARGE, varied
from tests.support import ID, make

SHORT = {"obs_mode": "flat", "horizon_days": 0.5, "max_episode_steps": 9}


def play(envs, steps):
    """Each agent takes a legal action that depends only on its mask and the step."""
    results = []
    for step in range(steps):
        masks = envs.action_masks()
        actions = np.apply_along_axis(lambda mask, n=step: mask.nonzero()[0][n * 7 % mask.sum()], -1, masks)
        results.append(envs.step(actions)[:4])
    return [np.array(column) for column in zip(*results, strict=True)]


@pytest.mark.parametrize("steps_before", [4, 9])
@pytest.mark.parametrize(
    "make_envs",
    [
        lambda: gym.make_vec(ID, 4, **SHORT),
        lambda: gym.make_vec(ID, 4, scenario=varied, verbs="full", **SHORT),
        lambda: kamigym.vector_parallel_env(4, 3, **SHORT),
    ],
)
def test_a_restored_world_goes_on_as_its_original_did_and_the_others_are_untouched(make_envs, steps_before):
    envs = make_envs()
    envs.reset(seed=0)
    last = play(envs, steps_before)[0][-1]
    everything, two = envs.clone_state(), pickle.loads(pickle.dumps(envs.clone_state([3, 1])))
    original = play(envs, 25)
    envs.restore_state(everything)

    assert np.array_equal(envs.restore_state(two, [0, 3]), last[[3, 1, 2, 1]])
    assert all(np.array_equal(a[:, [3, 1, 2, 1]], b) for a, b in zip(original, play(envs, 25), strict=True))


def test_one_state_fills_many_worlds_and_passes_between_single_and_vector_envs():
    env, envs = make(5, obs_mode="flat"), gym.make_vec(ID, 3, obs_mode="flat")
    env.step(16)
    envs.restore_state(env.clone_state())
    observations = envs.step([7, 7, 8])[0]

    assert np.array_equal(observations[:2], [env.step(7)[0]] * 2)
    assert np.array_equal(env.restore_state(*envs.clone_state(2)), observations[2])
    assert len(envs.clone_state(np.array([True, False, True]))) == 2


def test_a_state_brings_its_scenario_for_one_episode():
    envs = gym.make_vec(ID, 2, scenario=[FOUR, LARGE], obs_mode="flat")
    first = envs.reset(seed=0)[0]
    envs.restore_state(envs.clone_state(1), 0)

    assert np.array_equal(*envs.step([9, 9])[0])
    assert np.array_equal(envs.reset(seed=0)[0], first)


@pytest.mark.parametrize(
    ("states", "indices", "message"),
    [
        (lambda envs: envs.clone_state([0, 1]), [0, 3], "indices must be"),
        (lambda envs: envs.clone_state([0, 1]), [0, 1.5], "indices must be"),
        (lambda envs: envs.clone_state([0, 1]), None, "2 states for 3 worlds"),
        (lambda envs: [*envs.clone_state(2), make(scenario=FOUR).clone_state()], [0, 1], "same scenario"),
        (lambda envs: [*envs.clone_state(2), None], [0, 1], "clone_state"),
    ],
)
def test_a_bad_restore_changes_nothing(states, indices, message):
    envs = gym.make_vec(ID, 3)
    envs.reset(seed=0)
    twin = pickle.loads(pickle.dumps(envs))
    with pytest.raises(ConfigError, match=message):
        envs.restore_state(states(envs), indices)

    assert data_equivalence(envs.step([7] * 3), twin.step([7] * 3), exact=True)
