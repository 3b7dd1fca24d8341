import inspect
import itertools
import warnings
from operator import methodcaller

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import vector
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

import kamigym
from kamigym.transactions import Wait
from kamigym.wrappers import SB3VecEnv
from tests.support import ID, IDS, V1_ID


@pytest.mark.parametrize("verbs", ["core", "full"])
@pytest.mark.parametrize("obs_mode", ["dict", "flat"])
@pytest.mark.parametrize("env_id", IDS)
def test_sb3s_checker_passes_without_warnings(env_id, obs_mode, verbs):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, obs_mode=obs_mode, verbs=verbs))


def pair(mode="NextStep", env_id=ID, **keywords):
    """Ours, and SB3's own vector of single envs, each with Gymnasium's episode statistics."""
    keywords = {"horizon_days": 0.3} | keywords
    ours = SB3VecEnv(vector.RecordEpisodeStatistics(gym.make_vec(env_id, 3, autoreset_mode=mode, **keywords)))
    theirs = DummyVecEnv([lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(env_id, **keywords))] * 3)
    assert ours.seed(7) == theirs.seed(7)
    return ours, theirs


def plain(value):
    """Without the wall-clock time of an episode, and with one type for each kind of container."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items() if key != "t"}
    if isinstance(value, np.ndarray):
        return value.dtype, value.tolist()
    return [*map(plain, value)] if isinstance(value, list | tuple) else value


def same(envs, call):
    ours, theirs = map(call, envs)
    assert plain(ours) == plain(theirs)
    return ours


def play_alike(envs, steps):
    """Returns the infos of the episodes that ended."""
    last_infos = []
    for step in range(steps):
        masks = same(envs, lambda each: list(each.env_method("action_masks")))
        actions = np.array([legal[step * 5 % len(legal)] for legal in map(np.flatnonzero, masks)])
        *_, ended, infos = same(envs, methodcaller("step", actions))
        same(envs, lambda each: each.reset_infos)
        last_infos += itertools.compress(infos, ended)
    return last_infos


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"obs_mode": "flat", "numeric_info": True, "mask_in_obs": True, "max_episode_steps": 9},
        {"env_id": V1_ID},
    ],
    ids=["default", "numeric", "v1"],
)
def test_it_behaves_as_sb3s_own_vector_of_single_envs(mode, keywords):
    if mode == "SameStep" and "SAME_STEP" not in inspect.getsource(vector.RecordEpisodeStatistics):
        pytest.skip("this Gymnasium's own episode statistics miss a step in that mode")
    envs = pair(mode, **keywords)
    same(envs, lambda each: (each.reset(), each.reset_infos))
    last_infos = play_alike(envs, 60)
    assert len(last_infos) >= 3
    assert all({"episode", "action_mask", "terminal_observation"} <= info.keys() for info in last_infos)


@pytest.mark.parametrize("options", [{"scenario": "predators"}, [{}, {"scenario": "newcomer"}, {}]])
def test_options_reach_their_worlds(options):
    envs = pair()
    for each in envs:
        each.set_options(options)
    assert plain(same(envs, methodcaller("reset"))) != plain(pair()[0].reset())
    same(envs, lambda each: each.reset_infos)
    play_alike(envs, 20)
    same(envs, methodcaller("reset"))


def test_a_single_envs_methods_act_on_the_chosen_worlds_only():
    envs = ours, _ = pair(render_mode="ansi")
    same(envs, methodcaller("reset"))
    states = {id(each): each.env_method("clone_state", indices=0)[0] for each in envs}
    for call in (
        methodcaller("env_method", "reset", indices=[0]),
        methodcaller("env_method", "reset", seed=3, options={"scenario": "predators"}, indices=[2, 1]),
        methodcaller("env_method", "submit", Wait(777), indices=-1),
        methodcaller("env_method", "encode", Wait(60), indices=1),
        methodcaller("env_method", "decode", 17),
        *(methodcaller("env_method", name, indices=[2, 0]) for name in ("statement", "counters", "render")),
        lambda each: [twin.step(9) for twin in each.env_method("twin", 5, indices=1)],
        lambda each: each.env_method("restore_state", states[id(each)], indices=0),
        lambda each: each.get_attr("action_masks", 1)[0](),
    ):
        same(envs, call)
        play_alike(envs, 3)
    assert ours.env_method("statements") == ours.env_method("statement")
    with pytest.raises(kamigym.ConfigError, match="together"):
        ours.env_method("step", 0, indices=0)
    with pytest.raises(kamigym.ConfigError, match="all worlds"):
        ours.env_method("close", indices=0)


def test_without_wrappers_one_world_can_be_reset_and_stepped_first():
    envs = SB3VecEnv(gym.make_vec(ID, 2)), DummyVecEnv([lambda: gym.make(ID)] * 2)
    same(envs, methodcaller("env_method", "reset", seed=4, indices=1))
    same(envs, methodcaller("env_method", "step", 17, indices=1))
    assert same(envs, methodcaller("env_method", "statement", indices=1))[0].gas_wei > 0


def test_attributes_are_those_of_single_envs():
    envs = ours, _ = pair(render_mode="rgb_array")
    same(envs, methodcaller("reset"))
    same(envs, methodcaller("set_attr", "difficulty", 1))
    same(envs, methodcaller("set_attr", "difficulty", 2, indices=[1]))
    assert same(envs, methodcaller("get_attr", "difficulty")) == [1, 2, 1]
    names = (
        "action_space observation_space metadata render_mode np_random_seed ruleset_fingerprint action_names"
    )
    for name in names.split():
        same(envs, methodcaller("get_attr", name, [2, 0]))
    for name in ("difficulty", "statement", "action_masks", "nothing"):
        same(envs, methodcaller("has_attr", name))
    for wrapper in (gym.wrappers.RecordEpisodeStatistics, Monitor):
        same(envs, methodcaller("env_is_wrapped", wrapper))
    assert same(envs, lambda each: each.metadata)["render_fps"] == 4  # which VecVideoRecorder reads
    assert np.array_equal(*(each.render() for each in envs))
    with pytest.raises(AttributeError):
        ours.get_attr("nothing")
    with pytest.raises(kamigym.ConfigError, match="share render_mode"):
        ours.set_attr("render_mode", "ansi", indices=0)


@pytest.mark.parametrize("env_id", IDS)
def test_maskable_ppo_finds_the_masks_through_sb3s_wrappers(env_id):
    envs = VecNormalize(VecMonitor(SB3VecEnv(gym.make_vec(env_id, 4, horizon_days=0.2))))
    statuses = set()

    def note(variables, _):
        statuses.update(info["status"] for info in variables["infos"])
        return True

    model = MaskablePPO("MultiInputPolicy", envs, n_steps=16, batch_size=32, n_epochs=1, seed=0).learn(
        64, note
    )
    rewards, _ = evaluate_policy(model, envs, 4, return_episode_rewards=True, deterministic=False)

    assert statuses == {"waited", "success"}
    assert len(rewards) == 4


def test_a_single_env_takes_what_predict_returns():
    env = gym.make(ID)
    observation, _ = env.reset(seed=0)
    model = MaskablePPO("MultiInputPolicy", env, seed=0)
    action, _ = model.predict(observation, action_masks=env.get_wrapper_attr("action_masks")())

    assert action.shape == ()
    assert env.step(action)[-1]["status"] in ("waited", "success")


@pytest.mark.parametrize(
    ("envs", "message"),
    [
        (lambda: gym.make(ID), "make_vec"),
        (lambda: gym.make_vec(ID, action_mode="dict"), "discrete"),
        (lambda: gym.make_vec(ID, mask_in_obs=True), "flat"),
        (lambda: kamigym.vector_parallel_env(2, 2), "SelfPlayVecEnv"),
    ],
)
def test_what_sb3_cannot_use_is_refused(envs, message):
    with pytest.raises(kamigym.ConfigError, match=message):
        SB3VecEnv(envs())
