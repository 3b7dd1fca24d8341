"""The live env's life cycle and its books."""

import pickle
import sqlite3
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import kamigym
from kamigym.chain.local.image import ADMIN
from kamigym.ecs import ids
from kamigym.evaluation.running import evaluate_in
from kamigym.spaces import table
from kamigym.transactions import (
    CollectHarvest,
    Liquidate,
    StartHarvest,
    StartHarvests,
    StopHarvest,
    Swap,
    TransferItems,
    Wait,
)
from kamigym.wrappers import Sessions
from tests.chain.net import LIVE
from tests.chain.proxy import RECEIPT, SEND, Proxy
from tests.support import held, make, play_randomly, scenario_file

SWAP = Swap(item_in=1, item_out=103, amount=700, min_out=1)
MUSU_WEI = 1.657e10


def test_with_no_settings_it_is_made_and_reset_lists_what_to_set():
    env = pickle.loads(pickle.dumps(gym.make(LIVE)))
    with pytest.raises(kamigym.ConfigError) as error:
        env.reset()
    for name in (
        "KAMIGYM_RPC_URL",
        "KAMIGYM_WORLD",
        "KAMIGYM_OPERATOR_KEY",
        "account=",
        "network=",
        "kamigym devnet",
    ):
        assert name in str(error.value)
    env.close()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"rpc_url": "localhost:8545"}, "must look like"),
        ({"network": "mainnet"}, "Unknown network"),
        ({"network": "0x" + "12" * 32}, "Unknown network"),
        ({"account": "0x123"}, "40 hex digits"),
        ({"world": "0x2729174c265dbBd8416C6449E0E813E88f43D0e7"}, "checksum"),
        ({"dry_run": "yes"}, "True or False"),
        ({"limits": 1}, "kamigym.Limits"),
        ({"limits": {"wei_per_dy": 1}}, "Did you mean 'wei_per_day'"),
        ({"limits": {"wei_per_day": "0x" + "12" * 32}}, "wei_per_day must be a valid integer"),
        ({"dry_run": "https://example.org/1212"}, "True or False"),
        ({"journal": ["0x" + "12" * 32]}, "journal must be the path"),
        ({"allow": ["tranfser"]}, "Did you mean 'transfer'"),
        ({"operator_key": "0x" + "12" * 32}, "Unknown keyword 'operator_key'"),
        ({"keystore": "0x" + "12" * 32}, "A key belongs in KAMIGYM_OPERATOR_KEY"),
    ],
)
def test_a_wrong_keyword_is_refused_at_once(keywords, words):
    with pytest.raises(kamigym.ConfigError, match=words) as error:
        gym.make(LIVE, **keywords)
    assert "1212" not in str(error.value)


@pytest.mark.quick
def test_it_attaches_once_and_never_uses_a_test_method(net, proxy):
    with gym.make(LIVE, rpc_url=proxy.url) as env:
        assert proxy.batches == []
        env.reset()
        with pytest.raises(kamigym.ResetDisabledError, match="Sessions"):
            env.reset()
        steps = play_randomly(env.unwrapped, 30, seed=0)
    assert {step[4]["status"] for step in steps} == {"success", "waited"}
    assert not any(step[3] for step in steps)
    assert sum(step[1] for step in steps) * 10**13 == pytest.approx(env.unwrapped.statement().profit_wei)
    assert all(method.startswith("eth_") for batch in proxy.batches for method in batch)
    fees = {(tx["type"], tx["maxFeePerGas"], tx["receipt"]["effectiveGasPrice"]) for tx in net.sent()}
    assert fees == {("0x2", hex(2_500_000), hex(2_500_000))}


def test_a_wait_takes_real_time_and_a_rejection_none(net, attach, monkeypatch):
    env, slept = attach(), []
    monkeypatch.setattr(
        "kamigym.envs.live.time.sleep", lambda seconds: slept.append(seconds) or net.pass_time(seconds)
    )
    info = env.step(int(np.flatnonzero(~env.action_masks())[0]))[4]
    assert (info["status"], info["elapsed"], info["tx_hash"], slept, net.nonce()) == (
        "rejected",
        0,
        "",
        [],
        0,
    )
    assert env.submit(Wait(1500))[4]["elapsed"] == sum(slept) == 1500


@pytest.mark.quick
@pytest.mark.parametrize("spaces", ["v0", "v1"])
def test_sessions_pass_the_env_checker_and_go_on_in_one_life(net, spaces):
    with Sessions(gym.make(f"KamiBench-Live-{spaces}", rpc_url=net.url), steps=2) as env:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*different from the unwrapped")
            check_env(env, skip_render_check=True)
        env.reset()
        env.unwrapped.submit(SWAP)
        assert [env.step(0)[3] for _ in range(2)] == [False, True]
        info = env.reset(seed=5)[1]
        assert (info["session"] > 2, held(env.unwrapped, 103)) == (True, 1)


def test_sessions_cut_a_simulated_life_by_game_time():
    env = Sessions(gym.make("KamiBench-Sim-v0", horizon_days=None), hours=2)
    evaluation = evaluate_in(
        Sessions(gym.make("KamiBench-Sim-v0"), hours=9), kamigym.load_agent("scripted"), range(2)
    )
    assert evaluation.statements[1].seed_wei == evaluation.statements[0].balance_wei != 2 * 10**16
    env.reset(seed=0)
    assert [env.step(table.WAITS_S.index(3600))[3] for _ in range(2)] == [False, True]
    env.reset(seed=1)
    assert env.unwrapped.statement().elapsed_s == 7200


def test_an_address_without_a_key_only_watches(net, attach, monkeypatch, tmp_path):
    monkeypatch.delenv("KAMIGYM_OPERATOR_KEY")
    env = attach(account=net.player["operator"])
    info = env.submit(SWAP)[4]
    assert (info["status"], "set KAMIGYM_OPERATOR_KEY" in info["reason"]) == ("rejected", True)
    net.play(0, SWAP)
    env.submit(Wait())
    assert (held(env, 103), list(tmp_path.rglob("*.sqlite"))) == (1, [])


def test_a_dry_run_asks_the_chain_and_signs_nothing(net, proxy, attach, monkeypatch):
    monkeypatch.setattr("kamigym.chain.rpc.keys.Key.sign", None)
    env = attach(rpc_url=proxy.url, dry_run=True)
    assert "would succeed" in env.submit(SWAP)[4]["reason"]
    assert (proxy.count("eth_estimateGas"), proxy.count(SEND), env.statement().gas_wei) == (1, 0, 0)


def test_what_the_chain_refuses_is_not_sent_unless_validation_is_off(net, proxy, attach):
    with attach(rpc_url=proxy.url) as env:
        refusal = {"error": {"code": -32000, "message": "revert: pool closed: Reverted"}}
        proxy.rule = lambda request: (
            request["method"] == "eth_call" and "from" in request["params"][0] and refusal
        )
        assert (env.submit(SWAP)[4]["reason"], net.nonce()) == ("pool closed", 0)
    env = attach(validate=False)
    for transaction in (StopHarvest(1), StartHarvest(11, net.node), Swap(103, 1, 5, 0)):
        info, simulated = env.submit(transaction)[4], make(validate=False).submit(transaction)[4]
        assert (info["status"], info["reason"]) == ("reverted", simulated["reason"])
    assert env.statement().gas_wei == net.fees_wei() > 0


def test_an_action_that_is_legal_only_from_the_next_block_goes_through(net, attach):
    env = attach()
    env.submit(StartHarvest(1, net.node))
    env.submit(Wait(178))
    assert env.step(env.encode(StopHarvest(1)))[4]["status"] == "success"


@pytest.mark.parametrize(
    ("party", "words"),
    [("[party]\nkamis = 0", "newcomer vendor"), ("[money]\noperator_eth = 0", "Send ETH to 0x")],
)
def test_an_account_that_cannot_play_is_told_what_to_do(start_net, tmp_path, party, words):
    with start_net(scenario_file(tmp_path, party)).live() as env, pytest.warns(UserWarning, match=words):
        assert words in env.reset()[1]["reason"]
        assert env.submit(StartHarvest(1, 1))[4]["status"] == "rejected"


def test_an_address_or_a_world_that_is_not_there_is_refused(net, attach):
    with pytest.raises(kamigym.ConfigError, match="register an account"):
        attach(account=ADMIN)
    with pytest.raises(kamigym.ConfigError, match="no game World"):
        attach(world=ADMIN)
    with pytest.raises(kamigym.ConfigError, match=r"KAMIGYM_OPERATOR_KEY is the key of 0x.* does not fit"):
        attach(account=net.accounts[1]["owner"])


def test_the_balance_carries_over_and_gifts_in_between_are_no_earnings(net, attach):
    with attach() as env:
        env.submit(StartHarvest(1, net.node))
        env.submit(SWAP)
        before = env.statement()
    net.pass_time(3600)
    net.play(1, TransferItems([1], [1000], net.owner(0)))
    net.send(ADMIN, net.player["operator"], value_wei=10**15)
    net.play(0, CollectHarvest(1))  # from another program: still the account's own work
    elsewhere_wei = net.fees_wei() - before.gas_wei
    env = attach()
    after, claimed = env.statement(), held(env, 1) - 2300
    assert (after.seed_wei, after.gas_wei, after.elapsed_s > 3600, claimed > 50) == (
        before.seed_wei,
        before.gas_wei,
        True,
        True,
    )
    assert after.transfers_wei == pytest.approx(10**15 - elsewhere_wei + 1000 * MUSU_WEI, abs=10 * MUSU_WEI)
    assert after.earnings_wei - before.earnings_wei == pytest.approx(claimed * MUSU_WEI, rel=0.01)


def test_tax_is_a_transfer_and_salvage_is_earned(net, attach):
    env, hunter, killer = attach(), len(net.accounts) - 1, net.last_kami
    net.write(net.owner(hunter), index_room=net.node)
    net.write(ids.kami(killer), state="RESTING", Time_Next=0)
    net.play(hunter, StartHarvest(killer, net.node, taxer=net.owner(0), tax_bps=2000))
    env.submit(StartHarvest(1, net.node))
    env.submit(Wait(3600))
    net.play(hunter, CollectHarvest(killer))
    assert (env.submit(Wait(600))[1], env.statement().transfers_wei > 0) == (0, True)
    transfers_wei = env.statement().transfers_wei
    net.write(ids.kami(1), stat_health=(100, 0, 0, 1))
    net.write(ids.harvest(ids.kami(1)), value=1000)
    net.play(hunter, Liquidate(victim=1, killer=killer))
    assert (env.submit(Wait())[1] > 0, env.statement().transfers_wei) == (True, transfers_wei)


def test_bounty_that_was_there_at_the_start_is_not_earned(net, attach):
    net.play(0, StartHarvests((1, 2), net.node))
    net.pass_time(4 * 3600)
    attach().close()
    env = attach()
    env.submit(StopHarvest(1))
    assert held(env, 1) > 2200
    assert abs(env.statement().earnings_wei) < 2 * MUSU_WEI
    env.submit(Wait(3600))
    env.submit(StopHarvest(2))
    assert 50 * MUSU_WEI < env.statement().earnings_wei < 250 * MUSU_WEI


def test_wallets_beyond_the_simulators_range_are_booked_exactly(net, attach):
    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**22))
    env = attach()
    net.send(net.player["owner"], ADMIN, value_wei=10**21)
    env.submit(SWAP)
    statement = env.statement()
    assert (statement.seed_wei, statement.transfers_wei) == (10**22 + 2 * 10**16, 0)
    assert statement.realised_earnings_wei == 10**13 - 10**21 - 21_000 * 2_500_000
    assert statement.spendable_wei == net.balance_wei() + net.balance_wei(net.player["owner"])


def test_a_journal_has_one_writer_and_one_life(net, start_net, attach, tmp_path):
    journal = tmp_path / "journal"
    with attach(journal=journal) as env:
        env.submit(SWAP)
        with pytest.raises(kamigym.ConfigError, match="Another env is playing"):
            attach(journal=journal)
        assert attach(journal=journal, dry_run=True).statement() == env.statement()
    with pytest.raises(kamigym.ConfigError, match="belongs to"):
        attach(journal=journal, account=net.accounts[1]["owner"], dry_run=True)
    attach().submit(SWAP)
    restarted = start_net()
    restarted.rpc.ask("anvil_mine", "0x8")
    with pytest.raises(kamigym.ConfigError, match="was restarted"):
        restarted.live(journal=journal).reset()
    with restarted.live() as env:  # by default it has a journal of its own
        assert env.reset()[1]["balance_wei"] == 2 * 10**16


def test_a_file_that_is_no_journal_of_ours_is_left_alone(attach, tmp_path):
    notes, other, newer = tmp_path / "notes.txt", tmp_path / "other.db", tmp_path / "newer"
    notes.write_text("my notes, which are long enough to be taken for the start of a database")
    sqlite3.connect(other).executescript("CREATE TABLE things (name)")
    attach(journal=newer).close()
    sqlite3.connect(newer).executescript("PRAGMA user_version = 4")
    for path, words in ((notes, "not a database"), (other, "another program"), (newer, "Upgrade kamigym")):
        content = path.read_bytes()
        with pytest.raises(kamigym.ConfigError, match=words):
            attach(journal=path)
        assert path.read_bytes() == content


@pytest.mark.parametrize("kamis", [10, 100])
def test_a_step_takes_few_round_trips_whatever_the_party(start_net, tmp_path, monkeypatch, kamis):
    monkeypatch.setattr("kamigym.envs.live_sending._FRESH_S", 0)  # as for an agent that thinks first
    net = start_net(scenario_file(tmp_path, f"[party]\nkamis = {kamis}\n[[rivals]]\naccounts = 8"))
    with Proxy(net.url) as proxy, net.live(rpc_url=proxy.url) as env:
        env.reset()
        trips = []
        for seed in range(40):
            proxy.batches.clear()
            if play_randomly(env, 1, seed)[0][4]["tx_hash"]:
                trips.append(sum(RECEIPT not in batch for batch in proxy.batches))
    assert len(trips) > 15
    assert 4 <= max(trips) <= 8


def test_what_is_booked_between_sessions_is_in_the_next_reward(net):
    with Sessions(net.live()) as env:
        env.reset()
        net.play(0, SWAP)
        env.reset()
        assert env.step(0)[1] * 10**13 == pytest.approx(env.unwrapped.statement().profit_wei) != 0


def test_a_live_wait_ends_with_its_session(net):
    with Sessions(net.live(), hours=0.5) as env:
        env.reset()
        steps = [env.step(table.WAITS_S.index(seconds)) for seconds in (600, 28_800)]
        assert [(step[4]["elapsed"], step[3]) for step in steps] == [(600, False), (1200, True)]
