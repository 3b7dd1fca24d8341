"""A live env says what keeps it from playing, and the commands wait it out."""

import json
import signal
import sqlite3
import time
import warnings
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.chain.account import troubles
from kamigym.chain.rpc import failover
from kamigym.chain.rpc.networks import YOMINET
from kamigym.ecs import ids
from kamigym.envs import live
from kamigym.transactions import (
    Buy,
    FundOperator,
    StartHarvest,
    StartHarvests,
    StopHarvest,
    StopHarvests,
    Swap,
    TransferItems,
    Wait,
)
from kamigym.world.rules.codes import State
from tests.chain.net import FORK
from tests.chain.proxy import SEND, Proxy, Status, Yominet, block_of, error
from tests.chain.test_faults import SWAP, assert_books_equal_the_chains
from tests.support import command, held, scenario_file
from tests.unattended.fast_chain import FailingNode, OtherChain


def warned(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        action()
    return [str(each.message) for each in caught]


@pytest.fixture
def clock(monkeypatch):
    """For the stale head and the failover. A test moves it."""
    clock = SimpleNamespace(now=0)
    for module in (troubles, failover):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now, time=time.time))
    return clock


def test_each_standstill_is_told_once_each_time_that_it_begins(net, attach):
    env = attach()

    def with_fee(wei):
        net.rpc.ask("anvil_setNextBlockBaseFeePerGas", hex(wei))
        env.submit(Wait())

    told = warned(lambda: [with_fee(wei) for wei in (5_000_000, 5_000_000, 0, 5_000_000, 0)])
    assert len(told) == 2 and all("5,000,000 wei a gas, over the 2,500,000" in text for text in told)
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(10**9))
    (told,) = warned(lambda: [env.submit(Wait()) for _ in range(2)])
    assert f"Send ETH to {net.player['operator']}" in told
    assert "has 1,000,000,000 wei on this chain, and needs 3,500,000,000,001" in env.submit(SWAP)[4]["reason"]


@pytest.mark.parametrize("cap", [{"wei_per_day": 114 * 10**12}, {"musu_per_run": 1500}])
def test_a_cap_is_told_when_it_is_reached(attach, cap):
    env = attach(limits=cap)
    (told,) = warned(lambda: [env.submit(SWAP), env.submit(Wait())])
    assert f"Limits.{next(iter(cap))} leaves" in told


def test_an_old_head_is_stale_unless_it_moves(net, proxy, attach, monkeypatch, clock):
    monkeypatch.setattr(troubles, "STALE_S", 60)
    now = int(net.rpc.ask("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    monkeypatch.setattr(troubles.time, "time", lambda: now + 5 * 86_400)
    assert "5 d 0 h 0 min ago. The chain has halted" in warned(lambda: attach().close())[0]
    doctor = command("doctor", "--rpc-url", net.url, "--episodes", 1, "--horizon-days", 0.1)
    assert (doctor.code, "is stale" in doctor.out) == (1, True)

    proxy.rule = lambda request: request["method"] == "eth_getLogs" and net.pass_time(2)
    with net.live(rpc_url=proxy.url) as env:
        assert warned(env.reset) == []
        proxy.rule = None
        env.look()
        clock.now += 61
        assert ["is stale" in text for text in warned(lambda: [env.look(), env.look()])] == [True]
    net.rpc.ask("anvil_setChainId", YOMINET.chain_id)  # which keeps real time
    proxy.rule = lambda request: request["method"] == "eth_getLogs" and net.pass_time(2)
    assert "is stale" in warned(lambda: attach(rpc_url=proxy.url, dry_run=True, world=net.devnet.world))[0]


def test_a_clock_that_has_gone_back_is_named(net, attach):
    with attach() as env:
        env.submit(SWAP)
    now = int(net.rpc.ask("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    net.rpc.ask("evm_setTime", now - 4 * 86_400)
    net.rpc.ask("anvil_mine", "0x1")
    with pytest.warns(UserWarning, match="clock has gone back"):
        env = attach()
    assert ("clock has gone back" in env.submit(SWAP)[4]["reason"], env.statement().elapsed_s) == (True, 0)
    doctor = command("doctor", "--rpc-url", net.url)
    assert (doctor.code, "clock has gone back" in doctor.out) == (1, True)


def test_a_node_that_is_behind_the_journal_is_called_that(net, attach):
    behind_at = net.head()
    net.rpc.ask("anvil_mine", hex(150))
    attach().close()
    with FailingNode(net.url) as node, pytest.raises(kamigym.ChainError, match="node is behind") as raised:
        node.frozen_at = behind_at
        attach(rpc_url=node.url)
    assert "new journal" not in str(raised.value)


def test_a_command_waits_out_an_outage_and_plays_on(net, proxy):
    refusals = iter(range(15))

    def rule(request):
        if (
            request["method"] == "eth_blockNumber"
            and proxy.count(SEND) == 1
            and next(refusals, None) is not None
        ):
            raise Status(503)

    proxy.rule = rule
    flags = (
        "--agent",
        "random",
        "--backend",
        "live",
        "--rpc-url",
        proxy.url,
        "--horizon-days",
        0.002,
        "--json",
    )
    result = command("eval", *flags)
    assert (result.code, result.err.count("HTTP 503"), result.err.count("works again")) == (0, 1, 1)
    assert (result.json["mean_gas_wei"], net.nonce() > 1) == (net.fees_wei(), True)


@pytest.mark.parametrize("name", ["eval", "watch", "run"])
def test_sigterm_ends_a_live_command_with_what_it_leaves_in_the_field(net, monkeypatch, tmp_path, name):
    monkeypatch.setattr(live.time, "sleep", lambda seconds: signal.raise_signal(signal.SIGTERM))
    net.play(0, StartHarvests((1, 2), net.node))
    manifest = tmp_path / "idle.toml"
    manifest.write_text('[[arms]]\nname = "idle"\nagent = "idle"')
    own = [manifest, "--out", tmp_path / "run"] if name == "run" else ["--agent", "idle"]
    result = command(name, *own, "--backend", "live", "--rpc-url", net.url, "--json")
    assert (result.code, result.json["harvesting"], result.json["statement"]["gas_wei"]) == (130, 2, 0)
    assert "2 kamis go on harvesting" in result.err
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize("whole_batch", [False, True])
def test_a_request_that_times_out_is_made_smaller(net, proxy, attach, unread_rules, whole_batch):
    def is_heavy(request):
        span = (
            request["params"][0] if request["method"] == "eth_getLogs" else {"fromBlock": "0", "toBlock": "0"}
        )
        last = proxy.head() if span["toBlock"] == "latest" else int(span["toBlock"], 16)
        return last - int(span["fromBlock"], 16) > 4

    def serve(batch):
        is_large, timeout = (
            sum(len(str(request)) for request in batch) > 400_000,
            error("request timed out", -32002),
        )
        if is_large or (whole_batch and any(map(is_heavy, batch))):
            refused.append(json.dumps([request["params"] for request in batch]))
            return [timeout] * len(batch)
        return proxy.overridden(batch, lambda request: is_heavy(request) and timeout)

    proxy.serve, refused = serve, []
    env = attach(rpc_url=proxy.url)
    net.play(1, TransferItems([1], [500], net.owner(0)))
    net.rpc.ask("anvil_mine", "0x20")
    env.submit(Wait())
    assert (held(env, 1), len(refused)) == (2500, len(set(refused))) and refused


def test_the_mirror_is_right_if_a_read_at_the_head_is_answered_from_the_next_block(net, attach):
    """The node has committed a block that it has not indexed yet, and indexes it a few requests later."""
    moves = iter(
        [(0, StartHarvest(kami, net.node)) for kami in (1, 2, 3)]
        + [(1, TransferItems([1], [100], net.owner(0)))] * 6
    )

    class Early(Yominet):
        indexed, left = None, 0

        def serve(self, batch):
            if not self.left and self.is_busy and (move := next(moves, None)):
                self.indexed, self.left = self.head(), 3
                net.play(*move)
            if not self.left:
                return self.forward(*batch)
            self.left -= 1
            replies = self.replica_at(batch, self.indexed)
            for number, request in enumerate(batch):
                if request["method"] == "eth_call" and block_of(request) in (None, self.indexed):
                    replies[number] = self.forward(request | {"params": [request["params"][0], "latest"]})[0]
            return replies

    with Early(net.url) as node:
        node.is_busy = False
        env = attach(rpc_url=node.url)
        node.is_busy = True
        assert warned(lambda: [env.look() for _ in range(16)]) == []
        env.submit(Wait())
        assert (next(moves, None), held(env, 1), env._mirror._restarts) == (None, 2600, 0)
        assert env.statement().transfers_wei == pytest.approx(600 * 1.657e10, rel=0.01)
        fresh = attach(dry_run=True, journal=env.account.journal.path)
        assert np.array_equal(fresh._batch.result.observations, env._batch.result.observations)


def test_it_fails_over_but_never_to_a_node_that_is_behind_or_elsewhere(net, attach, clock):
    with (
        FailingNode(net.url) as first,
        FailingNode(net.url) as late,
        OtherChain(net.url) as other,
        Proxy(net.url) as twin_chain,
        FailingNode(net.url) as good,
    ):
        late.frozen_at = net.head()
        net.rpc.ask("anvil_mine", "0x20")
        forged = {"result": {"number": "0x1", "timestamp": "0x1", "hash": "0x99"}}
        twin_chain.rule = lambda request: request["method"] == "eth_getBlockByNumber" and forged
        nodes = late, first, other, twin_chain, good
        with pytest.warns(UserWarning) as caught:
            env = attach(rpc_url=[node.url for node in nodes])
        assert sum("another chain" in str(each.message) for each in caught) == 2
        assert env.account.mirror.rpc.url == first.url
        with warnings.catch_warnings(action="ignore"):
            first.go_down()
            assert env.submit(SWAP)[4]["status"] == "success"
            first.recover()
            good.frozen_at, clock.now = net.head(), 11
            env.submit(Wait())
            assert env.submit(SWAP)[4]["status"] == "success"
        sends = [late.sends, first.sends, other.calls, twin_chain.count("eth_call"), good.sends]
        assert sends == [0, 1, 0, 0, 1]
        assert_books_equal_the_chains(env, net, 2 * 10**16)


@pytest.mark.parametrize("is_named", [False, True])
def test_the_first_node_that_fits_names_the_chain(net, attach, monkeypatch, tmp_path, is_named):
    journal = tmp_path / "journal" if is_named else None
    attach(journal=journal).close()
    with (
        OtherChain(net.url) as other,
        FailingNode(net.url) as down,
        pytest.warns(UserWarning, match="Going on"),
    ):
        down.go_down(hangs_up=True)
        monkeypatch.setenv("KAMIGYM_RPC_URL", f"{down.url} {other.url}\n{net.url}")
        assert attach(rpc_url=None, journal=journal).account.mirror.rpc.url == net.url


def test_a_node_that_changes_its_chain_is_not_followed(net, attach):
    env, mark = attach(), net.rpc.ask("evm_snapshot")
    env.submit(SWAP)
    net.rpc.ask("evm_revert", mark)
    net.rpc.ask("anvil_mine", "0x5")
    with pytest.raises(kamigym.ChainError, match="on another chain now"):
        env.submit(Wait())


def test_the_live_mask_is_a_forks_for_every_verb_and_a_twin_is_silent(net, attach, monkeypatch, capsys):
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**16))
    rivals = net.start.kamis[(net.start.kamis["owner"] > 0) & (net.start.kamis["state"] == State.HARVESTING)]
    net.write(net.owner(0), index_room=int(rivals["node"].max()))
    allow = ["transfer", "burn", "contribute", "create_trade", "execute_trade", "reroll", "sacrifice"]
    env = attach(verbs="full", allow=allow, limits=dict.fromkeys(["wei_per_day", "wei_per_run"]))
    with gym.make(FORK, rpc_url=net.url, verbs="full").unwrapped as fork:
        fork.reset(seed=0)
        names = [np.array(env.action_names)[each.action_masks()].tolist() for each in (env, fork)]
    assert names[0] == names[1] and any(name.startswith("transfer") for name in names[0])
    capsys.readouterr()
    env.twin(), env.twin()
    assert capsys.readouterr().err == ""


def test_what_would_do_nothing_is_refused_and_a_skipped_kami_is_named(net, attach, monkeypatch):
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**16))
    env = attach(allow=["transfer"])
    env.submit(StartHarvest(1, net.node)), env.submit(Wait(600)), env.submit(StartHarvests((2, 3), net.node))
    nothings = (
        StopHarvests(()),
        StartHarvests((), net.node),
        FundOperator(0),
        TransferItems([1], [0], net.owner(1)),
    )
    for transaction in (*nothings, Buy(1, (), ()), StopHarvest(2, allow_failure=True)):
        info = env.submit(transaction)[4]
        assert info["status"] == "rejected", transaction
    assert (info["reason"].endswith("skip kami 2 (kami on cooldown)"), net.nonce()) == (True, 2)
    info = env.submit(StopHarvests((1, 2, 3), allow_failure=True))[4]
    assert (info["status"], info["reason"]) == (
        "success",
        "skipped kami 2 (kami on cooldown), kami 3 (kami on cooldown)",
    )


def test_v0_warns_of_a_large_party_and_wind_up_stops_it_all(start_net, tmp_path):
    net = start_net(scenario_file(tmp_path, "[party]\nkamis = 12"))
    for kamis in (range(1, 11), (11, 12)):
        net.play(0, StartHarvests(tuple(kamis), net.node))
    net.write(ids.kami(12), stat_health=(100, 0, 0, 0))
    with net.live() as env, pytest.warns(UserWarning, match="12 kamis, and the v0 spaces show only"):
        env.reset()
    flags = "wind-up", "--rpc-url", net.url, "--json"
    plan = command(*flags, "--dry-run", "--cash-out")
    assert (plan.code, plan.json["harvesting"], plan.json["left_out"], net.nonce()) == (0, 12, [], 2)
    assert ("StopHarvests(" in plan.out, plan.json["gas_wei"] > 10**13) == (True, True)
    net.give(0, 1, 20_000)
    done = command(*flags, "--cash-out")
    assert (done.code, done.json["harvesting"], done.json["in_portal_wei"] > 10**14) == (0, 0, True)
    assert [step[:8] for step in done.json["steps"][:-2]] == [step[:8] for step in plan.json["steps"][:-2]]
    (path,) = tmp_path.rglob("*.sqlite")
    assert sqlite3.connect(path).execute("SELECT DISTINCT origin FROM transactions").fetchall() == [
        ("wind-up",)
    ]


def test_wind_up_says_what_it_cannot_do(net, proxy, monkeypatch):
    net.play(0, StartHarvest(1, net.node))
    net.rpc.ask("anvil_setNextBlockBaseFeePerGas", hex(10**7))
    net.pass_time(600)
    result = command("wind-up", "--rpc-url", proxy.url, "--json")
    assert (result.code, result.json["harvesting"], proxy.count(SEND)) == (1, 1, 0)
    assert "Kami 1 cannot be stopped: the chain asks 10,000,000 wei" in result.out
    monkeypatch.delenv("KAMIGYM_OPERATOR_KEY")
    result = command("wind-up", "--rpc-url", net.url, "--account", net.player["owner"])
    assert (result.code, "needs a key" in result.err) == (2, True)


def test_a_step_reads_no_more_of_a_long_journal_than_of_a_short_one(net, attach, tmp_path):
    path, instructions = tmp_path / "journal", []
    net.give(0, 1, 10_000)
    for rows in (0, 1000):
        with attach(journal=path) as env:
            env.submit(SWAP)
            counted = []
            env.account.journal._database.set_progress_handler(lambda counted=counted: counted.append(0), 1)
            assert [env.submit(each)[4]["status"] for each in (Swap(1, 103, 701, 1), Wait())] == [
                "success",
                "waited",
            ]
            instructions.append(len(counted))
            sums = env.account.journal._totals.sums
            assert +sums == +env.account.journal._totals._sum("1")
        with sqlite3.connect(path) as database:
            columns = [row[1] for row in database.execute("PRAGMA table_info(transactions)")]
            copies = {"hash": "'copy ' || ?1", "signer": "'other'", "nonce": "?1", "block": "1"}
            copies |= dict.fromkeys(["fee_wei", "spent_wei", "spent_musu"], "0")
            values = ", ".join(copies.get(name, name) for name in columns)
            query = f"INSERT INTO transactions SELECT {values} FROM transactions LIMIT 1"
            database.executemany(query, ([number] for number in range(rows, 1000)))
    assert instructions[1] < 1.2 * instructions[0]
