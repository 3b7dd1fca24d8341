import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import kamigym
from kamigym.spaces import table
from kamigym.wrappers import SelfPlayVecEnv


def test_a_step_is_one_decision_however_often_the_others_act():
    envs, asked = SelfPlayVecEnv(1, 3, obs_mode="flat"), []
    envs.reset()
    with pytest.raises(kamigym.ConfigError, match="play_against"):
        envs.step(np.array([0]))
    envs.play_against(lambda observation, mask: asked.append(mask.sum()) or table.ACTIONS["wait", 60])
    *_, (info,) = envs.step(np.array([table.ACTIONS["wait", 3600]]))
    assert (info["elapsed"], info["awake"], len(asked), min(asked) > 1) == (3600, True, 120, True)


@pytest.mark.parametrize(
    ("obs_mode", "policy", "spaces"),
    [("flat", "MlpPolicy", "v0"), ("dict", "MultiInputPolicy", "v0"), ("flat", "MlpPolicy", "v1")],
)
def test_masked_ppo_plays_itself_and_never_learns_from_a_sleeper(obs_mode, policy, spaces):
    envs = SelfPlayVecEnv(2, 3, obs_mode=obs_mode, spaces=spaces, horizon_days=0.5)
    model = MaskablePPO(policy, envs, n_steps=32, batch_size=32, n_epochs=1, seed=0)
    envs.play_against(model)
    model.learn(64)
    assert model.rollout_buffer.action_masks.sum(axis=-1).min() >= len(table.WAITS_S)


def test_keywords_options_and_methods_reach_the_learners_world():
    keywords = {"obs_mode": "flat", "numeric_info": True, "mask_in_obs": True, "render_mode": "rgb_array"}
    envs = SelfPlayVecEnv(3, 2, scenario=["default", "newcomer"], **keywords)
    envs.play_against(kamigym.load_agent("idle"))
    envs.seed(5)
    envs.set_options([{}, {}, {"scenario": "predators"}])
    envs.reset()
    observations, rewards, _, infos = envs.step(np.zeros(3, int))
    for number, scenario in enumerate(["default", "newcomer", "predators"]):
        world = kamigym.parallel_env(num_agents=2, scenario=scenario, **keywords)
        world.reset(seed=5 + number)
        seen, paid, *_, told = world.step({"agent_0": 0, "agent_1": table.RANGES["wait"][-1]})
        assert all(np.array_equal(observations[key][number], rows) for key, rows in seen["agent_0"].items())
        assert rewards[number] == np.float32(paid["agent_0"])
        assert infos[number] == told["agent_0"] | {"TimeLimit.truncated": False}
        assert envs.env_method("statement", indices=number) == [world.statement("agent_0")]
        assert np.array_equal(envs.get_images()[number], world.render())
    assert (envs.render_mode, envs.get_attr("metadata")[0]["render_fps"]) == ("rgb_array", 4)
