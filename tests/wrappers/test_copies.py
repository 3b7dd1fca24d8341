"""Every env and wrapper, copied by any means, goes on as its original and shares nothing with it."""

import copy
import multiprocessing
import pickle
from functools import partial
from pathlib import Path

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo import AECEnv, ParallelEnv
from stable_baselines3.common.vec_env import VecEnv

import kamigym
from kamigym.wrappers import InferenceCost, SB3VecEnv, SelfPlayVecEnv, Sessions, TextView
from tests.chain.net import FORK, LIVE
from tests.support import ID, make, scenario_file

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
SHORT = {"horizon_days": 0.4}
EVENTS = "[[events]]\nday = 1\nfertility = 0.5"
LIFE = Path(__file__).parents[1] / "samples" / "life-1.npz"
ACTIONS = 17, 8, 20, 11, 10, 9, 17, 10, 10  # starts, stops, a move, and waits that pass the horizon


def any_scenario(rng):
    return ["default", "predators"][rng.integers(2)]


def self_play(folder):
    envs = SelfPlayVecEnv(2, 2, **SHORT)
    envs.play_against(kamigym.load_agent("random"))
    return envs


MAKERS = {
    "single": lambda folder: gym.make(ID, render_mode="ansi", **SHORT),
    "full": lambda folder: gym.make(ID, verbs="full", scenario=any_scenario, **SHORT),
    "events": lambda folder: gym.make(ID, scenario=scenario_file(folder, EVENTS), horizon_days=3),
    "twin": lambda folder: make(**SHORT).twin(1),
    "loaded life": lambda folder: Sessions.load(LIFE),
    "vector": lambda folder: gym.make_vec(
        ID, 3, threads=2, scenario=["default", "newcomer"], max_episode_steps=4, **SHORT
    ),
    "parallel": lambda folder: kamigym.parallel_env(num_agents=2, **SHORT),
    "aec": lambda folder: kamigym.aec_env(num_agents=2, **SHORT),
    "vector_parallel": lambda folder: kamigym.vector_parallel_env(2, 2, autoreset_mode="SameStep", **SHORT),
    "TextView": lambda folder: TextView(gym.make(ID, **SHORT)),
    "Sessions": lambda folder: Sessions(gym.make(ID, horizon_days=None), hours=5),
    "InferenceCost": lambda folder: TextView(InferenceCost(gym.make(ID, **SHORT), usd_per_step=0.01)),
    "SB3VecEnv": lambda folder: SB3VecEnv(gym.make_vec(ID, 2, **SHORT)),
    "SelfPlayVecEnv": self_play,
}


def reset(env):
    if isinstance(env, VecEnv):
        env.seed(3)
        return env.reset()
    return env.reset(seed=3)


def step(env, action):
    if isinstance(env, VecEnv | gym.vector.VectorEnv):
        return env.step(np.full(env.num_envs if isinstance(env, VecEnv) else env.action_space.shape, action))
    if isinstance(env, ParallelEnv):
        return env.step(dict.fromkeys(env.agents, action)), env.state(), env.agents or env.reset()
    if isinstance(env, AECEnv):
        seen = env.last()
        env.step(None if any(seen[2:4]) else action)
        return seen, env.agents or env.reset() or 0
    result, base = env.step(action), env.unwrapped
    more = env.step({"name": "history"}) if isinstance(env, TextView) else base.render_mode and base.render()
    return result, more or 0, vars(base.statement()), any(result[2:4]) and env.reset()


def trace(env, is_started):
    seen = [] if is_started else [reset(env) or 0]
    return seen + [copy.deepcopy(step(env, action)) for action in ACTIONS * 2]


def as_ray_does(env):
    buffers = []
    data = cloudpickle.dumps(env, 5, buffers.append)
    return pickle.loads(data, buffers=[buffer.raw().toreadonly() for buffer in buffers])


def in_child(function):
    """What the function returns in a forked process, or the error that it raises."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def run():
        try:
            theirs.send(function())
        except Exception as error:
            theirs.send(error)

    (child := context.Process(target=run, daemon=True)).start()
    theirs.close()
    result = ours.recv()
    child.join()
    return result


COPIERS = (
    copy.deepcopy,
    lambda env: pickle.loads(pickle.dumps(env)),
    lambda env: pickle.loads(cloudpickle.dumps(env)),
    as_ray_does,
)


@pytest.mark.parametrize("is_started", [False, True], ids=["new", "started"])
@pytest.mark.parametrize("name", MAKERS)
def test_a_copy_goes_on_alone_as_its_original(name, is_started, tmp_path):
    env, untouched = (MAKERS[name](tmp_path) for _ in range(2))
    for each in (env, untouched) * is_started:
        trace(each, is_started=False)
    expected = trace(untouched, is_started)
    early, late = ([copier(env) for copier in COPIERS] for _ in range(2))
    traces = [in_child(lambda: trace(env, is_started))]
    traces += [trace(each, is_started) for each in (*early, env, *late)]
    assert [data_equivalence(each, expected, exact=True) for each in traces] == [True] * 10


def test_a_running_chain_refuses_every_copy_and_plays_on(net):
    shared = kamigym.parallel_env("fork", 2)
    with gym.make(FORK) as fork, TextView(Sessions(gym.make(LIVE, rpc_url=net.url))) as live:
        for env, action in ((fork, 17), (live, 17), (shared, dict.fromkeys(shared.possible_agents, 17))):
            assert [type(copier(env)) for copier in COPIERS] == [type(env)] * 4
            env.reset(seed=0)
            for copier in COPIERS:
                with pytest.raises(kamigym.ConfigError, match="cannot be copied"):
                    copier(env)
            for call in (env.reset, partial(env.step, action)):
                assert "cannot be copied to a child" in str(in_child(call))
            assert in_child(env.close) is None
            assert "'success'" in str(env.step(action)[4])
    shared.close()
