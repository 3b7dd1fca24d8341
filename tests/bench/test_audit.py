import contextlib
import json
import re
import shutil
import sqlite3

import pyarrow.parquet as pq
import pytest

from kamigym import transactions as tx
from kamigym.bench import history
from kamigym.ecs import ids
from kamigym.wrappers import TextView
from tests.bench.runs import events, run
from tests.chain.proxy import PRUNED, block_of, error
from tests.support import command

TERMS = "gas_wei", "realised_earnings_wei", "marked_earnings_wei", "transfers_wei"


def audit(net, first, *flags, url=None):
    return command(
        "audit",
        "--rpc-url",
        url or net.url,
        "--account",
        net.player["operator"],
        "--from-block",
        first,
        "--json",
        *flags,
    )


@pytest.fixture
def played(net, attach, tmp_path, monkeypatch):
    """A life with bounty at its start, a revert, gifts and a swap. Its first block, and its statement."""
    net.play(0, tx.StartHarvest(3, net.node))
    net.pass_time(1800)
    env, first = attach(journal=tmp_path / "journal", validate=False, valuation="realised"), net.head() + 1
    statuses = [
        env.submit(each)[4]["status"]
        for each in (tx.StartHarvests((1, 2), net.node), tx.StopHarvest(1), tx.Wait(7200))
    ]
    net.play(1, tx.TransferItems((1, 103), (700, 3), net.owner(0)))
    net.send(net.accounts[1]["operator"], net.player["operator"], value_wei=12_345)
    statuses += [
        env.submit(each)[4]["status"]
        for each in (tx.Wait(), tx.StopHarvests((1, 2)), tx.Swap(1, 103, 2500, 1))
    ]
    assert statuses == ["success", "reverted", "waited", "waited", "success", "success"]
    env.close()
    monkeypatch.delenv("KAMIGYM_OPERATOR_KEY")
    return first, vars(env.statement())


def test_it_equals_the_journal_to_the_wei_and_names_each_change_to_it(net, played, tmp_path):
    first, statement = played
    result = audit(net, first)
    assert [result.json[term] for term in TERMS] == [statement[term] for term in TERMS]
    assert all(statement[term] for term in TERMS)
    assert (result.json["reverts"], result.json["rule_changes"], "Inference cannot" in result.out) == (
        1,
        [],
        True,
    )
    assert [
        audit(net, block, "--journal", tmp_path / "journal").json["differences"] for block in (0, first + 2)
    ] == [[]] * 2

    for change, message in {
        "UPDATE transactions SET fee_wei = fee_wei - 1 WHERE nonce = 1": "fee_wei is",
        (
            "UPDATE transactions SET status = 'success' WHERE nonce = 2"
        ): "status is success in the journal, and reverted",
        "UPDATE transactions SET action = 'Wait()' WHERE nonce = 3": "action is Wait()",
        (
            "UPDATE transactions SET hash = '0x12' WHERE nonce = 3"
        ): "0x12 is in the journal, but not on the chain",
        "DELETE FROM transactions WHERE nonce = 4": "is on the chain, but not in the journal",
        (
            "UPDATE facts SET json = json_set(json, '$.ledger.shards', 99) WHERE name = 'books'"
        ): "realised_earnings_wei is",
    }.items():
        path = shutil.copy(tmp_path / "journal", tmp_path / "changed")
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute(change)
        result = audit(net, first, "--journal", path)
        assert (result.code, message in result.out) == (1, True), result.out


def test_without_old_state_it_gives_the_realised_terms_and_pruned_history_is_refused(net, played, proxy):
    first, statement = played
    head = net.head()
    proxy.rule = lambda request: error(PRUNED.format(0, head)) if (block_of(request) or head) < head else None
    result = audit(net, first, url=proxy.url).json
    assert [result[term] for term in TERMS] == [
        statement[term] if "marked" not in term else None for term in TERMS
    ]

    for method, answer in (
        ("eth_getBlockByNumber", None),
        ("eth_getLogs", []),
        ("eth_getTransactionReceipt", None),
    ):
        proxy.rule = lambda request, method=method, answer=answer: (
            {"result": answer} if request["method"] == method else None
        )
        refused = audit(net, first, url=proxy.url)
        assert (refused.code, "pruned" in refused.err) == (2, True), refused.err


def test_a_journal_without_gifts_has_its_marked_earnings_checked(net, attach, tmp_path):
    with attach(journal=tmp_path / "journal") as env:
        for each in (
            tx.StartHarvests((1, 2), net.node),
            tx.Wait(3600),
            tx.StopHarvest(1),
            tx.Swap(1, 103, 700, 1),
        ):
            env.submit(each)
    assert audit(net, 1, "--journal", tmp_path / "journal").code == 0
    with contextlib.closing(sqlite3.connect(tmp_path / "journal")) as database, database:
        database.execute(
            "UPDATE facts SET json = json_set(json, '$.ledger.musu_value', 1) WHERE name = 'books'"
        )
    assert "marked_earnings_wei is" in audit(net, 1, "--journal", tmp_path / "journal").out


def test_a_changed_config_value_is_listed(net):
    net.write(ids.hashed("is.config", "KAMI_STANDARD_COOLDOWN"), value=60)
    net.give(1, 1, 5)
    (change,) = audit(net, 1).json["rule_changes"]
    assert (change["what"], change["value"], change["block"]) == (
        "KAMI_STANDARD_COOLDOWN",
        60,
        net.head() - 1,
    )


def test_a_live_run_is_resumed_and_audited(net, tmp_path):
    text, flags = 'backend = "live"\ndays = 0.02\n[[arms]]\nname = "a"', ["--rpc-url", net.url]
    assert run(tmp_path, text, *flags).json["arms"][0]["mean_gas_wei"] == net.fees_wei() > 0
    path = tmp_path / "run/worlds/arm-1-seed-0/telemetry.jsonl"
    path.write_text("".join(path.read_text().splitlines(True)[:-2]))
    (arm,) = run(tmp_path, text, *flags).json["arms"]
    assert events(tmp_path / "run", "session_end")[-1]["reason"] == "crash"
    assert arm["mean_inference_wei"] == arm["sessions"] * 1_666_666_666_667
    assert command("audit", "--run", tmp_path / "run", *flags).code == 0
    whole = path.read_text()
    for old, new, message in (
        (r'.*"harvest_start".*\n', "", "not in the run"),
        (r'"profit_wei": -(\d+)', r'"profit_wei": \1', "its other terms"),
        (r'("run_complete".*"block": )', r"\g<1>999", "has reached only"),
    ):
        path.write_text(re.sub(old, new, whole))
        assert message in command("audit", "--run", tmp_path / "run", *flags).out


def test_a_history_has_every_players_actions_and_goes_on_where_it_stopped(net, played, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "BLOCKS_PER_FILE", 4)
    flags = ["history", "--rpc-url", net.url, "--from-block", 0, "--json", "--out"]
    command(*flags, tmp_path / "whole")
    command(*flags, tmp_path / "parts", "--to-block", 13)
    assert command(*flags, tmp_path / "parts").json["blocks_read"] == net.head() - 13
    rows = pq.read_table(tmp_path / "parts").to_pylist()
    assert rows == pq.read_table(tmp_path / "whole").to_pylist()
    assert [(row["name"], row["tool"], row["succeeded"]) for row in rows[2:4]] == [
        ("agent", "harvest_stop", False),
        ("rival-1", "transfer_items", True),
    ]
    assert (len(rows), json.loads(rows[1]["arguments"])) == (6, {"kamis": [1, 2], "node": net.node})
    assert sum(row["fee_wei"] for row in rows if row["name"] == "agent") == net.fees_wei()


def test_the_history_tool_reads_a_live_chain(net):
    with TextView(net.live()) as env:
        env.reset()
        net.play(1, tx.TransferItems((1,), (7,), net.owner(2)))
        env.step({"name": "harvest_start", "arguments": {"kamis": [1]}})
        (line,) = env.step({"name": "history"})[4]["answer"].splitlines()
    assert '"rival-1": transfer_items' in line
