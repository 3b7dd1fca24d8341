"""The caps end a session where KamiBench's do, and where they did in a run that has the old rules."""

import itertools
import json

import pytest

from examples.other_world import Fishery
from kamigym.games import Answer
from kamigym.harness.config import Caps
from tests.bench.lives import Script, model_at, of_kind, one_session
from tests.bench.provider import Provider

pytestmark = pytest.mark.filterwarnings("ignore:The server of")  # the mocks count the same for any prompt


def write(n):
    return "workspace_write", {"path": "notes", "content": str(n)}


def missing(n):
    return "workspace_read", {"path": f"missing-{n}"}


def ending(events, counted="tool_call"):
    return *of_kind(events, "session_end", "reason"), len(of_kind(events, counted, "at"))


def calling(call):
    def play(session):
        for n in itertools.count():
            session.call(*call(n))

    return lambda _: Script(play)


@pytest.mark.parametrize(
    ("call", "caps", "old", "new"),
    [
        (lambda n: write(n) if n % 2 else missing(n), {}, ("repetition", 15), ("tool_cap", 50)),
        (missing, {"errors_in_a_row": 20}, ("repetition", 8), ("repetition", 8)),
        (
            lambda n: ("x" * (1 + n % 2), {"n": n}),
            {"errors_in_a_row": 20},
            ("repetition", 15),
            ("errors", 20),
        ),
        (lambda n: write(n % 4), {}, ("tool_cap", 50), ("repetition", 30)),
        (lambda n: write(n % 5), {}, ("tool_cap", 50), ("tool_cap", 50)),
        (
            lambda n: ("fish", ['{"a":1,"b":2}', '{"b": 2, "a": 1}'][n % 2]),
            {"errors_in_a_row": 20},
            ("repetition", 8),
            ("repetition", 5),
        ),
    ],
)
def test_errors_and_repetition(call, caps, old, new):
    played = [one_session(agent=calling(call), caps=Caps(**caps), cap_rules=rules) for rules in (1, 2)]
    assert [*map(ending, played)] == [old, new]


@pytest.mark.parametrize(
    ("result", "calls"), [({"status": "reverted"}, 8), ({"result": {"error": "no"}}, 8), ({"error": ""}, 50)]
)
def test_a_failure_inside_a_result_counts_for_its_tool(result, calls):
    game = Fishery(0)
    game.call = lambda *_: Answer(json.dumps(result))
    assert ending(one_session(agent=calling(lambda n: ("fish", {"ground": n})), game=game))[1] == calls


@pytest.mark.parametrize(
    ("tokens", "rules", "ends", "minutes"),
    [(1051, 2, ("tool_cap", 7), 93), (1050, 2, ("token_cap", 0), 90), (2100, 1, ("token_cap", 4), 91)],
)
def test_the_token_cap_is_on_one_call_and_only_its_wake_is_carried(tokens, rules, ends, minutes):
    with Provider(lambda turn, _: [write(turn), ("set_next_wake", {"minutes": 90 + turn})]) as server:
        events = one_session(model_at(server), caps=Caps(tokens=tokens, tool_calls=7), cap_rules=rules)
    assert (ending(events), of_kind(events, "session_end", "requested_min")) == (ends, [minutes])


def test_no_wake_is_carried_after_errors_or_the_agents_own_end():
    wake = "set_next_wake", {"minutes": 90}
    for calls in ([*map(missing, range(5)), wake], [("end_session", {}), wake]):
        with Provider(lambda *_, calls=calls: calls) as server:
            assert of_kind(one_session(model_at(server)), "session_end", "requested_min") == [60]


EMPTY = 200, {"choices": [], "usage": {"prompt_tokens": 0, "completion_tokens": 0}}


@pytest.mark.parametrize(
    ("reply", "offers_tools", "ends"),
    [(EMPTY, False, ("errors", 5)), ([], True, ("errors", 5)), ([], False, ("token_cap", 10))],
)
def test_a_loop_of_replies_that_do_nothing_ends(reply, offers_tools, ends):
    def play(session):
        while True:
            session.llm.complete("Well?", session.tools * offers_tools)

    with Provider(lambda *_: reply) as server:
        events = one_session(model_at(server), lambda _: Script(play), caps=Caps(tokens=3000, tool_calls=2))
    assert ending(events, "llm_call") == ends


@pytest.mark.parametrize(("tokens", "rules", "reports"), [(50_000, 1, 3), (50_000, 2, 250), (120_000, 2, 1)])
def test_a_report_of_usage_counts_as_one_call(tokens, rules, reports):
    def play(session):
        while not session.is_over:
            session.record_usage(usd=0, input_tokens=tokens)

    assert ending(one_session(agent=lambda _: Script(play), cap_rules=rules), "usage") == (
        "token_cap",
        reports,
    )
