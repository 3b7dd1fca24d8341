"""Each way in which a node can fail a live env."""

import signal
import sqlite3

import numpy as np
import pytest

import kamigym
from kamigym.chain.rpc.faults import Fault, NodeError, classify
from kamigym.chain.sending import sender
from kamigym.ecs import ids
from kamigym.spaces import table
from kamigym.transactions import LevelUp, StartHarvest, Swap, TransferItems, Wait
from kamigym.transactions.calldata import to_calldata
from tests.chain import crashing
from tests.chain import proxy as faults
from tests.chain.proxy import RECEIPT, SEND, HangUp, Status, Yominet, error
from tests.support import held, varied_action

SWAP = Swap(item_in=1, item_out=103, amount=700, min_out=1)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("revert: kami on cooldown: Reverted", Fault.REVERT),
        ("Reverted", Fault.REVERT),
        ("execution reverted: rate limit", Fault.REVERT),
        (faults.NOT_READY.format(34031148), Fault.BEHIND),
        (faults.BEHIND, Fault.BEHIND),
        ("block not found", Fault.BEHIND),
        (faults.PRUNED.format(100, 200), Fault.PRUNED),
        (faults.NOT_READY.format(100).replace("latest height: 100", "latest height: 190"), Fault.PRUNED),
        ("BlockOutOfRangeError: block height is 301 but requested was 5", Fault.PRUNED),
        ("BlockOutOfRangeError: block height is 301 but requested was 302", Fault.BEHIND),
        (faults.STALE, Fault.NONCE_USED),
        (faults.STALE_NEWER, Fault.NONCE_USED),
        (faults.POOL_FULL, Fault.BUSY),
        ("mempool is full", Fault.BUSY),
        ("tx gas limit 40000000 exceeds max lane gas limit 31500000", Fault.OVER_GAS_LIMIT),
        ("account init1abc does not exist: unknown address", Fault.UNFUNDED),
        ("block range exceeded 1000000", Fault.TOO_LARGE),
    ],
)
def test_an_error_is_known_by_its_text(text, fault):
    assert classify(text) is fault


@pytest.mark.parametrize(
    ("text", "data", "reason"),
    [
        ("revert: Account: insufficient stamina: Reverted", None, "Account: insufficient stamina"),
        ("execution reverted: kami too far", None, "kami too far"),
        ("execution reverted", "0x4e487b71" + f"{0x11:064x}", "Panic(0x11)"),
        ("revert: \x1b[2Jhi: Reverted", None, r"\x1b[2Jhi"),
        ("Reverted", None, ""),
    ],
)
def test_both_nodes_revert_reasons_are_read(text, data, reason):
    assert NodeError(text, data=data).revert_reason == reason


def assert_books_equal_the_chains(env, net, seed_wei):
    statement = env.statement()
    assert statement.gas_wei == net.fees_wei() == seed_wei - net.balance_wei()
    assert statement.realised_earnings_wei + statement.transfers_wei == held(env, 103) * 10**13
    with net.live(dry_run=True, journal=env._chain.journal.path.with_name("other")) as fresh:
        assert np.array_equal(fresh.reset()[0], env._batch.result.observations[0])


@pytest.mark.parametrize(("actions", "faults"), [(60, 11), pytest.param(200, 13, marks=pytest.mark.trial)])
def test_actions_land_once_each_behind_a_failing_node(net, attach, unread_rules, actions, faults):
    with Yominet(net.url) as node:
        env, random, landed = attach(rpc_url=node.url), np.random.default_rng(0), {}
        while len(landed) < actions:
            action = varied_action(env.action_masks(), random)
            transaction, info = env.decode(action), env.step(action)[4]
            assert info["status"] in ("success", "waited"), (transaction, info)
            if info["tx_hash"]:
                landed[info["tx_hash"]] = transaction
        sent = net.sent()
        assert [tx["hash"] for tx in sent] == list(landed)
        swaps_aside = [(tx, landed[tx["hash"]]) for tx in sent if not isinstance(landed[tx["hash"]], Swap)]
        assert all(tx["input"] == f"0x{to_calldata(meant).hex()}" for tx, meant in swaps_aside)
        assert len(+node.faults) >= faults, node.faults
        assert env.statement().transfers_wei == 0
        assert_books_equal_the_chains(env, net, 2 * 10**16)


def test_a_kill_at_any_point_loses_nothing_and_repeats_nothing(net, attach, tmp_path):
    net.give(0, 1, 100_000)
    journal, swaps = tmp_path / "journal.sqlite", 0
    with Yominet(net.url, share=0.1) as node, crashing.started(net.url, node.url, journal) as crash_at:
        for point in crashing.POINTS:
            assert crash_at(point) == -signal.SIGKILL
            swaps += point != "signed"  # what was never journalled was never sent
            with attach(rpc_url=node.url, journal=journal) as env:
                found = net.nonce(), held(env, 1), held(env, 103)
                assert found == (swaps, 100_000 - 700 * swaps, swaps), point
                assert env.statement().transfers_wei == 0
                assert_books_equal_the_chains(env, net, 2 * 10**16)


def statuses(env):
    with sqlite3.connect(env._chain.journal.path) as database:
        return [status for (status,) in database.execute("SELECT status FROM transactions ORDER BY rowid")]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(sender, "CONFIRM_S", 0.3)


def only(method, reply):
    return lambda request: request["method"] == method and (reply(request) if callable(reply) else reply)


def test_nothing_more_is_signed_while_a_transaction_is_unconfirmed(net, proxy, attach, impatient):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only(RECEIPT, {"result": None})
    _, reward, _, _, info = env.submit(SWAP)
    assert (info["status"], info["tx_hash"]) == ("unconfirmed", net.sent()[0]["hash"])
    assert env.action_masks().sum() == len(table.WAITS_S)
    assert "is unconfirmed" in env.submit(SWAP)[4]["reason"]
    proxy.rule = None
    _, later_reward, _, _, info = env.submit(SWAP)
    assert (info["status"], net.nonce(), statuses(env)) == ("rejected", 1, ["success"])
    assert (reward + later_reward) * 10**13 == pytest.approx(env.statement().profit_wei)
    assert_books_equal_the_chains(env, net, 2 * 10**16)
    assert env.submit(SWAP)[4]["status"] == "success"


def test_a_transaction_that_the_node_drops_is_offered_again_at_the_next_wait(net, proxy, attach, impatient):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only(SEND, {"result": "0x" + "00" * 32})
    info = env.submit(SWAP)[4]
    assert (info["status"], net.nonce()) == ("unconfirmed", 0)
    proxy.rule = None
    env.submit(Wait())
    assert [tx["hash"] for tx in net.sent()] == [info["tx_hash"]]


def test_an_open_transaction_that_would_now_revert_is_not_sent(net, proxy, attach, impatient):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only(SEND, {"result": "0x" + "00" * 32})
    env.submit(SWAP)
    net.give(0, 1, 5)
    proxy.rule = None
    env.submit(Wait())
    assert (net.nonce(), statuses(env)) == (0, ["shelved"])
    assert env.submit(StartHarvest(1, net.node))[4]["status"] == "success"
    assert statuses(env) == ["dropped", "success"]


def test_a_nonce_that_another_program_takes_is_reported_as_a_shared_key(net, proxy, attach):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only(
        SEND, lambda request: net.nonce() == 0 and net.play(0, StartHarvest(1, net.node)) and None
    )
    with pytest.warns(UserWarning, match="is shared with another program"):
        info = env.submit(SWAP)[4]
    assert (info["status"], held(env, 103), statuses(env)) == ("rejected", 0, ["dropped"])
    assert env.statement().profit_wei == -net.fees_wei()  # gas spent elsewhere is still a loss
    assert env.submit(SWAP)[4]["status"] == "success"


def test_a_receipt_that_never_comes_does_not_block_for_ever(net, proxy, attach, impatient):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only(RECEIPT, {"result": None})
    env.submit(StartHarvest(1, net.node))
    net.pass_time(3600)
    with pytest.warns(UserWarning, match="No node has a receipt"):
        env.submit(Wait())
    assert (statuses(env), env.statement().profit_wei) == (["untraced"], -net.fees_wei())
    proxy.rule = None
    assert env.submit(SWAP)[4]["status"] == "success"


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (
            "account init1abc does not exist: unknown address",
            "and needs 3,500,000,000,001; send it some ETH",
        ),
        ("tx gas limit 40000000 exceeds max lane gas limit 31500000", "split the batch"),
    ],
)
def test_a_final_refusal_names_its_remedy_and_frees_the_nonce(net, proxy, attach, text, remedy):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only(SEND, error(text))
    info = env.submit(SWAP)[4]
    assert (info["status"], proxy.count(SEND)) == ("rejected", 1)
    assert remedy in info["reason"]
    proxy.rule = None
    assert env.submit(SWAP)[4]["status"] == "success"
    assert (statuses(env), net.nonce()) == (["success"], 1)


def test_running_out_of_gas_raises_the_ceiling(net, proxy, attach):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only("eth_estimateGas", error("the method is not served"))
    env._setup.tariff.verbs[SWAP.spec.verb]["limit"] = 100_000
    endings = [env.submit(SWAP)[4] for _ in range(6)]
    assert (endings[0]["status"], "out of gas" in endings[0]["reason"]) == ("reverted", True)
    assert "success" in [info["status"] for info in endings]
    assert [int(tx["gas"], 16) for tx in net.sent()[:2]] == [100_000, 150_000]


def test_a_verb_with_no_published_gas_is_estimated(net, proxy, attach):
    net.write(ids.kami(1), experience=10**9)
    env = attach(rpc_url=proxy.url)
    proxy.rule = only("eth_estimateGas", {"result": hex(3_000_000)})
    assert env.submit(LevelUp(1))[4]["status"] == "success"
    assert int(net.sent()[0]["gas"], 16) == 3_300_000


def test_a_node_that_fails_after_the_send_does_not_hide_the_transaction(net, proxy, attach):
    env = attach(rpc_url=proxy.url)

    def rule(request):
        if request["method"] == "eth_blockNumber" and net.nonce():
            raise Status(503)

    proxy.rule = rule
    with pytest.warns(UserWarning, match="from before the transaction"):
        info = env.submit(SWAP)[4]
    assert (info["status"], info["action_mask"].sum()) == ("success", len(table.WAITS_S))
    with pytest.raises(kamigym.ChainError, match="HTTP 503"):
        env.submit(SWAP)
    proxy.rule = None
    env.submit(Wait())
    assert net.nonce() == 1
    assert_books_equal_the_chains(env, net, 2 * 10**16)


def test_logs_that_stay_empty_make_the_mirror_read_again(net, proxy, attach):
    env = attach(rpc_url=proxy.url)
    proxy.rule = only("eth_getLogs", {"result": []})
    net.play(1, TransferItems([1], [500], net.owner(0)))
    with pytest.warns(UserWarning, match=r"history since block .* is not whole"):
        env.submit(Wait())
    assert (held(env, 1), env.statement().profit_wei) == (2500, 0)


def test_a_long_gap_is_read_again_and_its_gifts_are_found(net, attach, monkeypatch):
    monkeypatch.setattr("kamigym.chain.mirror.mirror.LONGEST_GAP_BLOCKS", 3)
    monkeypatch.setattr("kamigym.chain.mirror.mirror._RECENT_S", 0)
    env = attach()
    net.play(1, TransferItems([1], [500], net.owner(0)))
    net.play(0, SWAP)
    net.rpc.ask("anvil_mine", "0x5")
    trips = env._mirror.rpc.round_trips
    env.submit(Wait())
    assert env._mirror.rpc.round_trips - trips > 10
    assert (held(env, 1), held(env, 103)) == (1800, 1)
    assert env.statement().transfers_wei == pytest.approx(500 * 1.66e10, rel=0.01)


def test_a_read_that_outlasts_the_nodes_state_moves_with_the_head(net, proxy, attach, unread_rules):
    kamis = iter(range(1, 6))

    def serve(batch):
        if len(proxy.batches) % 6 == 0 and (kami := next(kamis, None)):
            net.play(0, StartHarvest(kami, net.node))
            net.rpc.ask("anvil_mine", "0x2")
        head = proxy.head()
        is_old = lambda request: (faults.block_of(request) or head) < head - 2  # noqa: E731
        return proxy.overridden(batch, lambda request: is_old(request) and error("some unpublished words"))

    proxy.serve = serve
    env = attach(rpc_url=proxy.url, dry_run=True)
    assert next(kamis, None) is None
    assert np.array_equal(env.submit(Wait())[0], attach(dry_run=True)._batch.result.observations[0])


def test_a_node_that_takes_only_small_requests_is_asked_for_less(net, proxy, attach, unread_rules):
    def serve(batch):
        if len(batch) > 300 or sum(len(str(request)) for request in batch) > 400_000:
            raise Status(413)
        return proxy.forward(*batch)

    proxy.serve = serve
    small = attach(rpc_url=proxy.url, dry_run=True)
    assert np.array_equal(small._batch.result.observations, attach(dry_run=True)._batch.result.observations)


def test_a_wrong_url_fails_at_once(net, proxy):
    def refuse(request):
        raise HangUp if "hang" in min(proxy.paths) else Status(401)

    proxy.rule = refuse
    for path in ("wrong", "hang"):
        proxy.batches.clear()
        with pytest.raises(kamigym.ChainError, match="Check the URL"):
            net.live(rpc_url=f"{proxy.url}/{path}").reset()
        assert len(proxy.batches) <= 2


@pytest.mark.parametrize("words", [faults.STALE, "words that nobody has published"])
def test_a_transaction_that_waits_out_a_pause_is_not_repeated(net, proxy, attach, impatient, words):
    env = attach(rpc_url=proxy.url)
    net.rpc.ask("evm_setAutomine", False)
    proxy.rule = only(SEND, lambda request: proxy.forward(request) and error(words))
    statuses_seen = [env.submit(SWAP)[4]["status"] for _ in range(4)]
    net.pass_time(2)
    proxy.rule = None
    env.submit(Wait())
    assert (statuses_seen[0], net.nonce(), held(env, 103)) == ("unconfirmed", 1, 1)
    assert_books_equal_the_chains(env, net, 2 * 10**16)


def test_a_shelved_transaction_that_lands_after_all_is_not_repeated(net, proxy, attach, impatient):
    env, offers = attach(rpc_url=proxy.url), []
    proxy.rule = only(SEND, lambda request: offers.append(request) or error("no, for no known reason"))
    assert (env.submit(SWAP)[4]["status"], statuses(env)) == ("unconfirmed", ["shelved"])
    proxy.rule = None
    net.rpc.ask(f"{SEND}Sync", *offers[0]["params"])
    assert (env.submit(SWAP)[4]["status"], statuses(env), held(env, 103)) == ("rejected", ["success"], 1)


def test_a_pending_count_that_is_too_high_leaves_no_gap(net, proxy, attach):
    proxy.rule = only(
        "eth_getTransactionCount", lambda request: "pending" in request["params"] and {"result": "0x5"}
    )
    assert attach(rpc_url=proxy.url).submit(SWAP)[4]["status"] == "success"


def test_a_stale_count_with_a_new_journal_costs_one_rejection(net, proxy, attach):
    net.play(0, StartHarvest(1, net.node))
    net.rpc.ask("anvil_mine", "0x20")
    proxy.rule = only("eth_getTransactionCount", lambda request: not proxy.count(SEND) and {"result": "0x0"})
    env = attach(rpc_url=proxy.url)
    with pytest.warns(UserWarning, match="an older transaction took its nonce"):
        assert [env.submit(SWAP)[4]["status"] for _ in range(2)] == ["rejected", "success"]


@pytest.mark.parametrize(
    ("method", "spoil"),
    [
        (RECEIPT, lambda receipt: receipt.pop("status")),
        (RECEIPT, lambda receipt: receipt.update(logs=None)),
        ("eth_getBlockByNumber", lambda header: header.pop("timestamp")),
        ("eth_getLogs", lambda logs: logs.append(None)),
        ("eth_getLogs", lambda logs: logs[-1].update(topics=None, blockNumber="soon")),
    ],
)
def test_a_malformed_answer_is_asked_for_again(net, proxy, attach, method, spoil):
    env, spoilt = attach(rpc_url=proxy.url), []

    def spoil_once(request):
        (reply,) = proxy.forward(request)
        if net.nonce() and reply["result"] and not spoilt:
            spoilt.append(spoil(reply["result"]))
        return reply

    proxy.rule = only(method, spoil_once)
    assert (env.submit(SWAP)[4]["status"], len(spoilt), held(env, 103)) == ("success", 1, 1)


def is_filtered(request):
    return request["method"] == "eth_getLogs" and "topics" in request["params"][0]


def test_a_gift_that_the_node_cannot_show_is_still_no_earnings(net, proxy, attach, impatient):
    with attach(rpc_url=proxy.url) as env:
        proxy.rule = only(SEND, {"result": "0x" + "00" * 32})
        env.submit(SWAP)
    net.play(1, TransferItems([1], [1900], net.owner(0)))
    proxy.rule = lambda request: is_filtered(request) and {"result": []}
    with pytest.warns(UserWarning, match="Any gain is a transfer"):
        statement = attach(rpc_url=proxy.url).statement()
    assert (net.nonce(), statement.marked_earnings_wei < 0) == (1, True)
    assert statement.transfers_wei == pytest.approx(1900 * 1.657e10, rel=0.01)


def test_history_that_is_missing_at_first_is_asked_for_again(net, proxy, attach):
    attach().close()
    net.play(0, SWAP)
    failures = {"eth_getLogs": iter([{"result": []}]), RECEIPT: iter([{"result": None}])}
    proxy.rule = lambda r: (is_filtered(r) or r["method"] == RECEIPT) and next(failures[r["method"]], None)
    statement = attach(rpc_url=proxy.url).statement()
    assert (statement.transfers_wei, statement.realised_earnings_wei) == (0, 10**13 - net.fees_wei())
