"""Libraries that turn everything into tensors roll out across the ends of episodes, with masks."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import kamigym
from tests.support import IDS

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using")
NUMERIC = {"horizon_days": 0.05, "numeric_info": True, "mask_in_obs": True, "obs_mode": "flat"}


def is_masked(rollout):
    masks = rollout["action_mask"].bool()
    return masks.gather(-1, rollout["action"][..., None]).all() and masks.float().mean() < 0.5


@pytest.mark.parametrize(("obs_mode", "mask_in_obs"), [("flat", False), ("dict", False), ("flat", True)])
@pytest.mark.parametrize("spaces", ["v0", "v1"])
def test_torchrl_rolls_out_the_parallel_env(spaces, obs_mode, mask_in_obs):
    torchrl = pytest.importorskip("torchrl.envs")
    world = kamigym.parallel_env(
        num_agents=2, spaces=spaces, **NUMERIC | {"mask_in_obs": mask_in_obs, "obs_mode": obs_mode}
    )
    env = torchrl.PettingZooWrapper(world, use_mask=True, categorical_actions=True, return_state=True, seed=0)
    torch.manual_seed(0)
    rollout = env.rollout(100, break_when_any_done=False)
    assert is_masked(rollout["agent"])
    assert rollout["next", "truncated"].sum() > 1
    torchrl.check_env_specs(env)


@pytest.mark.parametrize("env_id", IDS)
def test_torchrl_rolls_out_the_vector_env(env_id):
    torchrl = pytest.importorskip("torchrl.envs")
    envs = torchrl.GymWrapper(
        gym.make_vec(env_id, 3, autoreset_mode="Disabled", **NUMERIC), categorical_action_encoding=True
    )
    envs = envs.append_transform(torchrl.DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
    envs = envs.append_transform(torchrl.ActionMask())
    envs.set_seed(0)
    rollout = envs.rollout(60, break_when_any_done=False)
    assert is_masked(rollout)
    ended, names = rollout["next", "truncated"][..., 0], gym.make(env_id).unwrapped.feature_names
    time_left = names.index("account.time_left")
    assert ended.any(1).all()
    assert (rollout["next", "observation"][ended][:, time_left] == 0).all()
    assert (rollout["observation"][..., time_left] > 0).all()


@pytest.mark.parametrize("is_vector", [False, True])
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasium_turns_everything_into_tensors(env_id, is_vector):
    pytest.importorskip("array_api_compat")
    if is_vector:
        env = gym.wrappers.vector.NumpyToTorch(gym.make_vec(env_id, 2, **NUMERIC))
    else:
        env = gym.wrappers.Autoreset(gym.wrappers.NumpyToTorch(gym.make(env_id, **NUMERIC)))
    (observation, info), endings, random = env.reset(seed=0), 0, torch.Generator().manual_seed(0)
    for _ in range(60):
        assert torch.equal(observation["action_mask"], info["action_mask"])
        action = torch.multinomial(observation["action_mask"].float(), 1, generator=random)[..., 0]
        observation, _, _, truncated, info = env.step(action)
        endings += int(torch.as_tensor(truncated).sum())
    assert endings > 1


@pytest.mark.parametrize(("spaces", "size"), [("v0", 433), ("v1", 753)])
def test_the_aec_env_has_what_tianshou_reads(spaces, size):
    """Tianshou needs older releases of some of our dependencies, so it is not installed with them."""
    env, random = kamigym.aec_env(num_agents=3, spaces=spaces, **NUMERIC), np.random.default_rng(0)
    assert all(
        env.observation_space(name) == env.observation_space("agent_0") for name in env.possible_agents
    )
    for _ in range(2):
        env.reset()
        while not any((last := env.last())[2:4]):
            observation, *_, info = last
            legal = [entry == 1 for entry in observation["action_mask"]]
            assert observation["observation"].shape == (size,) and not all(legal)
            assert all(np.asarray(value).dtype.kind in "biuf" for value in info.values())
            env.step(random.choice(np.flatnonzero(legal)))
            assert env.rewards.keys() == set(env.possible_agents)
