"""Several agents on a fork."""

import contextlib
import warnings

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

import kamigym
from tests.envs.test_parallel import HOUR, START, hunt, sampled

pytestmark = pytest.mark.slow


def forked(**keywords):
    return contextlib.closing(kamigym.parallel_env("fork", obs_mode="flat", **keywords))


@pytest.mark.parametrize("spaces", ["v0", "v1"])
def test_pettingzoos_parallel_check_passes_with_no_warning(spaces):
    with (
        forked(num_agents=3, spaces=spaces, scenario="default", horizon_days=0.1) as env,
        warnings.catch_warnings(action="error"),
    ):
        parallel_api_test(env, 40)


def test_a_fork_plays_as_the_simulator_does():
    sim, random, statuses = kamigym.parallel_env(num_agents=3, obs_mode="flat"), np.random.default_rng(0), []
    with forked(num_agents=3) as fork:
        np.testing.assert_equal(fork.reset(seed=1), sim.reset(seed=1))
        for _ in range(80):
            actions = sampled(sim, random)
            ours, theirs = sim.step(actions), fork.step(actions)
            for info in theirs[4].values():
                statuses.append(info["status"])
                assert bool(info["tx_hash"]) == (info["status"] in ("success", "reverted"))
                info["tx_hash"] = ""
            np.testing.assert_equal(theirs, ours)
    assert statuses.count("success") > 40


def test_a_liquidation_is_booked_as_in_the_simulator(tmp_path):
    (sim, kills), (fork, same_kills) = hunt(tmp_path, 0), hunt(tmp_path, 0, backend="fork")
    with contextlib.closing(fork):
        ours, theirs = sim.step(kills), fork.step(same_kills)
        assert sorted(info["status"] for info in theirs[4].values()) == ["reverted", "success", "waited"]
        assert theirs[1] == ours[1]
        assert [*map(fork.statement, fork.agents)] == [*map(sim.statement, sim.agents)]
        assert [*map(fork.counters, fork.agents)] == [*map(sim.counters, sim.agents)]
        assert fork.counters("agent_0")["deaths"] == 1


def test_any_accounts_of_a_chain_can_be_played(net):
    accounts = [net.accounts[2]["operator"], net.accounts[0]["owner"]]
    with forked(rpc_url=net.url, accounts=accounts, rivals="idle") as env:
        env.reset(seed=0)
        assert env.statement("agent_1").seed_wei == 2 * 10**16 != env.statement("agent_0").seed_wei
        _, rewards, *_, infos = env.step({"agent_0": HOUR, "agent_1": START})
        assert (infos["agent_1"]["status"], rewards["agent_0"], rewards["agent_1"] < 0) == (
            "success",
            0,
            True,
        )
    twice = [net.player["owner"], net.player["operator"]]
    with (
        forked(rpc_url=net.url, accounts=twice) as env,
        pytest.raises(kamigym.ConfigError, match="one account"),
    ):
        env.reset()
