"""The envs' own properties, for `verbs="full"` and `objective="quests"`."""

import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from kamigym import transactions as tx
from kamigym.spaces.layouts import FULL
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.ruleset import Quest
from tests.full import RULESET, WHOLE, grant, ids_in, make_full, play_whole, ruleset_with, succeed
from tests.support import ID, IDS, game_state, make, world_of


@pytest.mark.parametrize(("action_mode", "obs_mode"), [("discrete", "flat"), ("dict", "dict")])
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_passes_without_warnings(env_id, action_mode, obs_mode):
    keywords = {"scenario": "questing", "verbs": "full", "objective": "quests"}
    with warnings.catch_warnings(action="error"):
        env = gym.make(env_id, action_mode=action_mode, obs_mode=obs_mode, **keywords)
        _, info = env.reset(seed=0)
        env.step(env.action_space.sample(mask=info["action_mask"]))
        check_env(env.unwrapped)


def test_a_default_world_takes_under_70_kb():
    assert world_of(make(verbs="full")).block.nbytes < 70_000


def test_a_restored_state_repeats_the_future_with_its_drops_and_draws():
    env, other = make_full(rivals=None), make_full(5, rivals=None)
    play_whole(env, 40, 0)
    state, future = env.clone_state(), play_whole(env, 120, 1)
    other.restore_state(pickle.loads(pickle.dumps(state)))

    assert data_equivalence(play_whole(other, 120, 1), future, exact=True)
    assert game_state(other) == game_state(env)


def test_a_twin_cannot_foresee_a_reveal():
    env = make_full()
    grant(env, 21003, 300)
    succeed(env, tx.UseAccountItem(21003, 300))
    envs = [env.twin(1), env.twin(99).twin(1), env.twin(2), env]
    assert game_state(envs[0]) == game_state(env)
    for each in envs:
        succeed(each, tx.RevealDrops(ids_in(each, "commits")))
    first, through_another, second, real = map(game_state, envs)

    assert first == through_another
    assert second != first != real != second


def rollout(envs, seed, steps):
    """Each world plays by its own mask alone."""
    masks, results = envs.reset(seed=seed)[1]["action_mask"], []
    for step in range(steps):
        actions = []
        for mask in masks:
            verbs = [legal for part in FULL.ranges.values() if (legal := [a for a in part if mask[a]])]
            legal = verbs[step * 7 % len(verbs)]
            actions.append(legal[step % len(legal)])
        results.append(envs.step(np.array(actions)))
        masks = results[-1][-1]["action_mask"]
    return results


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_vector_env_equals_single_envs(mode, threads):
    keywords = {"scenario": WHOLE, "verbs": "full", "obs_mode": "flat", "max_episode_steps": 35}
    native = gym.make_vec(ID, 3, threads=threads, autoreset_mode=mode, **keywords)
    looped = gym.make_vec(ID, 3, "sync", vector_kwargs={"autoreset_mode": mode}, **keywords)
    endings = 0
    for ours, theirs in zip(rollout(native, threads, 80), rollout(looped, threads, 80), strict=True):
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        assert all(np.array_equal(ours[4][key], theirs[4][key]) for key in ("status", "action_mask"))
        for number in np.flatnonzero(ours[4].get("_final_obs", [])):
            assert np.array_equal(ours[4]["final_obs"][number], theirs[4]["final_obs"][number])
        endings += ours[3].sum()
    assert endings >= 6
    native.close()


@pytest.mark.parametrize("threads", [2, 3])
def test_a_batch_that_is_played_in_parts_equals_a_whole_one(threads):
    keywords = {"scenario": WHOLE, "verbs": "full", "obs_mode": "flat"}
    whole = [step[:4] for step in rollout(gym.make_vec(ID, 7, **keywords), 0, 30)]
    parts = [step[:4] for step in rollout(gym.make_vec(ID, 7, threads=threads, **keywords), 0, 30)]
    assert data_equivalence(whole, parts, exact=True)


def test_without_autoreset_only_the_chosen_world_starts_again():
    envs = gym.make_vec(ID, 2, autoreset_mode="Disabled", verbs="full", obs_mode="flat", objective="quests")
    envs.reset(seed=0)
    envs.step(np.full(2, FULL.actions["accept_quest", 0]))
    before, rewards, *_ = envs.step(np.full(2, FULL.actions["complete_quest", 0]))
    after, _ = envs.reset(options={"reset_mask": np.array([True, False])})

    assert rewards.tolist() == [1, 1]
    assert (before == after).all(axis=1).tolist() == [False, True]
    assert [statement.quests for statement in envs.statements()] == [0, 1]


def test_dict_actions_of_a_vector_env_equal_those_of_single_envs():
    keywords = {"scenario": WHOLE, "verbs": "full", "action_mode": "dict", "validate": False}
    native, looped = gym.make_vec(ID, 2, threads=2, **keywords), gym.make_vec(ID, 2, "sync", **keywords)
    native.action_space.seed(0)
    assert data_equivalence(native.reset(seed=0)[0], looped.reset(seed=0)[0])
    for _ in range(20):
        actions = native.action_space.sample()
        assert data_equivalence(native.step(actions)[:4], looped.step(actions)[:4], exact=True)
    native.close()


def test_a_quest_pays_one_for_its_first_completion_only():
    daily = Quest(index=9000, name="Daily", repeat_s=100)
    env = make_full(0, Catalog(ruleset_with(quests=(*RULESET.quests, daily))), objective="quests")
    accept = tx.AcceptQuest(9000)
    complete = tx.CompleteQuest(9000)
    drop = tx.DropQuest(9000)
    wait = tx.Wait(100)
    plays = [accept, drop, accept, complete, wait, accept, complete, wait, accept, drop, accept, complete]
    results = [env.submit(play) for play in [*plays, tx.AcceptQuest(1), tx.CompleteQuest(1)]]

    assert [info["reason"] for *_, info in results] == [""] * 14
    assert [reward for _, reward, *_ in results] == [0, 0, 0, 1, *[0] * 9, 1]
    assert env.submit(tx.CompleteQuest(1))[1] == 0
    assert env.statement().quests == 2
    twin = env.twin(0)
    assert [twin.submit(play)[1] for play in (wait, accept, complete)] == [0, 0, 0]


def test_the_objective_of_quests_asks_for_the_verbs_that_reach_it():
    with pytest.warns(UserWarning, match='Pass verbs="full"'):
        gym.make(ID, objective="quests")
