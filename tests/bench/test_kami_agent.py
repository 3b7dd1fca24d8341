"""The arm `kami-agent`, through the real driver, with a stand-in for the agent."""

import csv
import json
import os
import shutil
from unittest import mock

import pytest

from kamigym.bench.kami_agent.process import PYTHON_VARIABLE
from kamigym.bench.kami_agent.run_folder import AgentFolder
from kamigym.benchmark.sessions import SessionWorld
from kamigym.benchmark.suites import SUITES
from kamigym.harness.prompt_size import PromptSizes
from kamigym.harness.workspace import Workspace
from tests.bench import stand_in
from tests.bench.provider import Cut, Provider
from tests.bench.runs import events, files, run
from tests.support import command

ODD_NAME = "plans (old)/\N{SNOWMAN}.md"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    return stand_in.install(tmp_path_factory.mktemp("venv"))


@pytest.fixture(autouse=True)
def on_path(scripts, monkeypatch):
    monkeypatch.delenv(PYTHON_VARIABLE, raising=False)
    monkeypatch.setenv("PATH", f"{scripts}{os.pathsep}{os.environ['PATH']}")


def manifest(server, top="", arm=""):
    return (
        f'days = 0.45\n{top}\n[[arms]]\nname = "k"\nagent = "kami-agent"\nmodel = {server.model()}\n{arm}\n'
    )


def opening(request):
    return json.loads(request["messages"][1]["content"])


def openings(server):
    return [opening(request) for request in server.served if len(request["messages"]) == 2]


def harvest(turn, request, minutes=240):
    seen = opening(request)
    kami = seen["roster"]["data"]["kamis"][0]
    if turn == 0 and kami["state"] == "RESTING":
        node = seen["roster"]["data"]["account"]["roomIndex"]
        return [("harvest_start", {"kami_ids": [kami["index"]], "node_index": node})]
    if turn == 0:
        return [("harvest_stop", {"kami_ids": [kami["index"]]})]
    notes = [
        ("workspace_write", {"path": path, "content": str(seen["session"])}) for path in ("a.md", ODD_NAME)
    ]
    return [*notes, ("set_next_wake", {"minutes_from_now": minutes}), ("end_session", {})]


def test_it_lives_by_our_clock_and_meter_and_has_no_key_but_the_models(tmp_path, monkeypatch):
    for name in ("KAMIGYM_OPERATOR_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "HTTP_PROXY"):
        monkeypatch.setenv(name, "not-for-the-child")
    with Provider(harvest) as server:
        result = run(tmp_path, manifest(server, arm='knowledge = ["folder", "orientation", "search"]'))
    (arm,), folder, seen = result.json["arms"], tmp_path / "run", openings(server)
    assert (arm["metering"], arm["sessions"], arm["endings"]) == ("metered", 3, {"t_max": 1})
    assert arm["inference_usd"] == pytest.approx(6 * 0.00107) and arm["mean_marked_earnings_wei"] > 0
    starts, ends = events(folder, "session_start"), events(folder, "session_end")
    assert [each["now"] for each in seen] == [start["at"] for start in starts]
    assert [start["at"] - end["at"] for start, end in zip(starts[1:], ends, strict=False)] == [4 * 3600] * 2
    assert seen[2]["files"] == {"workspace/a.md": "2", f"workspace/{ODD_NAME}": "2"} and seen[0]["pages"] > 3
    assert [call["tool"] for call in events(folder, "tool_call")][:5] == [
        *("harvest_start", "workspace_write", "workspace_write", "set_next_wake", "end_session")
    ]
    system = server.served[0]["messages"][0]["content"]
    assert "make your balance grow" in system and "objective is quests" not in system
    assert "not-for-the-child" not in json.dumps(server.served)
    own = folder / "worlds/arm-1-seed-0/arm-1"
    assert json.loads((own / "kami-agent/config.json").read_text())["scaffold_profile"] == "search"
    assert len((own / "transcripts/session-0003.jsonl").read_text().splitlines()) == 2
    assert (own / "workspace/a.md").read_text() == "3"
    assert not [name for name, content in files(folder).items() if str(tmp_path.parent).encode() in content]


def test_in_a_shared_world_with_its_own_caps_no_memory_and_a_budget(tmp_path):
    def play(turn, request):
        return [("workspace_write", {"path": "a.md", "content": "x"}), *[("lens_phase", {})] * 9]

    top = 'shared_world = true\nverbs = "full"\nobjective = "quests"\nbudget_usd = 0.002\n'
    top += "[caps]\ntool_calls = 8\nlongest_sleep_minutes = 90"
    with Provider(play) as server:
        result = run(tmp_path, manifest(server, top, 'memory = false\n[[arms]]\nname = "b"\nagent = "idle"'))
    assert result.json["arms"][0]["endings"] == {"budget": 1}
    ours = [event for event in events(tmp_path / "run", "session_end") if event["arm"] == "k"]
    assert [end["reason"] for end in ours] == ["tool_cap"] * 2  # our cap on identical calls would come first
    assert [each["files"] for each in openings(server)] == [{}, {}]
    system = server.served[0]["messages"][0]["content"]
    assert "objective is quests" in system and "between 5 and 90 minutes" in system


def test_a_cut_reply_half_a_character_and_a_cut_prompt_do_no_harm(tmp_path):
    def play(turn, request):
        note = ("workspace_write", {"path": "a.md", "content": "\ud83d"})
        return [Cut([("withdraw_operator", {})]), [note], harvest(2, request, 1440)][turn]

    with Provider(play) as server, mock.patch.object(PromptSizes, "least_tokens", return_value=10**6):
        result = run(tmp_path, manifest(server))
    first = events(tmp_path / "run", "tool_call")[0]
    assert (result.code, first["ok"], "cut off" in first["error"]) == (0, False, True)
    assert events(tmp_path / "run", "workspace_write")[0]["content"] == "?"
    assert "saw only part of it" in result.err


def test_its_folder_keeps_no_path_and_no_empty_folder(tmp_path):
    folder = AgentFolder(tmp_path, Workspace(100))
    (tmp_path / "workspace/a/b").mkdir(parents=True)
    (tmp_path / "transcripts").mkdir()
    for name in ("telemetry.jsonl", "transcripts/session-0001.jsonl"):
        (tmp_path / name).write_text(json.dumps({"event": "tool_call", "error": f"{tmp_path}/n"}) + "\n")
    assert [event["error"] for event in folder.new_events()] == ["./n"] and not [*folder.new_events()]
    folder.tidy(1)
    assert str(tmp_path) not in str(files(tmp_path)) and not (tmp_path / "workspace/a").exists()


@pytest.mark.parametrize("status", [400, 503])
def test_a_failing_model_stops_the_run_which_moves_and_resumes_without_paying_twice(tmp_path, status):
    def failing(turn, request):
        return status if (opening(request)["session"], turn) == (2, 1) else harvest(turn, request)

    with Provider(harvest) as server:
        assert run(tmp_path, manifest(server), out="whole").code == 0
        server.play, server.served = failing, []
        stopped = run(tmp_path, manifest(server))
        assert (stopped.code, str(status) in stopped.err) == (2, True)
        shutil.move(tmp_path / "run", tmp_path / "moved")
        server.play = harvest
        assert run(tmp_path, manifest(server), out="moved").code == 0
    assert len(server.served) == 6
    assert files(tmp_path / "moved") == files(tmp_path / "whole")


@pytest.mark.parametrize(
    ("top", "arm", "words"),
    [
        ('tools = "kamigym"', "", 'tools = "kami-harness"'),
        ("", 'knowledge = ["folder", "plan"]', "first one to five"),
        ("# missing", "", "no kami-agent on PATH"),
        ("# later", "", "cannot drive kami-agent 0.8.0"),
        ("# no Python", "", "Cannot run"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, monkeypatch, top, arm, words):
    if top == "# missing":
        monkeypatch.setenv("PATH", str(tmp_path))
    elif top.startswith("#"):
        folder = stand_in.install(tmp_path / "venv", "0.8.0") if top == "# later" else tmp_path
        monkeypatch.setenv(PYTHON_VARIABLE, str(folder / "python"))
    with Provider(harvest) as server:
        result = run(tmp_path, manifest(server, top, arm))
    assert (result.code, words in result.err, (tmp_path / "run").exists()) == (2, True, False), result.err


def test_the_bundled_agent_opens_an_account_with_the_same_tools_and_the_report_says_when(tmp_path):
    steps = {
        "create_operator_wallet": {"account": "main"},
        "fund_operator": {"amount_eth": "0.005"},
        "register_account": {"name": "mine"},
        "end_session": {},
    }
    with Provider(lambda *_: [*steps.items()]) as server:
        top = 'days = 0.01\nscenario = "kamibench"\ntools = "kami-harness"'
        assert run(tmp_path, f'{top}\n[[arms]]\nname = "a"\nmodel = {server.model()}').code == 0
    (row,) = csv.DictReader((tmp_path / "run/report.csv").read_text().splitlines())
    assert 0 < float(row["hours_to_fund_the_operator"]) < float(row["hours_to_register"])
    assert "start unfunded and unregistered" in (tmp_path / "run/report.html").read_text()


def test_the_design_needs_a_model(tmp_path):
    assert "Give --model" in command("run", "kamibench", "--out", tmp_path / "run").err


def test_the_benchmark_refuses_each_verb_outside_the_suites():
    world = SessionWorld(SUITES["drift-short-v1"], 0, for_kami_agent=True)
    calls = {
        "accept_quest": {"quest_index": 1},
        "gacha_use": {},
        "buy_kami": {"kami_ids": [1], "max_total_eth": "1"},
    }
    for name, arguments in calls.items():
        answer = world.call(name, arguments)
        assert (answer.ok, "unavailable" in answer.text, "benchmark" in answer.text) == (False, True, True)
    assert world.played("lost").calls == ()


@pytest.mark.slow
def test_in_the_benchmark_each_call_is_paid_for_the_controls_act_and_the_entry_verifies(tmp_path):
    with Provider(lambda turn, request: harvest(turn, request, 1440)) as server:
        url, out = f"http://127.0.0.1:{server.server_port}/v1", tmp_path / "out"
        flags = (
            "--suite drift-short-v1 --lives 1 --controls --jobs 1 --budget-usd 0.018 --prices 1,5,0.1 --json"
        )
        given = "--agent", "kami-agent", "--model", "openai-compatible:m", "--base-url", url, "--out", out
        result = command("benchmark", *given, *flags.split())
    assert (result.code, result.json["lost"], result.json["by_life"]["endings"]) == (0, [], ["budget"])
    assert [bool(each["files"]) for each in openings(server)[:6]] == [False, True, True, False, False, False]
    assert "Your life lasts 28 days" in server.served[0]["messages"][0]["content"]
    names = [name for name, _ in json.loads((out / "lives/0001-own.json").read_text())["calls"]]
    assert (names.count("decide"), "harvest_start" in names) == (3 * 5, True)
    assert command("verify", out).code == 0
