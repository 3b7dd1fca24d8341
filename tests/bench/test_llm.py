import json

import pytest

from tests.bench import wire
from tests.bench.provider import Provider
from tests.bench.runs import events, files, run
from tests.support import scenario_file

HARVEST = [
    [("workspace_read", {"path": "notes.md"}), ("harvest_stop", {"kamis": [1, 2]})],
    [
        ("harvest_start", {"kamis": [1, 2]}),
        ("workspace_write", {"path": "notes.md", "content": "kami 1 is out"}),
    ],
    [("set_next_wake", {"minutes": 120}), ("end_session", {})],
]


def harvest(turn, _):
    return HARVEST[turn]


def manifest(server, top="", arm="", provider="openai-compatible", days=0.2):
    return f'days = {days}\n{top}\n[[arms]]\nname = "a"\nmodel = {server.model(provider)}\n{arm}'


@pytest.mark.parametrize(
    ("provider", "micro_usd"), [("anthropic", 1095), ("openai", 1070), ("openai-compatible", 1070)]
)
def test_sessions_are_played_and_billed_once_through_errors(tmp_path, monkeypatch, provider, micro_usd):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-key")
    failures = [429, 500, 529]
    with Provider(lambda turn, _: failures.pop() if turn and failures else HARVEST[turn]) as server:
        (arm,) = run(tmp_path, manifest(server, "eth_usd = 1000", provider=provider)).json["arms"]

    assert (arm["metering"], arm["sessions"], len(server.served), failures) == ("metered", 3, 9, [])
    assert arm["mean_inference_wei"] == 9 * micro_usd * 10**9
    assert arm["mean_marked_earnings_wei"] > 0
    second_opening, remembered = (json.dumps(server.served[number]) for number in (3, 4))
    assert "ended 2 h 0 min ago" in second_opening and "kami 1 is out" not in second_opening
    assert "kami 1 is out" in remembered
    assert ("secret-key" in server.headers[0]) == (provider != "openai-compatible")
    assert not any(b"secret-key" in content for content in files(tmp_path / "run").values())


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_malformed_calls_end_neither_a_session_nor_the_run(tmp_path, provider):
    bad = [
        ("harvest_start", "{kamis"),
        ("no such/tool", {}),
        ("harvest_start", {"kamis": [2**300]}),
        ("get_status", {}),
    ]
    worse = [
        ("workspace_write", {"path": "../../x", "content": ""}),
        ("set_next_wake", '{"minutes": NaN}'),
        ("", [1]),
    ]
    with Provider(
        lambda turn, _: [bad, worse, [], [("harvest_start", {"kamis": "1"})], [], []][turn]
    ) as server:
        assert run(tmp_path, manifest(server, provider=provider, days=0.01)).code == 0
    assert [event["ok"] for event in events(tmp_path / "run", "tool_call")] == [False] * 3 + [True] + [
        False
    ] * 3 + [True]


@pytest.mark.parametrize(
    ("caps", "call", "reason", "calls"),
    [
        ("tokens = 1000", lambda turn: ("history", {"limit": turn}), "token_cap", 0),
        ("tool_calls = 7", lambda turn: ("history", {"limit": turn}), "tool_cap", 7),
        ("", lambda turn: ("get_status", {}), "repetition", 5),
        ("", lambda turn: ("history", {"limit": turn % 3}), "repetition", 30),
        ("", lambda turn: ("move_to_room", {"room": 900 + turn}), "errors", 5),
    ],
)
def test_a_cap_ends_a_session(tmp_path, caps, call, reason, calls):
    with Provider(lambda turn, _: [call(turn)]) as server:
        run(tmp_path, manifest(server, f"[caps]\n{caps}", days=0.01))
    assert [event["reason"] for event in events(tmp_path / "run", "session_end")] == [reason]
    assert len(events(tmp_path / "run", "tool_call")) == calls


@pytest.mark.parametrize(
    ("budget", "reason", "sessions"), [("", "death", 4), ("budget_usd = 0.02", "budget", 7)]
)
def test_a_life_ends_when_it_cannot_fund_a_session_or_its_budget_is_spent(tmp_path, budget, reason, sessions):
    scenario_file(tmp_path, "[money]\noperator_eth = 0.015\nsession_floor_eth = 0.001\ngas_price_wei = 0")
    with Provider(harvest) as server:
        run(tmp_path, manifest(server, f'scenario = "scenario.toml"\neth_usd = 1\n{budget}', days=5))
    (end,) = events(tmp_path / "run", "run_complete")
    assert (end["reason"], end["session"], end["statement"]["inference_wei"]) == (
        reason,
        sessions,
        sessions * 321 * 10**13,
    )


@pytest.mark.parametrize(("status", "remedy"), [(503, "again later"), (400, "resumes the run")])
def test_an_error_stops_the_run_and_resuming_pays_for_no_reply_twice(tmp_path, monkeypatch, status, remedy):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    with Provider(harvest) as server:
        text = manifest(server, arm="optimiser = { every_hours = 1 }", provider="openai")
        run(tmp_path, text, out="whole")
        server.served.clear()
        server.play = lambda turn, _: status if len(server.served) == 6 else HARVEST[turn]
        stopped = run(tmp_path, text)
        assert (stopped.code, remedy in stopped.err, "secret-key" in stopped.err) == (2, True, False)
        server.play = harvest
        assert run(tmp_path, text).code == 0
    assert len(server.served) == 12
    assert files(tmp_path / "run") == files(tmp_path / "whole")


@pytest.mark.parametrize(("context_tokens", "is_warned"), [(4096, True), (16_384, False)])
def test_a_default_context_that_cuts_the_first_prompt_is_warned_of(tmp_path, context_tokens, is_warned):
    def play(turn, request):
        usage = {"prompt_tokens": min(len(json.dumps(request)) // 5, context_tokens), "completion_tokens": 9}
        return 200, wire.Chat().reply([("end_session", {})], turn, False, False) | {"usage": usage}

    with Provider(play) as server:
        result = run(tmp_path, manifest(server, 'verbs = "full"', days=0.01))
    assert (result.code, "counted 4,096 tokens" in result.err, "Warning" in result.err) == (
        0,
        *[is_warned] * 2,
    )


def test_each_rung_adds_its_own_knowledge(tmp_path):
    marks = {
        "folder": "reference/items.md",
        "orientation": "creatures called kamis",
        "search": "search_reference",
        "pushed": "Fact: ",
        "plan": "plan.md",
    }
    for rung in (None, *marks):
        with Provider(lambda turn, _: [[("workspace_list", {})], [("end_session", {})]][turn]) as server:
            run(
                tmp_path,
                manifest(server, arm=f"knowledge = {json.dumps([rung] * bool(rung))}", days=0.01),
                out=str(rung),
            )
        assert [name for name, mark in marks.items() if mark in json.dumps(server.served)] == [rung] * bool(
            rung
        )


def test_an_optimiser_revises_the_executors_playbook_at_its_own_pace(tmp_path):
    playbooks = iter(["Rule one.", "x\n" * 201, "Rule two."])

    def play(turn, request):
        if request["tools"][0]["function"]["name"] == "revise_playbook":
            return [("revise_playbook", {"playbook": next(playbooks), "evidence": "the log"})]
        return [("get_status", {}), ("end_session", {})]

    with Provider(play) as server:
        run(tmp_path, manifest(server, arm="sleep_minutes = 30\noptimiser = { every_hours = 1 }", days=0.11))
    systems = [request["messages"][0]["content"] for request in server.served]
    assert [text.split()[-1] for text in systems if "the executor." in text] == ["one."] * 4 + ["two."] * 2
    assert '"tool": "get_status"' in server.served[3]["messages"][1]["content"]
    assert len(events(tmp_path / "run", "llm_call")) == 9


def test_a_model_from_the_flags_is_priced_by_genai_prices(tmp_path):
    with Provider(harvest) as server:
        flags = [
            "--model",
            "anthropic:claude-haiku-4-5",
            "--base-url",
            f"http://127.0.0.1:{server.server_port}",
        ]
        result = run(tmp_path, 'days = 0.01\n[[arms]]\nname = "a"', *flags)
    assert (result.json["offline"], result.json["arms"][0]["inference_usd"]) == (False, 3 * 0.001095)
