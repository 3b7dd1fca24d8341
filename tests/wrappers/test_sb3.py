import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import kamigym
from kamigym.wrappers import SB3VecEnv
from tests.support import ID


@pytest.mark.parametrize("verbs", ["core", "full"])
@pytest.mark.parametrize("obs_mode", ["dict", "flat"])
def test_sb3s_checker_passes_without_warnings(obs_mode, verbs):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(ID, obs_mode=obs_mode, verbs=verbs))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_it_behaves_as_sb3s_own_vector_of_single_envs(mode):
    ours = SB3VecEnv(gym.make_vec(ID, 3, horizon_days=0.3, autoreset_mode=mode))
    theirs = make_vec_env(ID, 3, seed=7, env_kwargs={"horizon_days": 0.3})
    ours.seed(7)
    assert data_equivalence(ours.reset(), dict(theirs.reset()), exact=True)
    endings = 0
    for step in range(60):
        masks = ours.env_method("action_masks")
        assert np.array_equal(masks, theirs.env_method("action_masks"))
        actions = np.array([legal[step * 5 % len(legal)] for legal in map(np.flatnonzero, masks)])
        a, b = ours.step(actions), theirs.step(actions)
        assert data_equivalence(a[:3], (dict(b[0]), *b[1:3]), exact=True)
        for number in np.flatnonzero(a[2]):
            keys = ("terminal_observation", "TimeLimit.truncated", "balance_wei")
            assert all(data_equivalence(a[3][number][key], b[3][number][key], exact=True) for key in keys)
            endings += 1
    assert endings >= 3


def test_maskable_ppo_finds_the_masks_through_sb3s_wrappers():
    envs = VecNormalize(VecMonitor(SB3VecEnv(gym.make_vec(ID, 4, horizon_days=0.2))))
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
    [(lambda: gym.make(ID), "make_vec"), (lambda: gym.make_vec(ID, action_mode="dict"), "discrete")],
)
def test_what_sb3_cannot_use_is_refused(envs, message):
    with pytest.raises(kamigym.ConfigError, match=message):
        SB3VecEnv(envs())
