"""The devnet's portal: against the simulator on a fork, and with real wallets on Live."""

import contextlib

import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.bench.audit.verdict import audit
from kamigym.chain.rpc.target import Target
from kamigym.spaces.layouts import FULL
from kamigym.transactions.calldata import to_calldata
from kamigym.world.state.core_rows import from_words
from tests.envs.test_fork import assert_same_step, fork, without_counters
from tests.support import command, make, scenario_file, world_of

MUSU, ONYX, SHARD, SHARD_WEI = 1, 100, 103, 10**13
HALF_THE_DELAY = tx.Wait(21_600)
SCENARIO = """
[money]
owner_eth = 0.01
[party]
kamis = 2
items = { "Ether Shard" = 900, "Onyx Shard" = 50 }
"""
PORTAL_ACTIONS = [
    action
    for name in ("deposit", "withdraw", "withdraw_to_operator", "claim_withdrawal", "cancel_withdrawal")
    for action in FULL.ranges[name]
]


def receipts(world):
    """The open ones' ids, oldest first."""
    rows = np.sort(world.receipts[world.in_use("receipts")], order="started_at")
    return [from_words(row["id"]) for row in rows]


def dealings(sim):
    """Each transaction with the status that it has when it is validated."""
    for transaction in (
        tx.Withdraw(SHARD, 400),
        tx.WithdrawToOperator(SHARD, 10),
        tx.Withdraw(ONYX, 20),
        tx.Deposit(SHARD, 300),
        tx.WithdrawToOperator(SHARD, 7),
    ):
        yield transaction, "success"
    to_owner, to_operator, onyx, last = receipts(world_of(sim))
    yield tx.CancelWithdrawal(last), "success"
    for transaction in (
        *(tx.Withdraw(MUSU, 10), tx.Deposit(MUSU, 10), tx.WithdrawToOperator(ONYX, 10)),
        *(tx.Withdraw(SHARD, 1), tx.Deposit(SHARD, 1), tx.Withdraw(SHARD, 5000), tx.Deposit(SHARD, 10**40)),
        *(tx.ClaimWithdrawal(to_operator), tx.ClaimWithdrawal(last), tx.CancelWithdrawal(7)),
    ):
        yield transaction, "rejected"
    yield from [(HALF_THE_DELAY, "waited")] * 2
    for transaction in (*map(tx.ClaimWithdrawal, (to_owner, to_operator, onyx)), tx.Withdraw(ONYX, 30)):
        yield transaction, "success"
    yield tx.CancelWithdrawal(*receipts(world_of(sim))), "success"


@pytest.mark.parametrize(("verbs", "validate"), [("core", False), ("full", True)])
def test_a_fork_gives_the_simulators_steps(tmp_path, verbs, validate):
    keywords = {"scenario": scenario_file(tmp_path, SCENARIO), "verbs": verbs, "validate": validate}
    sim = make(obs_mode="flat", **keywords)
    with fork(**keywords) as forked:
        forked.reset(seed=0)
        for transaction, status in dealings(sim):
            ours, theirs = sim.submit(transaction), forked.submit(transaction)
            assert ours[4]["status"] in (status, status if validate else status.replace("reject", "revert"))
            masks = [step[4].pop("action_mask") for step in (ours, theirs)]
            compared = PORTAL_ACTIONS if verbs == "full" else slice(None)  # the devnet lacks other systems
            assert np.array_equal(masks[0][compared], masks[1][compared]), transaction
            assert_same_step(theirs, ours)
            assert receipts(world_of(forked)) == receipts(world_of(sim))
            assert forked.statement() == sim.statement()
            wallets = [world_of(env).ledgers[["owner_wei", "operator_wei"]].tolist() for env in (sim, forked)]
            assert wallets[0] == wallets[1]
        world_of(sim).accounts[0]["operator"] = world_of(forked).accounts[0]["operator"]
        assert without_counters(forked) == without_counters(sim)


def test_agents_who_share_a_fork_settle_only_their_own_receipts(tmp_path):
    keywords = {"scenario": scenario_file(tmp_path, SCENARIO), "num_agents": 2, "obs_mode": "flat"}
    sim = kamigym.parallel_env(**keywords)

    def play(row, transaction):
        ours, theirs = (env.players()[row].submit(transaction) for env in (sim, forked))
        np.testing.assert_equal(theirs | {"tx_hash": ""}, ours)
        np.testing.assert_equal(*([player.sight() for player in env.players()] for env in (sim, forked)))
        assert [*map(forked.statement, forked.agents)] == [*map(sim.statement, sim.agents)]
        return ours["reason"] or ours["status"]

    with contextlib.closing(kamigym.parallel_env("fork", **keywords)) as forked:
        sim.reset(seed=0), forked.reset(seed=0)
        assert play(0, tx.WithdrawToOperator(SHARD, 50)) == play(1, tx.Withdraw(SHARD, 30)) == "success"
        first, second = receipts(world_of(sim))
        assert play(1, tx.CancelWithdrawal(first)) == "not receipt owner"
        assert play(1, tx.Deposit(SHARD, 20)) == "success"
        assert play(0, HALF_THE_DELAY) == play(1, HALF_THE_DELAY) == "waited"
        assert play(0, tx.ClaimWithdrawal(first)) == play(1, tx.ClaimWithdrawal(second)) == "success"


def succeed(env, transaction):
    info = env.submit(transaction)[4]
    assert info["status"] == "success", info["reason"]


def test_a_claim_fuels_the_live_operator_and_is_no_top_up_across_restarts(net, attach):
    net.give(0, SHARD, 400)
    env, first, opening_wei = attach(), net.head() + 1, net.balance_wei()
    assert "set KAMIGYM_OWNER_KEY" in env.submit(tx.Withdraw(SHARD, 400))[4]["reason"]
    succeed(env, tx.WithdrawToOperator(SHARD, 400))
    claim = tx.ClaimWithdrawal(*receipts(world_of(env)))
    assert env.submit(claim)[4]["reason"] == "withdrawal not ready"
    env.close()
    net.pass_time(43_200)
    env = attach()
    succeed(env, claim)
    assert net.balance_wei() == opening_wei + 397 * SHARD_WEI - net.fees_wei()
    statement = env.statement()
    assert (statement.realised_earnings_wei, statement.transfers_wei) == (-3 * SHARD_WEI, 0)
    assert statement.spendable_wei == net.balance_wei() + net.balance_wei(net.player["owner"])
    env.close()
    assert attach().statement() == statement
    audited = audit(Target(rpc_url=net.url, account=net.player["owner"]), first, None, None)
    assert (audited["realised_earnings_wei"], audited["transfers_wei"]) == (-3 * SHARD_WEI, 0)


def test_a_live_deposit_takes_the_owners_ether_under_the_caps(net, attach, monkeypatch):
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**16))
    env = attach(limits=kamigym.Limits(wei_per_day=150 * SHARD_WEI))
    succeed(env, tx.Deposit(SHARD, 100))
    statement = env.statement()
    assert net.balance_wei(net.player["owner"]) == 10**16 - 100 * SHARD_WEI - statement.gas_wei
    assert (statement.realised_earnings_wei, statement.transfers_wei) == (-SHARD_WEI, 0)
    assert "Limits.wei_per_day leaves" in env.submit(tx.Deposit(SHARD, 100))[4]["reason"]
    assert env.submit(tx.Deposit(ONYX, 100))[4]["reason"] == "Devnet: only ETH can be deposited"


def test_only_the_owner_or_the_payee_settles_a_receipt_that_is_not_paused(net, attach):
    def send(role, transaction):
        to = net.address_of(transaction.spec.system)
        return net.send(net.player[role], to, to_calldata(transaction))["status"] == "0x1"

    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**16))
    net.give(0, SHARD, 30)
    assert not send("operator", tx.Withdraw(SHARD, 10))
    assert not send("owner", tx.Deposit(SHARD, 10))  # it carries no ETH
    assert send("owner", tx.Withdraw(SHARD, 10))
    assert send("owner", tx.WithdrawToOperator(SHARD, 20))
    net.pass_time(43_200)
    to_owner, to_operator = receipts(world_of(attach()))
    assert not send("operator", tx.ClaimWithdrawal(to_owner))
    net.write(to_owner, is_disabled=1)
    assert not send("owner", tx.CancelWithdrawal(to_owner))
    before_wei = net.balance_wei()
    assert send("owner", tx.ClaimWithdrawal(to_operator))
    assert not send("owner", tx.ClaimWithdrawal(to_operator))
    assert net.balance_wei() == before_wei + 19 * SHARD_WEI


def test_a_snapshot_with_an_open_receipt_plays_on_in_the_simulator_and_in_a_devnet(net, tmp_path):
    net.give(0, SHARD, 30)
    net.play(0, tx.WithdrawToOperator(SHARD, 10))
    net.pass_time(43_200)
    command("snapshot", "--rpc-url", net.url, "--out", tmp_path / "world.json")
    keywords = {"scenario": tmp_path / "world.json", "rivals": "idle"}
    sim = make(obs_mode="flat", **keywords)
    with fork(**keywords) as forked:
        forked.reset(seed=0)
        withdrawal = tx.WithdrawToOperator(SHARD, 20)
        assert_same_step(forked.submit(withdrawal), sim.submit(withdrawal))
        old, new = receipts(world_of(sim))
        assert receipts(world_of(forked)) == [old, new] != [old, old]
        for transaction in (tx.ClaimWithdrawal(old), tx.CancelWithdrawal(new)):
            assert_same_step(forked.submit(transaction), sim.submit(transaction))
        assert (receipts(world_of(forked)), forked.statement()) == ([], sim.statement())
