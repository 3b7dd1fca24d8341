"""The commands that meet a chain."""

import json
import signal
import subprocess
import sys

import psutil
import pytest

from kamigym.chain.rpc.client import Rpc
from kamigym.envs import live
from tests.chain.proxy import SEND
from tests.support import command, scenario_file

SMALL = "[[rivals]]\nkamis = 2"


@pytest.mark.slow
def test_a_devnet_says_where_it_is_mines_on_its_own_and_ends_cleanly(tmp_path, monkeypatch):
    arguments = [
        sys.executable,
        "-m",
        "kamigym",
        "devnet",
        "--scenario",
        scenario_file(tmp_path, SMALL),
        "--json",
    ]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        try:
            ready = json.loads(next(line for line in process.stdout if line.startswith(b"{")))
            children, rpc = psutil.Process(process.pid).children(recursive=True), Rpc(ready["rpc_url"])
            first = rpc.ask("eth_getBlockByNumber", "latest", False)
            assert [set(account) for account in ready["accounts"]] == [
                {"owner", "operator", "owner_key", "operator_key"}
            ] * 2
            assert "in use" in command("devnet", "--port", ready["rpc_url"].rpartition(":")[2]).err
            monkeypatch.setenv("KAMIGYM_RPC_URL", ready["rpc_url"])
            monkeypatch.setenv("KAMIGYM_OPERATOR_KEY", ready["accounts"][1]["operator_key"])
            assert "2 kamis" in command("doctor", "--episodes", 1, "--horizon-days", 30).out
            while (last := rpc.ask("eth_getBlockByNumber", "latest", False))["hash"] == first["hash"]:
                assert process.poll() is None
            assert 0 < int(last["timestamp"], 16) - int(first["timestamp"], 16) < 600
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, psutil.wait_procs(children, timeout=5)[1]) == (0, [])


def test_the_doctor_only_reads_and_forecasts_a_profit(net, proxy, tmp_path):
    result = command("doctor", "--rpc-url", proxy.url, "--episodes", 2, "--json")
    assert (result.code, [check["name"] for check in result.json["checks"]]) == (
        0,
        ["node", "rules", "keys", "gas", "party"],
    )
    assert result.json["forecast"]["mean_profit_wei"] > 10**14
    assert (proxy.count(SEND), list(tmp_path.iterdir())) == (0, [])


def test_the_doctor_fails_with_a_remedy(net, monkeypatch):
    unset = command("doctor", "--json")
    assert (unset.code, unset.json["passed"], "KAMIGYM_RPC_URL" in unset.err) == (2, False, True)
    assert "KAMIGYM_RPC_URL" in unset.json["checks"][0]["text"]
    monkeypatch.setenv("KAMIGYM_RPC_URL", net.url)
    net.rpc.ask("anvil_setBalance", net.player["operator"], "0x0")
    results = {"Send ETH to": command("doctor", "--episodes", 1)}
    results["does not fit"] = command("doctor", "--account", net.accounts[1]["owner"])
    net.devnet.close()
    results["Check the URL"] = command("doctor")
    for remedy, result in results.items():
        assert (result.code, "FAILED" in result.out, remedy in result.out) == (1, True, True), remedy


@pytest.mark.trial
def test_a_policy_trained_on_a_fork_runs_unchanged_in_all_three_worlds(net, tmp_path):
    folder, short = tmp_path / "run", ["--horizon-days", 0.1, "--episodes", 1, "--json"]
    origin = ["--rpc-url", f"{net.url}/?key=s3cr3tApiKey", "--rivals", "idle"]
    trained = command("train", "--backend", "fork", *origin, "--steps", 1, "--out", folder, *short)
    assert (trained.code, trained.json["steps"], net.nonce()) == (0, 256, 0)
    assert "s3cr3t" not in (folder / "checkpoint.json").read_text() + trained.out + trained.err
    sim, fork = (
        command("eval", "--agent", folder, "--backend", backend, *short).json for backend in ("sim", "fork")
    )
    assert sim == fork
    live = command("eval", "--agent", folder, "--backend", "live", "--rpc-url", net.url, *short).json
    assert live["mean_gas_wei"] == net.fees_wei()


def test_a_live_episode_lasts_for_the_horizon_and_reports_only_itself(net):
    arguments = (
        "eval",
        "--agent",
        "scripted",
        "--backend",
        "live",
        "--rpc-url",
        net.url,
        "--horizon-days",
        0.3,
        "--json",
    )
    result = command(*arguments)
    first = result.json
    assert (net.sent()[0]["hash"] in result.err, "kamis go on harvesting" in result.err) == (True, True)
    assert (first["episodes"], first["mean_gas_wei"]) == (1, net.fees_wei())
    second = command(*arguments).json
    assert first["mean_gas_wei"] + second["mean_gas_wei"] == net.fees_wei() > first["mean_gas_wei"] > 0
    now = int(net.rpc.ask("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    assert now - net.start.now == pytest.approx(0.6 * 86_400, abs=200)


def test_ctrl_c_in_a_live_wait_still_reports_what_was_spent(net, monkeypatch):
    monkeypatch.setattr(live.time, "sleep", lambda seconds: signal.raise_signal(signal.SIGINT))
    result = command("eval", "--agent", "scripted", "--backend", "live", "--rpc-url", net.url, "--json")
    assert (result.code, result.json["interrupted"], "go on harvesting" in result.err) == (130, True, True)
    assert result.json["statement"]["gas_wei"] == net.fees_wei() > 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            ["eval", "--agent", "idle", "--rpc-url", "http://127.0.0.1:1"],
            "--rpc-url needs --backend fork or live",
        ),
        (["eval", "--agent", "idle", "--backend", "fork", "--dry-run"], "--dry-run needs --backend live"),
        (["eval", "--agent", "idle", "--backend", "live"], "KAMIGYM_OPERATOR_KEY"),
        (["train", "--backend", "live"], "Valid choices: sim, fork"),
        (["snapshot", "--out", "world.json"], "KAMIGYM_RPC_URL"),
        (["snapshot", "--out", "no/such/folder/world.json"], "Create the folder"),
        (["snapshot", "--out", "notes.txt"], "is not a snapshot"),
    ],
)
def test_bad_input_exits_with_2_and_its_remedy(arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text('{"crypto": "my only key"}')
    result = command(*arguments)
    assert (result.code, words in result.err) == (2, True), result.err
