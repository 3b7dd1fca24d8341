import csv
import ctypes
import html.parser
import json
import shutil
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import pytest

from kamigym.bench.manifest import DESIGNS
from tests.bench.runs import events, files, run
from tests.support import command, scenario_file

TWO = """
days = 0.5
seeds = [1, 2]
[[arms]]
name = "<script>"
[[arms]]
name = "=1+1"
agent = "random"
"""


class Namer:
    def run_session(self, session):
        session.call("name_kami", kami=1, name="=<script>")
        session.record_usage(usd=0.5)
        assert not session.call("record_usage", usd=-1).ok
        with pytest.raises(ValueError, match="usd"):
            session.record_usage(usd=-0.5)


class Watcher:
    def run_session(self, session):
        session.workspace.write("seen.txt", session.call("history", player="agent_0").text)


class Holder:
    def __init__(self, held=None):
        self.held, self.sessions = held or threading.Lock(), 0

    def run_session(self, session):
        self.sessions += 1
        session.workspace.write("count", str(self.sessions))


COPIED, LOCKED, POINTING = Holder([1]), Holder(), Holder(ctypes.pointer(ctypes.c_int()))


@pytest.mark.parametrize("agent", ["Holder", "COPIED", "LOCKED", "POINTING"])
def test_each_session_has_a_new_agent_or_the_user_is_told_once(tmp_path, agent):
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        result = run(tmp_path, f'days = 0.1\n[[arms]]\nname = "a"\nagent = "tests.bench.test_run:{agent}"')
    is_shared = agent in ("LOCKED", "POINTING")
    assert (result.code, result.err.count("cannot be copied")) == (0, is_shared)
    assert events(tmp_path / "run", "workspace_write")[-1]["content"] == ("3" if is_shared else "1")


@pytest.mark.parametrize("design", [name for name in DESIGNS if name != "kamibench"])
@pytest.mark.slow
def test_each_design_runs_offline_and_says_so(tmp_path, design):
    arms = ["--arm", "E planning"] * (design == "knowledge-delivery")  # offline, its five are alike
    result = command("run", design, "--out", tmp_path, "--quick", "--json", "--jobs", 1, *arms)
    assert (result.code, result.json["offline"]) == (0, True)
    assert all(arm["endings"] == {"t_max": 2} for arm in result.json["arms"])
    assert result.json["arms"][0]["mean_marked_earnings_wei" if "sustainability" in design else "quests"] > 5
    assert "Offline: no model" in (tmp_path / "report.html").read_text()
    assert (
        command("report", tmp_path, "--out", tmp_path / "again.html", "--json").json["arms"]
        == result.json["arms"]
    )


@pytest.mark.slow
def test_a_killed_run_that_is_resumed_equals_a_whole_one(tmp_path):
    text = "shared_world = true" + TWO.replace("0.5", "2")
    assert run(tmp_path, text, out="whole").code == 0
    arguments = [
        sys.executable,
        "-m",
        "kamigym",
        "run",
        tmp_path / "manifest.toml",
        "--out",
        tmp_path / "run",
        "--jobs",
        "2",
    ]
    with subprocess.Popen(arguments) as process:
        while not any(path.stat().st_size > 30_000 for path in tmp_path.glob("run/worlds/*/telemetry.jsonl")):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert "unfinished" in str(command("report", tmp_path / "run", "--json").json["arms"])
    assert run(tmp_path, text).code == 0
    assert files(tmp_path / "run") == files(tmp_path / "whole")


@pytest.mark.slow
def test_a_fork_gives_the_simulators_balances_and_resumes_from_half_a_line(tmp_path):
    text = "shared_world = true" + TWO.replace("0.5", "0.06").replace("[1, 2]", "[1]")
    simulated, forked = run(tmp_path, text, out="sim"), run(tmp_path, text, "--backend", "fork")
    assert forked.json["arms"] == simulated.json["arms"]
    whole, path = files(tmp_path / "run"), tmp_path / "run/worlds/seed-1/telemetry.jsonl"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert run(tmp_path, text, "--backend", "fork").code == 0
    assert files(tmp_path / "run") == whole


def test_arms_in_a_shared_world_see_each_other(tmp_path):
    run(tmp_path, "shared_world = true" + TWO.replace('"random"', '"tests.bench.test_run:Watcher"'))
    assert '"agent_0": harvest_start' in (tmp_path / "run/worlds/seed-1/arm-2/workspace/seen.txt").read_text()


def test_names_stay_text_and_reported_usage_only_adds(tmp_path):
    scenario_file(tmp_path, '[party]\nkamis = 1\nrooms = [11]\nitems = { "Holy Dust" = 1 }')
    top = 'name = "</title><script>"\nverbs = "full"\nscenario = "scenario.toml"'
    arms = run(tmp_path, top + TWO.replace('"random"', '"tests.bench.test_run:Namer"')).json["arms"]
    assert [arm["metering"] for arm in arms] == ["unmetered", "self-reported"]
    assert arms[1]["inference_usd"] == 0.5 * arms[1]["sessions"]

    tags, texts, parser = set(), [], html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda name, _: tags.add(name), texts.append
    parser.feed((tmp_path / "run/report.html").read_text())
    assert "svg" in tags and not tags & {"script", "link", "img"}
    assert {"<script>", "=1+1", "=<script>"} <= set(texts)
    for name, cells in (("report.csv", {"'=1+1", "'=<script>"}), ("report-curves.csv", {"'=1+1"})):
        with (tmp_path / "run" / name).open(newline="") as file:
            assert {cell for row in csv.reader(file) for cell in row if "=" in cell} == cells


def test_a_run_is_pinned_and_resumes_only_under_the_same_meaning(tmp_path):
    scenario, text = scenario_file(tmp_path, "[party]\nkamis = 2"), 'scenario = "scenario.toml"' + TWO
    (tmp_path / "manifest.toml").write_text(text)
    git = [
        "git",
        "-C",
        tmp_path,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add"]):
        subprocess.run([*git, *arguments], check=True)
    first = run(tmp_path, text).json
    assert (
        first["pins"]["manifest_commit"]
        == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    )

    scenario.write_bytes(b"\xef\xbb\xbf[party]\r\nkamis = 2\r\n")
    on_windows = "\ufeff" + text.replace("\n", "\r\n")
    assert run(tmp_path, on_windows).json == first
    assert run(tmp_path, on_windows, out="other").json["arms"] == first["arms"]
    assert "has changed" in run(tmp_path, text.replace("0.5", "0.6")).err
    assert "has changed" in run(tmp_path, text, "--backend", "fork").err
    scenario.write_text("[party]\nkamis = 3")
    assert "has changed" in run(tmp_path, text).err


def test_telemetry_that_the_world_contradicts_is_not_resumed(tmp_path):
    run(tmp_path, TWO)
    path = tmp_path / "run/worlds/arm-1-seed-1/telemetry.jsonl"
    kept = [
        line
        for line in path.read_text().splitlines(True)[:-1]
        if json.loads(line).get("tool") != "harvest_start"
    ]
    path.write_text("".join(kept))
    assert "does not give session" in run(tmp_path, TWO).err


@pytest.mark.slow
def test_wiped_memory_keeps_the_apprentice_from_learning(tmp_path):
    arms = run(tmp_path, 'days = 4\n[[arms]]\nname = "a"\n[[arms]]\nname = "b"\nmemory = false').json["arms"]
    assert arms[0]["sessions"] < arms[1]["sessions"] * 0.7
    assert (
        arms[1]["mean_inference_wei"]
        == len(events(tmp_path / "run", "session_fee")[int(arms[0]["sessions"]) :]) * 1_666_666_666_667
    )


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("dayz = 3" + TWO, [], "Did you mean 'days'? Valid choices: format, name"),
        (TWO + "knowledge = ['serch']", [], "Valid choices: folder, orientation, search, pushed, plan"),
        (TWO.replace("random", "randm"), [], "Did you mean 'random'"),
        (TWO.replace("=1+1", "<script>"), [], "one name"),
        ("format = 2" + TWO, [], "Upgrade kamigym"),
        (TWO, ["--model", "openai:gpt-4o-mini"], "OPENAI_API_KEY"),
        (TWO, ["--model", "openai:no-such-model"], "--prices 1,5"),
        (TWO, ["--model", "acme:x"], "'anthropic', 'openai'"),
        (TWO, ["--backend", "live"], "--arm"),
        (TWO, ["--rpc-url", "http://127.0.0.1:1"], "does not apply"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, monkeypatch, text, flags, message):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    result = run(tmp_path, text, *flags)
    assert (result.code, message in result.err, (tmp_path / "run").exists()) == (2, True, False), result.err


def test_a_run_of_format_1_is_reported_and_resumed(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "samples" / "run-1", tmp_path / "run")
    (arm,) = command("report", folder, "--json").json["arms"]
    assert (arm["endings"], arm["mean_gas_wei"] > 0) == ({"unfinished": 1}, True)
    assert run(tmp_path, 'days = 0.3\n[[arms]]\nname = "a"').json["arms"][0]["endings"] == {"t_max": 1}


def test_an_agent_goes_wherever_a_policy_does():
    result = command("eval", "--agent", "apprentice", "--horizon-days", 1, "--episodes", 1, "--json")
    assert result.json["mean_profit_wei"] > 0
    assert command("watch", "--agent", "apprentice", "--steps", 2).out.count("Balance") == 3
