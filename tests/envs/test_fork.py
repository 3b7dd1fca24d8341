"""The fork against the simulator, step for step."""

import os
import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import kamigym
from kamigym.spaces import table
from kamigym.transactions import StartHarvest, StartHarvests, TransferItems, Wait
from kamigym.world.cells.progress import mark_cell
from tests.chain.net import FORK
from tests.chain.proxy import PRUNED, block_of, error
from tests.support import BUSY, address_of, command, game_state, held, make, scenario_file, varied_action


def fork(**keywords):
    return gym.make(FORK, obs_mode="flat", **keywords).unwrapped


def without_counters(env):
    """The devnet's contracts write no action counters."""
    marks, account = env._batch.setup.catalog.clauses.marks, address_of(env, 0)
    counters = {mark_cell(mark, account)[:2] for mark in marks if mark.kind == "COUNTER"}
    return {key: content for key, content in game_state(env).items() if key not in counters}


def assert_same_step(forked, simulated):
    assert np.array_equal(forked[0], simulated[0])
    assert forked[1:4] == simulated[1:4]
    assert bool(forked[4]["tx_hash"]) == (forked[4]["status"] in ("success", "reverted"))
    np.testing.assert_equal(forked[4] | {"tx_hash": ""}, simulated[4])


@pytest.mark.parametrize(
    ("examples", "steps", "kinds"), [(2, 100, 8), pytest.param(12, 1000, 14, marks=pytest.mark.trial)]
)
def test_a_snapshot_and_a_fork_of_one_block_agree(start_net, tmp_path, examples, steps, kinds):
    net, snapshot = start_net(BUSY), tmp_path / "world.json"
    net.play(0, StartHarvests((1, 2), net.node))
    net.pass_time(7200)
    block = command("snapshot", "--rpc-url", net.url, "--out", snapshot, "--json").json["block"]
    net.play(0, StartHarvest(3, net.node))  # after the block, so neither may see it
    keywords, verbs = {"rivals": "idle", "horizon_days": None}, []
    twin = make(scenario=snapshot, obs_mode="flat", **keywords)

    class Both(RuleBasedStateMachine):
        @initialize()
        def reset(self):
            assert np.array_equal(forked.reset(seed=0)[0], twin.reset(seed=0)[0])

        @rule(seed=st.integers(0, 2**32))
        def play(self, seed):
            random = np.random.default_rng([seed, len(verbs)])
            for _ in range(5):
                action = varied_action(twin.action_masks(), random)
                verbs.append(type(twin.decode(action)))
                assert_same_step(forked.step(action), twin.step(action))

        def teardown(self):
            assert forked.statement() == twin.statement()
            assert without_counters(forked) == without_counters(twin)

    with fork(rpc_url=net.url, block=block, **keywords) as forked:
        run_state_machine_as_test(Both, settings=settings(max_examples=examples, stateful_step_count=30))
    assert (len(verbs) >= steps, len(set(verbs)) >= kinds) == (True, True), (len(verbs), set(verbs))
    assert net.nonce() == 2


@pytest.mark.parametrize("keywords", [{}, {"scenario": BUSY, "validate": False, "valuation": "realised"}])
@pytest.mark.slow
def test_a_seed_gives_the_simulators_episode_with_its_rivals(keywords):
    sim, random = make(obs_mode="flat", horizon_days=0.5, **keywords), np.random.default_rng(0)
    with fork(horizon_days=0.5, **keywords) as forked:
        for seed in (3, 4):
            assert np.array_equal(forked.reset(seed=seed)[0], sim.reset(seed=seed)[0])
            ended = False
            while not ended:
                is_legal = random.random() < 0.8
                action = (
                    varied_action(sim.action_masks(), random)
                    if is_legal
                    else int(random.integers(table.SIZE))
                )
                step = sim.step(action)
                assert_same_step(forked.step(action), step)
                ended = step[3]
            assert forked.statement() == sim.statement()
            assert forked.counters() == sim.counters()
            assert int(forked._mirror.rpc.ask("eth_blockNumber"), 16) > 60


def test_a_reset_goes_back_to_the_fork_point():
    with fork(action_mode="dict", render_mode="ansi") as env:
        first, picture = env.reset(seed=1)[0], env.render()
        for _ in range(2):
            env.submit(TransferItems([1], [500], 0xA << 156 | 2))
            env.step(env.encode(Wait(3600)))
            assert held(env, 1) == 1485
            assert np.array_equal(env.reset()[0], first)
        assert (env.render(), held(env.twin(0), 1)) == (picture, 2000)


@pytest.mark.slow
@pytest.mark.parametrize("spaces", [pytest.param("v0", marks=pytest.mark.trial), "v1"])
def test_it_passes_gymnasiums_checker(tmp_path, spaces):
    scenario = scenario_file(tmp_path, "[[rivals]]\nkamis = 2")
    with gym.make(f"KamiBench-Fork-{spaces}", obs_mode="flat", scenario=scenario).unwrapped as env:
        check_env(env)


def test_any_account_is_played_without_a_key_and_the_live_settings_are_ignored(net, monkeypatch):
    monkeypatch.setenv("KAMIGYM_RPC_URL", "not a url")
    monkeypatch.setenv("KAMIGYM_OPERATOR_KEY", "not a key")
    with fork(rpc_url=net.url, account=net.accounts[1]["owner"]) as env:
        env.reset(seed=0)
        head = net.head()
        assert env._mirror.party == list(range(11, 19))
        assert env.statement().seed_wei == 2 * 10**18 + 2000 * 10**13  # a cautious rival has shards
        env.submit(Wait(8 * 3600))
        assert env.submit(TransferItems([1], [5], net.owner(0)))[4]["status"] == "success"
        assert int(env._mirror.rpc.ask("eth_blockNumber"), 16) > head + 20  # the others have played
    assert net.head() == head


@pytest.mark.parametrize("words", [PRUNED.format(5, 500), "words that nobody has published"])
def test_a_pruned_origin_is_reported_with_its_remedy(net, proxy, words):
    remedy = "has pruned the state of block .* archive node, or run `kamigym snapshot`"
    with fork(rpc_url=proxy.url, block=net.head(), rivals="idle") as env:
        env.reset(seed=0)
        env.submit(StartHarvest(1, net.node))
        net.rpc.ask("anvil_mine", "0x40")
        proxy.rule = lambda request: block_of(request) and error(words)
        with pytest.raises(kamigym.ChainError, match=remedy):
            env.submit(StartHarvest(2, net.node))
        with pytest.raises(kamigym.ChainError, match=remedy):
            env.reset()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [({"block": 5}, "need an rpc_url"), ({"rpc_url": "http://127.0.0.1:1", "block": -1}, "whole number")],
)
def test_a_wrong_keyword_is_refused_at_once(keywords, words):
    with pytest.raises(kamigym.ConfigError, match=words):
        fork(**keywords)


def test_anvil_starts_at_the_first_reset_and_ends_with_the_env():
    def anvils():
        return [child for child in psutil.Process().children(recursive=True) if child.name() == "anvil"]

    before, env = anvils(), fork()
    assert anvils() == before
    env.reset()
    assert len(anvils()) == len(before) + 1
    env.close()
    env.close()
    assert anvils() == before
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


@pytest.mark.slow
def test_anvil_ends_when_python_is_killed():
    code = (
        "import gymnasium as gym, time; env = gym.make('kamigym:KamiBench-Fork-v0').unwrapped; env.reset();"
        "print(env._fork.point.sandbox.anvil.pid, flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as python:
        anvil = psutil.Process(int(python.stdout.readline()))
        os.kill(python.pid, signal.SIGKILL)
    assert psutil.wait_procs([anvil], timeout=10)[1] == []
