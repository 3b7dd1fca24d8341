"""Several agents in one world."""

import pickle
import warnings

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import kamigym
from kamigym import transactions as tx
from kamigym.spaces import table
from kamigym.world.rules.codes import State
from tests.support import scenario_file

MINUTE, HOUR, NIGHT = (table.ACTIONS["wait", seconds] for seconds in (60, 3600, 28_800))
START = table.ACTIONS["batch", "start_rested"]
DUEL = (
    '[party]\nkamis = 1\nlevel = 50\nbuilds = ["predator"]\nrooms = [5]\nitems = { MUSU = 1000, 11304 = 1 }\n'
)


def started(seed=0, **keywords):
    env = kamigym.parallel_env(**{"obs_mode": "flat"} | keywords)
    env.reset(seed=seed)
    return env


def sampled(env, random):
    return {name: int(random.choice(np.flatnonzero(env.action_masks(name)))) for name in env.agents}


@pytest.mark.parametrize(
    "keywords", [{}, {"verbs": "full", "scenario": "questing"}, {"action_mode": "dict", "obs_mode": "dict"}]
)
@pytest.mark.parametrize("spaces", ["v0", "v1"])
def test_pettingzoos_parallel_checks_pass_with_no_warning(spaces, keywords):
    keywords = {"spaces": spaces, "obs_mode": "flat", "horizon_days": 0.5} | keywords
    with warnings.catch_warnings(action="error"):
        parallel_api_test(kamigym.parallel_env(**keywords), 200)
        parallel_seed_test(lambda: kamigym.parallel_env(**keywords), 30)


@pytest.mark.parametrize("spaces", ["v0", "v1"])
def test_pettingzoos_aec_checks_pass_with_no_warning(spaces):
    with warnings.catch_warnings(action="error"):
        api_test(kamigym.aec_env(spaces=spaces, obs_mode="flat", horizon_days=0.5), 200)
        seed_test(lambda: kamigym.aec_env(spaces=spaces, obs_mode="flat"), 30)


def test_the_clock_jumps_to_the_first_wake_up_and_a_sleeper_is_not_heard(tmp_path):
    scenario = scenario_file(tmp_path, "[money]\ninference_eth_per_step = 0.000001\n")
    env = started(num_agents=2, scenario=scenario)
    *_, infos = env.step({"agent_0": MINUTE, "agent_1": HOUR})
    assert [(info["elapsed"], info["awake"]) for info in infos.values()] == [(60, True), (60, False)]
    assert np.flatnonzero(infos["agent_1"]["action_mask"]).tolist() == [MINUTE]
    *_, infos = env.step({"agent_0": NIGHT, "agent_1": START})
    assert [(info["elapsed"], info["awake"]) for info in infos.values()] == [(3540, False), (3540, True)]
    bills = [(env.statement(name).gas_wei, env.statement(name).inference_wei) for name in env.agents]
    assert bills == [(0, 2 * 10**12), (0, 10**12)]


@pytest.mark.parametrize("verbs", ["core", "full"])
def test_each_agents_rewards_sum_to_its_profit_and_a_pickle_plays_on_alike(verbs):
    env, random = started(num_agents=5, verbs=verbs, horizon_days=None), np.random.default_rng(0)
    totals = dict.fromkeys(env.agents, 0.0)
    for _ in range(400):
        observations, rewards, *_ = env.step(sampled(env, random))
        for name, reward in rewards.items():
            totals[name] += reward * env.reward_unit_wei
            assert env.observation_space(name).contains(observations[name])
    assert totals == {name: pytest.approx(env.statement(name).profit_wei, abs=100) for name in totals}
    assert len(set(totals.values())) == 5
    copy, actions = pickle.loads(pickle.dumps(env)), sampled(env, random)
    np.testing.assert_equal(copy.step(actions), env.step(actions))


def hunt(tmp_path, seed, **keywords):
    """agent_0 starves on the node, and the other two stand ready."""
    env = started(seed, num_agents=3, scenario=scenario_file(tmp_path, DUEL), **keywords)
    env.step({"agent_0": START, "agent_1": MINUTE, "agent_2": MINUTE})
    while env.statement("agent_0").elapsed_s < 3 * 86_400:
        env.step(dict.fromkeys(env.agents, MINUTE if env.statement("agent_0").elapsed_s < 60 else NIGHT))
    while not env.action_masks("agent_1")[START]:
        env.step(dict.fromkeys(env.agents, NIGHT))
    env.step({"agent_0": NIGHT, "agent_1": START, "agent_2": START})
    env.step(dict.fromkeys(env.agents, table.ACTIONS["wait", 600]))
    kills = {"agent_0": NIGHT}
    for name in ("agent_1", "agent_2"):
        legal = [action for action in table.RANGES["liquidate"] if env.action_masks(name)[action]]
        (kills[name],) = legal
        assert isinstance(env.decode(name, kills[name]), tx.Liquidate)
    return env, kills


def test_a_liquidation_shows_in_both_meters_and_the_slower_killer_reverts(tmp_path):
    env, kills = hunt(tmp_path, 0)
    before = {name: env.statement(name) for name in env.agents}
    *_, infos = env.step(kills)
    winner, loser = sorted(("agent_1", "agent_2"), key=lambda name: infos[name]["status"] != "success")
    assert (infos[winner]["status"], infos[loser]["status"]) == ("success", "reverted")
    assert env._batch.world(0).kamis[0]["state"] == State.DEAD
    assert env.statement("agent_0").earnings_wei > before["agent_0"].earnings_wei  # the salvage
    assert (
        env.statement(loser).gas_wei - before[loser].gas_wei
        > env.statement(winner).gas_wei - before[winner].gas_wei
        > 0
    )
    for action in (
        table.USE_ITEM,
        table.STOP,
    ):  # the recoil left it starving, and the spoils are in its bounty
        while not env.action_masks(winner)[action]:
            env.step(dict.fromkeys(env.agents, MINUTE))
        env.step({"agent_0": MINUTE, winner: action, loser: action})
    won_wei, own_harvest_wei = (
        env.statement(name).earnings_wei - before[name].earnings_wei for name in (winner, loser)
    )
    assert won_wei > 5 * own_harvest_wei > 0


def test_the_order_in_a_block_follows_the_seed(tmp_path):
    def winner(seed):
        env, kills = hunt(tmp_path, seed)
        return next(name for name, info in env.step(kills)[4].items() if info["status"] == "success")

    winners = [winner(seed) for seed in range(8)]
    assert (set(winners), winners) == ({"agent_1", "agent_2"}, [winner(seed) for seed in range(8)])


def test_an_agent_leaves_only_when_it_cannot_pay():
    env = started(num_agents=2, horizon_days=None)
    env._batch.world(0).ledgers["operator_wei"][1] = 1
    _, _, terminated, truncated, _ = env.step(dict.fromkeys(env.agents, MINUTE))
    assert (terminated, any(truncated.values())) == ({"agent_0": False, "agent_1": True}, False)
    assert list(env.step({"agent_0": MINUTE})[0]) == env.agents == ["agent_0"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kamigym.parallel_env(num_agents=65), "num_agents"),
        (lambda: kamigym.parallel_env(backend="live"), "backend"),
        (lambda: started().step({"agent_0": 0}), "agent_1 is awake"),
        (lambda: started().step({"agent0": 0}), "Did you mean 'agent_0'"),
        (lambda: started().step([0, 0, 0, 0]), "takes a dict"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(kamigym.ConfigError, match=message):
        call()
