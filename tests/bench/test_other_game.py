"""Experiments in the game of examples/other_world.py, and in broken forms of it."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from examples.other_world import Fishery, Skipper
from kamigym.games import Game, Tool
from tests.bench.provider import Provider
from tests.bench.runs import events, files, run
from tests.bench.test_mcp import with_client
from tests.docs.pages import ROOT
from tests.support import command

HERE, EXAMPLE = "tests.bench.test_other_game", "examples.other_world"
KAMIGOTCHI_WORDS = (
    r"(?i)kami(?!gym)|(?<![a-z])(eth|wei|gas|musu|quests?|rent|chain|marked|realised|revert|harvest)"
)


def manifest(top="", game=f"{EXAMPLE}:Fishery", arm=f'agent = "{EXAMPLE}:Skipper"', days=3):
    return f'game = "{game}"\ndays = {days}\n{top}\n[[arms]]\nname = "a"\n{arm}'


def test_a_report_has_the_games_money_none_of_kamigotchis_words_and_needs_no_code(tmp_path):
    shutil.copy(ROOT / "examples/other_world.py", tmp_path / "soon_gone.py")
    assert run(tmp_path, manifest(game="soon_gone:Fishery")).code == 0
    (tmp_path / "soon_gone.py").unlink()
    del sys.modules["soon_gone"]
    result = command("report", tmp_path / "run", "--json")
    (arm,) = result.json["arms"]
    assert (
        arm["mean_profit_pence"] == arm["mean_earnings_pence"] - 6 * 150 == arm["mean_balance_pence"] - 3000
    )
    texts = [result.out, *(content.decode() for content in files(tmp_path / "run").values())]
    said = "".join(texts).replace(str(tmp_path), "").replace("weight", "")
    assert "In CROWN." in said and "Milestones" not in said
    assert re.findall(KAMIGOTCHI_WORDS, said) == []


class Stalling(Skipper):
    """Where STALLED names a folder, it says so there in the middle of its fourth session, and hangs."""

    def run_session(self, session):
        super().run_session(session)
        if session.number == 4 and "STALLED" in os.environ:
            Path(os.environ["STALLED"], f"{os.getpid()}.stalled").touch()
            threading.Event().wait()


@pytest.mark.trial
def test_a_run_in_two_processes_that_is_killed_and_resumed_equals_a_whole_one(tmp_path):
    text = manifest("seeds = [0, 1]", arm=f'agent = "{HERE}:Stalling"', days=5)
    assert run(tmp_path, text, out="whole").code == 0
    flags = ["run", tmp_path / "manifest.toml", "--out", tmp_path / "run", "--jobs", "2"]
    variables = os.environ | {"STALLED": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-m", "kamigym", *flags], cwd=ROOT, env=variables) as process:
        while len([*tmp_path.glob("*.stalled")]) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert "unfinished" in str(command("report", tmp_path / "run", "--json").json["arms"])
    assert run(tmp_path, text).code == 0
    assert files(tmp_path / "run") == files(tmp_path / "whole")


def test_a_model_is_billed_in_the_games_money_and_its_refused_calls_are_resumed(tmp_path):
    calls = [("fish", {"ground": 9}), ("fish", {"ground": "1"}), ("sell", {}), ("end_session", {})]
    with Provider(lambda *_: calls) as server:
        text = manifest(arm=f"model = {server.model()}", days=0.5)
        (arm,) = run(tmp_path, text).json["arms"]
        whole, path = files(tmp_path / "run"), tmp_path / "run/worlds/arm-1-seed-0/telemetry.jsonl"
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
        assert run(tmp_path, text).code == 0
    assert (arm["sessions"], arm["mean_inference_pence"], len(server.served)) == (4, 4 * 3, 4)
    assert [event["ok"] for event in events(tmp_path / "run", "tool_call")[:4]] == [False, True, True, True]
    assert files(tmp_path / "run") == whole
    told = json.dumps([server.served[0]["messages"], server.served[0]["tools"]])
    assert "One CROWN is 0.05 USD" in told and not re.search(f"{KAMIGOTCHI_WORDS}|reference/", told)


def test_an_external_harness_can_play_it(tmp_path):
    async def play(call, _):
        assert "Session 1." in await call("get_status")
        assert await call("record_usage", usd=0.05) == "Billed 100 pence."
        await call("end_session")
        assert "ended 1 h 0 min ago" in await call("get_status")  # it fell asleep at the time 0

    run(tmp_path, manifest(arm='agent = "external"'))
    with_client(play, "--run", tmp_path / "run")


def test_a_life_dies_when_its_balance_cannot_pay_for_a_session(tmp_path):
    run(tmp_path, manifest(arm=f'agent = "{EXAMPLE}:Skipper"\nusd_per_session = 1'))
    (end,) = events(tmp_path / "run", "run_complete")
    assert (end["reason"], end["session"], end["needed_pence"]) == ("death", 1, 2000)


def test_a_run_does_not_resume_under_other_rules(tmp_path, monkeypatch):
    run(tmp_path, manifest())
    assert "has changed" in run(tmp_path, manifest("settings = { grounds = 3 }")).err
    shutil.rmtree(tmp_path / "run/worlds")
    monkeypatch.setattr(Fishery, "fingerprint", "fishery-2")
    assert "other rules or tools" in run(tmp_path, manifest()).err


class Bare(Game):
    def now(self):
        return 0


class Stranger:
    def __init__(self, seed):
        self.tools = []


class Fractional(Fishery):
    def statement(self):
        return replace(super().statement(), costs_pence=0.5)


class Clashing(Fishery):
    tools = (Tool("end_session", "Leave."),)


class Stopped(Fishery):
    def sleep_until(self, time):
        pass


class Terse(Fishery):
    def call(self, name, arguments):
        return "done"


class Stepper:
    def run_session(self, session):
        session.step(0)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (manifest(game=f"{HERE}:Bare"), [], "it lacks bill, call, instructions, sleep_until"),
        (manifest(game=f"{HERE}:Stranger"), [], "currency, fingerprint"),
        (manifest(game=f"{HERE}:Fractional"), [], "a dataclass of ints, with balance_pence"),
        (manifest(game=f"{HERE}:Clashing"), [], "its tool end_session"),
        (manifest(game=f"{HERE}:HERE"), [], "takes `seed`"),
        (manifest(game=f"{EXAMPLE}:Fishry"), [], "Did you mean 'Fishery'"),
        (manifest(game="nowhere:Game"), [], "Cannot import nowhere"),
        (manifest(game="kamigochi"), [], "Did you mean 'kamigotchi'"),
        (manifest("settings = { ground = 3 }"), [], "Did you mean 'grounds'"),
        (manifest('settings = { grounds = "many" }'), [], "in grounds: Input should be a valid integer"),
        (manifest("settings = { grounds = 3 }", "kamigotchi"), [], "settings is for another game"),
        (manifest('verbs = "core"'), [], "verbs is only for Kamigotchi"),
        (manifest(), ["--backend", "fork"], "backend is only for Kamigotchi"),
        (manifest(), ["--block", 1], "--block is only for Kamigotchi"),
        (manifest(arm='knowledge = ["search"]'), [], "knowledge is folder or plan"),
        (manifest(arm=""), [], "apprentice plays only Kamigotchi"),
        (manifest(arm='agent = "examples.own_agent:policy"'), [], "that has run_session"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, text, flags, message):
    result = run(tmp_path, text, *flags)
    assert (result.code, message in result.err, (tmp_path / "run").exists()) == (2, True, False), result.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (manifest(game=f"{HERE}:Stopped"), "the game's clock says 7200"),
        (manifest(game=f"{HERE}:Terse"), "answered fish with a str"),
        (manifest(arm=f'agent = "{HERE}:Stepper"'), "This game has no observation, mask or step"),
    ],
)
def test_a_mistake_that_shows_only_in_play_is_named(tmp_path, text, message):
    result = run(tmp_path, text, "--arm", "a")
    assert (result.code, message in result.err) == (2, True), result.err
