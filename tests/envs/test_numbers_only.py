"""`numeric_info` and `mask_in_obs`, on every form of the env."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import kamigym
from tests.support import ID

FORMS = {
    "single": lambda **keywords: gym.make(ID, **keywords),
    "fork": lambda **keywords: gym.make("KamiBench-Fork-v0", **keywords),
    "vector": lambda **keywords: gym.make_vec(ID, 2, **keywords),
    "vector_parallel": lambda **keywords: kamigym.vector_parallel_env(2, 2, **keywords),
    "parallel": lambda **keywords: kamigym.parallel_env(num_agents=2, **keywords),
}


def leaves(value):
    return [leaf for part in value.values() for leaf in leaves(part)] if isinstance(value, dict) else [value]


@pytest.mark.parametrize("action_mode", ["discrete", "dict"])
@pytest.mark.parametrize("form", FORMS)
def test_all_is_numbers_and_the_mask_is_in_the_observation(form, action_mode):
    env = FORMS[form](numeric_info=True, mask_in_obs=True, action_mode=action_mode, obs_mode="flat")
    first = env.reset(seed=0)
    if form == "parallel":
        later = env.step({name: env.action_space(name).sample() for name in env.agents})
        space = env.observation_space("agent_1")
        steps = [(step[0]["agent_1"], step[-1]["agent_1"]) for step in (first, later)]
    else:
        space, steps = env.observation_space, [first, env.step(env.action_space.sample())[::4]]
    env.close()

    for observation, info in steps:
        assert observation in space
        assert {"elapsed", "balance_wei"} <= info.keys()
        assert ("action_mask" in info) == (form != "parallel")
        assert all(np.asarray(leaf).dtype.kind in "biuf" for leaf in leaves(info))
        masks = [mask for mask in leaves(info.get("action_mask", {})) if mask.dtype == np.int8]
        assert all(map(np.array_equal, leaves(observation["action_mask"]), masks))


def test_gymnasiums_checker_and_the_bundled_policies_take_it():
    env, plain = gym.make(ID, numeric_info=True, mask_in_obs=True).unwrapped, gym.make(ID).reset(seed=0)
    check_env(env, skip_render_check=True)
    observation, info = env.reset(seed=0)
    for policy in map(kamigym.load_agent, ("scripted", "pretrained")):
        assert policy(observation, info["action_mask"]) == policy(plain[0], plain[1]["action_mask"])
