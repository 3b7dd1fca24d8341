"""Counters, against what the steps showed."""

from collections import Counter

import gymnasium as gym
import numpy as np

import kamigym
from kamigym import transactions as tx
from kamigym.spaces import table
from kamigym.spaces.layouts import in_units
from tests.envs.test_vector import choose
from tests.support import BUSY, CROWDED, ID, make, varied_action

START, NIGHT = table.ACTIONS["batch", "start_ready"], table.ACTIONS["wait", 28_800]


def test_they_count_what_was_sent_and_start_again_with_each_episode():
    env, random, sent, statuses = make(scenario=BUSY, validate=False), np.random.default_rng(0), Counter(), []
    for step in range(300):
        action = varied_action(env.action_masks(), random) if step % 5 else table.COLLECT
        transaction = env.decode(action)
        statuses.append(env.step(action)[4]["status"])
        sent[transaction.spec.verb.name.lower()] += statuses[-1] == "success"
    counters = env.counters()
    env.reset()

    assert +Counter(counters["transactions"]) == +sent
    assert (counters["decisions"], counters["reverts"]) == (300, statuses.count("reverted"))
    assert counters["reverts"] > 10 and len(+sent) > 7
    assert not any(env.counters().pop("transactions").values()) and not env.counters()["decisions"]


def test_bounty_is_neither_clipped_nor_limited_to_the_slots():
    env = make(scenario={"party": {"kamis": 150}})
    node = env.decode(START).node
    for first in range(1, 151, 10):
        env.submit(tx.StartHarvests(range(first, first + 10), node))
    held = in_units(env.submit(tx.Wait(4 * 3600))[0])["account"]["musu"][0]
    bounty, state = env.counters()["unclaimed_bounty"], env.clone_state()
    paid = 0
    for first in range(1, 151, 10):  # each at the same second
        env.restore_state(state)
        paid += round(
            in_units(env.submit(tx.StopHarvests(range(first, first + 10)))[0])["account"]["musu"][0] - held
        )

    assert bounty == paid > 50_000


def test_among_agents_alone_every_kill_is_a_death():
    scenario = kamigym.Scenario.load(CROWDED).replace(rivals=[], money={"operator_eth": 1})
    envs = kamigym.vector_parallel_env(2, 6, scenario=scenario, obs_mode="flat")
    envs.reset(seed=0)
    for action in (START, NIGHT, NIGHT):
        envs.step(np.full((2, 6), action))
    for _ in range(12):
        kills = envs.action_masks()[..., table.LIQUIDATE : table.USE_ITEM]
        envs.step(np.where(kills.any(axis=2), table.LIQUIDATE + kills.argmax(axis=2), 0))
    counters = envs.counters()

    assert counters["kills"].sum(axis=1).tolist() == counters["deaths"].sum(axis=1).tolist()
    assert counters["kills"].sum() > 4
    assert (counters["kills"] != counters["deaths"]).any()


def test_a_vector_env_has_each_single_envs_in_arrays():
    envs, singles = (
        gym.make_vec(ID, 3, scenario="predators"),
        [make(n, scenario="predators") for n in range(3)],
    )
    envs.reset(seed=0)
    for step in range(40):
        actions = choose(envs.action_masks(), step) if step > 5 else [NIGHT if step else START] * 3
        envs.step(actions)
        for env, action in zip(singles, actions, strict=True):
            env.step(action)
    ours, theirs = envs.counters(), [env.counters() for env in singles]

    for verb, counts in ours.pop("transactions").items():
        assert counts.tolist() == [each["transactions"][verb] for each in theirs]
    assert {key: row.tolist() for key, row in ours.items()} == {key: [c[key] for c in theirs] for key in ours}
    assert ours["deaths"].sum() > 0
