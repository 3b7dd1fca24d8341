"""`kamigym play`, in this process, on a devnet whose clock moves when it sleeps. The agent has its own."""

import json
import os
import shutil
import signal
import sqlite3
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from kamigym.agents import load_agent
from kamigym.agents.batches import BatchOfOne
from kamigym.envs import keeper, live
from kamigym.errors import ConfigError
from kamigym.transactions import StartHarvests, StopHarvest, StopHarvests
from kamigym.transactions.arguments import EntityId
from kamigym.unattended import agent_process, overseer, wire
from kamigym.unattended.memory import AgentMemory
from tests.chain.proxy import Status
from tests.support import V1_ID, command
from tests.unattended.ordeal import SHORT, Ordeal

AGENTS = "tests.unattended.agents"


@pytest.fixture
def play(net, tmp_path, monkeypatch):
    """The keeper looks every half hour, and alerts are collected."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KAMIGYM_RPC_URL", net.url)
    monkeypatch.setattr(keeper, "LOOK_S", 1800)
    monkeypatch.setattr(keeper, "_LONGEST_BLIND_S", 10**6)

    def play(agent, *flags):
        Path("alerts").write_text("")
        result = command(
            "play",
            "--agent",
            agent,
            "--journal",
            "j",
            "--on-alert",
            "cat >> alerts",
            "--json",
            "--spaces=v0",
            *flags,
        )
        result.alerts = [json.loads(line) for line in Path("alerts").read_text().splitlines()]
        result.kinds = [alert["kind"] for alert in result.alerts]
        return result

    return play


def told():
    return [json.loads(line) for line in Path("agent.jsonl").read_text().splitlines()]


def on_sleep(monkeypatch, net, act):
    monkeypatch.setattr(live.time, "sleep", lambda seconds: (act(), net.sleep(seconds)))


def test_the_keeper_stops_kamis_while_the_agent_sleeps_and_a_restart_goes_on(net, play, monkeypatch):
    first = play(f"{AGENTS}:Sleeper", "--days", 0.9, "--no-wind-up", "--loss-wei", 0)
    sent = first.json["sent"]
    assert (first.code, first.json["harvesting"], sent["agent"]["transactions"]) == (0, 0, 1)
    assert (sent["keeper"]["transactions"] > 0, "UseItem" in first.err, first.kinds) == (
        True,
        False,
        ["loss"],
    )
    assert (
        sum(each["gas_wei"] for each in sent.values()) == first.json["statement"]["gas_wei"] == net.fees_wei()
    )
    status = json.loads(Path("j.status.json").read_text())
    assert (status["state"], status["statement"]) == ("stopped", first.json["statement"])

    net.play(0, StartHarvests((1, 2), net.node))
    signals = iter([signal.SIGTERM])
    on_sleep(monkeypatch, net, lambda: [signal.raise_signal(each) for each in signals])
    second = play(f"{AGENTS}:Sleeper")
    assert (second.code, second.json["harvesting"], second.json["sent"]["wind-up"]["transactions"]) == (
        0,
        0,
        1,
    )
    assert [each["decisions"] for each in told()] == list(range(1, len(told()) + 1))
    assert [len({str(each[key]) for each in told()}) for key in ("pid", "variables")] == [2, 1]
    assert (told()[-1]["variables"], told()[-1]["action"]) == ([], "Wait(seconds=28800)")
    assert not any(psutil.pid_exists(each["pid"]) for each in told())
    stored = b"".join(path.read_bytes() for path in Path().glob("j*")) + (first.err + second.err).encode()
    assert net.player["operator_key"][2:].encode() not in stored


def test_the_keeper_works_while_the_agent_hangs_and_a_second_signal_leaves_at_once(net, play, monkeypatch):
    has_request, looks = agent_process.AgentProcess.has_request, iter(range(10**6))

    def impatient(agent, timeout_s):
        if not net.nonce():
            return has_request(agent, timeout_s)
        net.pass_time(1800)
        clock.skipped_s += 1800
        if net.nonce() > 1:
            monkeypatch.setattr(agent_process, "LONGEST_THOUGHT_S", 0)
        next(looks)
        return has_request(agent, 0)

    def press_twice(seconds):
        on_sleep(monkeypatch, net, lambda: signal.raise_signal(signal.SIGINT))
        net.write(1, name="")
        net.rpc.ask("anvil_setNextBlockBaseFeePerGas", hex(10**7))
        net.pass_time(2)
        signal.raise_signal(signal.SIGINT)

    clock = SimpleNamespace(skipped_s=0)
    now = lambda: time.monotonic() + clock.skipped_s  # noqa: E731
    monkeypatch.setattr("kamigym.unattended.play.time", SimpleNamespace(monotonic=now))
    monkeypatch.setattr(overseer, "time", SimpleNamespace(monotonic=now, time=time.time, sleep=press_twice))
    monkeypatch.setattr(agent_process.AgentProcess, "has_request", impatient)
    result = play(f"{AGENTS}:hanging")
    assert (result.code, result.json["interrupted"], result.kinds) == (130, True, ["agent", "fee"])
    assert ("it hangs" in result.alerts[0]["message"], "keeper: Stop" in result.err) == (True, True)
    assert f"{result.json['harvesting']} kamis go on harvesting" in result.err


def test_a_session_agent_keeps_its_notes_and_its_sleep_and_the_owner_tops_up_if_allowed(
    net, play, monkeypatch
):
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**16))
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(10**14))
    first = play(f"{AGENTS}:Diarist", "--days", 0.05, "--no-wind-up", "--no-keeper")
    assert (first.json["harvesting"], first.kinds, net.balance_wei(net.player["owner"])) == (
        0,
        ["gas"],
        10**16,
    )
    second = play(f"{AGENTS}:Diarist", "--days", 0.03, "--allow", "top_up")
    assert [(each["diary"], each["ok"]) for each in told()] == [("", False), ("1 ", False), ("1 2 ", True)]
    assert (second.json["sent"]["refuel"]["transactions"], second.json["statement"]["transfers_wei"]) == (
        1,
        0,
    )
    assert "The alert gas is over" in second.err


def test_once_play_has_begun_no_error_of_the_agent_takes_the_keeper_away(net, play, monkeypatch):
    monkeypatch.setattr("sys.argv", ["kamigym", "--rpc-url", "http://127.0.0.1/s3cr3t"])
    clock = {"monotonic": time.monotonic, "time": time.time}
    end_in_the_pause = SimpleNamespace(**clock, sleep=lambda _: signal.raise_signal(signal.SIGTERM))
    monkeypatch.setattr(overseer, "time", end_in_the_pause)
    erring = play(f"{AGENTS}:Erring")
    assert (erring.code, erring.kinds, erring.json["harvesting"], net.nonce()) == (1, ["agent"], 0, 2), (
        erring.err
    )
    assert told()[0]["arguments"] == ["kamigym"]

    net.play(0, StartHarvests((2, 3), net.node))
    assert play("gone:agent").code == 2
    Path("j.status.json").write_text(Path("j.status.json").read_text().replace('"stopped"', '"playing"', 1))
    after_a_kill = play("gone:agent")
    assert (after_a_kill.code, after_a_kill.json["harvesting"]) == (1, 0)


def test_an_id_stays_an_id_on_its_way_from_the_agent():
    sent = [StopHarvest(EntityId(2**200)), StopHarvests((1, EntityId(2**200)))]
    assert repr(wire.decode(wire.encode(*sent))) == repr(sent)


def test_it_waits_at_the_start_only_for_a_node_that_it_has_played_on(net, proxy, play, monkeypatch):
    def refuse(request):
        raise Status(404)

    Path("j.status.json").write_text(json.dumps({"format": 1, "nodes": [proxy.url], "alerts": {}}))
    monkeypatch.setattr(
        "kamigym.unattended.play._Supervisor.start", lambda _: SimpleNamespace(has_request=str)
    )
    proxy.rule = refuse
    typo = play("idle", "--rpc-url", proxy.url + "/typo")
    assert (typo.code, "Check the URL" in typo.err, typo.kinds) == (2, True, ["stopped"])
    on_sleep(monkeypatch, net, lambda: signal.raise_signal(signal.SIGTERM))
    known = play("idle", "--rpc-url", proxy.url, "--no-wind-up")
    assert (known.code, known.kinds) == (0, ["outage"])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["scripted", "--days", "nan"], "--days must be"),
        (["scripted", "--status-file", "notes.txt"], "is not a status file"),
        (["scripted", "--status-file", "no/folder"], "Create the folder"),
        (["scripted", "--allow", "topup"], "Did you mean 'top_up'"),
        (["frozen"], 'spaces="v1"'),
    ],
)
def test_bad_input_is_told_and_nothing_is_sent(net, play, flags, words):
    Path("notes.txt").write_text("mine")
    result = play(*flags)
    assert (result.code, words in result.err, net.nonce()) == (2, True, 0), result.err


def test_a_memory_that_cannot_be_kept_or_read_loses_no_notes(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "s3cr3t" * 4)
    memory = AgentMemory(tmp_path / "memory.json", "mine")
    memory.note({"event": "workspace_write", "path": "a", "content": "kept", "session": 1})
    memory.save("older")
    older = json.loads(memory.path.read_text())["state"]
    for state, words in (({"key": "s3cr3t" * 4}, "MY_API_KEY"), ((n for n in ()), "cannot be pickled")):
        with pytest.raises(ConfigError, match=words):
            memory.save(state)
        assert ("kept" in memory.path.read_text(), json.loads(memory.path.read_text())["state"]) == (
            True,
            older,
        )
    memory.path.write_text(damaged := memory.path.read_text().replace(older, "AAAA"))
    again = AgentMemory(memory.path, "mine")
    with pytest.raises(ConfigError, match="It is kept as"):
        again.load()
    assert (again.events["a"]["content"], [path.read_text() for path in tmp_path.iterdir()]) == (
        "kept",
        [damaged],
    )


def test_a_memory_of_format_1_opens(tmp_path):
    import gymnasium as gym

    memory = AgentMemory(
        Path(shutil.copy(Path(__file__).parents[1] / "samples/memory-1.json", tmp_path)), "learner"
    )
    memory.load()
    env, policy = gym.make(V1_ID, scenario="drift"), BatchOfOne(load_agent("learner"), *memory.states)
    observation, info = env.reset(seed=0)
    assert info["action_mask"][policy(observation, info["action_mask"].astype(bool))]
    assert policy.memory is memory.states[0] and len(policy.memory) == 1


@pytest.mark.parametrize("has_keeper", [False, True])
def test_an_experiment_has_a_keeper_only_if_its_manifest_asks(net, play, has_keeper):
    net.play(0, StartHarvests((1, 2), net.node))
    live_table = "[live]\nkeeper = true\n" * has_keeper
    Path("idle.toml").write_text(
        f'backend = "live"\ndays = 1\n{live_table}[[arms]]\nname = "idle"\nagent = "idle"'
    )
    result = command("run", "idle.toml", "--out", "run", "--journal", "j", "--json")
    origins = sqlite3.connect("j").execute("SELECT DISTINCT origin FROM transactions").fetchall()
    assert (result.code, result.json["harvesting"], origins) == (
        0,
        2 * (not has_keeper),
        [("keeper",)] * has_keeper,
    )
    assert command("audit", "--run", "run", "--json").json["differences"] == []


def test_the_doctor_rehearses_an_agent_and_finds_its_break_even_price(net, play):
    forecast = command(
        "doctor", "--agent", "apprentice", "--episodes", 2, "--horizon-days", 1, "--json"
    ).json["forecast"]
    share = forecast["mean_gas_wei"] / forecast["mean_marked_earnings_wei"]
    assert forecast["break_even_musu_wei"] / forecast["musu_wei"] == pytest.approx(share, rel=0.05)
    assert (forecast["musu_wei"], forecast["ci95_wei"] > 0) == (pytest.approx(1.66e10, rel=0.02), True)
    paid = command("doctor", "--agent", "llm")
    assert (paid.code, "never calls a paid model" in paid.err) == (2, True)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="the full disk needs Linux")
def test_it_comes_through_every_kind_of_fault(tmp_path):
    with Ordeal(tmp_path, **SHORT) as ordeal:
        ordeal.run()
        assert [claim for claim, holds in ordeal.checks().items() if not holds] == [], "".join(ordeal.log)
    assert (ordeal.kills, "agent" in [alert["kind"] for alert in ordeal.alerts]) == (1, True)
