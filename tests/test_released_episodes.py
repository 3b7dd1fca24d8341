"""Seeded episodes against their digests in released_episodes.json, which 88a2c1b played.

A digest that changes breaks a promise to users, so none is ever written again. This file uses only the
public interface: `python tests/test_released_episodes.py` prints the digests of the installed release.
"""

import functools
import hashlib
import itertools
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import kamigym

ID = "KamiBench-Sim-v0"
PINNED = Path(__file__).with_name("released_episodes.json")
SCENARIOS = "default", "newcomer", "predators", "questing"
VERBS = "core", "full"
INFO_KEYS = "status", "reason", "elapsed", "balance_wei", "action_mask"
CORE_FEATURES, CORE_ACTIONS = 433, 329
SEED, STEPS = 11, 700


def chooser(agent):
    """`stirring` sends every kind of action, one in eight of them illegal, and needs no random generator."""
    if agent == "stirring":
        counter = itertools.count()

        def stir(observation, mask):
            draw = int.from_bytes(hashlib.sha256(b"%d" % next(counter)).digest()[:8])
            actions = np.flatnonzero(mask) if draw % 8 else range(len(mask))
            return int(actions[draw // 8 % len(actions)])

        return stir
    policy = kamigym.load_agent(agent)
    if agent == "pretrained":  # it knows only the core, with which the full spaces begin
        return lambda observation, mask: policy(observation[:CORE_FEATURES], mask[:CORE_ACTIONS])
    return policy


def single(choose, **keywords):
    env = gym.make(ID, **keywords)
    observation, info = env.reset(seed=SEED)
    for _ in range(STEPS):
        yield observation, *(info[key] for key in INFO_KEYS)
        observation, *ends, info = env.step(choose(observation, info["action_mask"]))
        yield ends
        if ends[1] or ends[2]:
            yield observation, repr(env.unwrapped.statement())
            observation, info = env.reset()


def vector(choose, **keywords):
    envs = gym.make_vec(ID, 3, **keywords)
    observations, info = envs.reset(seed=SEED)
    for _ in range(STEPS // 2):
        yield observations, *(info[key] for key in INFO_KEYS)
        observations, *ends, info = envs.step(list(map(choose, observations, info["action_mask"])))
        yield ends
    yield map(repr, envs.unwrapped.statements())


def parallel(choose, num_agents=5, **keywords):
    env = kamigym.parallel_env(num_agents=num_agents, **keywords)
    observations, infos = env.reset(seed=SEED)
    for _ in range(STEPS):
        for name, info in infos.items():
            yield name, observations[name], *(info[key] for key in (*INFO_KEYS, "awake"))
        awake = [name for name in env.agents if infos[name]["awake"]]
        actions = {name: choose(observations[name], infos[name]["action_mask"]) for name in awake}
        observations, *ends, infos = env.step(actions)
        yield [list(by_agent.values()) for by_agent in ends]
        if not env.agents:
            yield *observations.values(), *(repr(env.statement(name)) for name in env.possible_agents)
            observations, infos = env.reset()


FORMS = {
    "single": single,
    "vector": vector,
    "parallel": parallel,
    "many": functools.partial(parallel, num_agents=12),
}
CASES = [
    " ".join(case)
    for case in itertools.product(SCENARIOS, VERBS, [*FORMS][:3], ("scripted", "pretrained", "stirring"))
] + [" ".join(case) for case in itertools.product(["crowded"], VERBS, FORMS, ("scripted", "stirring"))]


def digest(case):
    scenario, verbs, form, agent = case.split()
    scenario = scenario if scenario in SCENARIOS else str(PINNED.with_name(f"{scenario}.toml"))
    days = 0.25 if form == "parallel" else 2  # short enough that a second, unseeded episode begins
    keywords = {"scenario": scenario, "verbs": verbs, "obs_mode": "flat", "horizon_days": days}
    hashed = hashlib.sha256()
    for value in itertools.chain.from_iterable(FORMS[form](chooser(agent), **keywords)):
        array = np.asarray(value)
        hashed.update(repr(array.tolist()).encode() if array.dtype.kind in "OU" else array.tobytes())
    return hashed.hexdigest()[:16]


@pytest.mark.parametrize("case", CASES)
def test_a_seeded_episode_plays_as_it_was_released(case):
    assert digest(case) == json.loads(PINNED.read_text("utf-8"))[case]


if __name__ == "__main__":
    print(json.dumps({case: digest(case) for case in CASES}, indent=2))
