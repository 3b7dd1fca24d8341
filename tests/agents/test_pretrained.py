"""The shipped policy, in each of the three worlds."""

import subprocess
import sys

import gymnasium as gym
import pytest

import kamigym
from kamigym.evaluation.episodes import play
from kamigym.evaluation.running import evaluate_in
from kamigym.wrappers import Sessions
from tests.chain.net import FORK, LIVE


def test_it_needs_neither_torch_nor_stable_baselines():
    code = "import sys; sys.modules['torch'] = sys.modules['stable_baselines3'] = None; "
    code += (
        "sys.argv += 'eval --agent pretrained --episodes 1 --horizon-days 1'.split(); import kamigym.__main__"
    )
    assert "pretrained   +0.000" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.slow
def test_it_earns_on_a_fork_what_it_earns_in_the_simulator():
    policy = kamigym.load_agent("pretrained")
    simulated = kamigym.evaluate(policy, 1, horizon_days=0.5)
    with gym.make(FORK, horizon_days=0.5) as env:
        assert evaluate_in(env, policy, range(1)) == simulated
        policy.check_fits(env)
    assert simulated.mean_profit_wei > 0


def test_the_policy_for_v1_profits_with_a_party_of_novices_too():
    district = kamigym.Scenario.load("district")
    novices = district.replace(party={"kamis": 8, "level": 1}, pool={"musu": district.pool.musu // 10})
    keywords = {"spaces": "v1", "scenario": [district, novices], "horizon_days": 3}
    ours, theirs = (kamigym.evaluate(name, 2, **keywords) for name in ("pretrained-v1", "scripted"))
    assert all(a > 0.7 * b > 0 for a, b in zip(ours.profits_wei, theirs.profits_wei, strict=True))


def test_the_policy_for_v1_refuels_a_wallet_that_would_run_dry():
    poor = kamigym.Scenario.load("default").replace(money={"operator_eth": 0.001})
    with gym.make("KamiBench-Sim-v1", scenario=poor, horizon_days=12) as env:
        (statement,) = evaluate_in(env, kamigym.load_agent("pretrained-v1"), range(1)).statements
    assert statement.gas_wei > 10**15 and statement.profit_wei > 0


def test_it_plays_live_on_a_devnet(net):
    policy = kamigym.load_agent("pretrained")
    with Sessions(gym.make(LIVE, rpc_url=net.url), hours=12) as env:
        statuses = {moment.info["status"] for moment in play(env, policy, 0)}
        policy.check_fits(env)
        assert statuses == {"waited", "success"}
        assert env.unwrapped.statement().earnings_wei > 0
