"""What `kamigym run` says about learning."""

import pytest

from tests.bench.runs import events, files, run

DRIFT = 'scenario = "drift"\nspaces = "v1"\ntools = "kamigym-v1"\n'


class Buyer:
    """It starts a harvest. Without its note it goes on paying for nothing."""

    usd = 0.01

    def run_session(self, session):
        session.call("harvest_start", kamis=[1])
        if "note" not in session.workspace:
            session.record_usage(usd=self.usd)
        session.workspace.write("note", "Done.")


class Miser(Buyer):
    usd = 0.000001


def test_the_verdict_is_a_paired_test_with_a_least_effect(tmp_path):
    text = "days = 0.3\nseeds = [0, 1, 2]\n"
    for name in ("Buyer", "Miser", "idle"):
        agent = name if name == "idle" else f"tests.bench.test_verdict:{name}"
        text += f'[[arms]]\nname = "{name}"\nagent = "{agent}"\n'
        text += f'[[arms]]\nname = "{name} wiped"\nagent = "{agent}"\nmemory = false\n'
    result = run(tmp_path, text)
    buyer, wiped, miser, _, idle, _ = result.json["arms"]
    assert (buyer["control"], buyer["learns"], wiped["control"], wiped["learns"]) == (
        "Buyer wiped",
        True,
        None,
        None,
    )
    assert buyer["gain_wei"] == pytest.approx(buyer["mean_profit_wei"] - wiped["mean_profit_wei"])
    assert miser["gain_wei"] > miser["ci95_gain_wei"] and miser["learns"] is idle["learns"] is False
    page = (tmp_path / "run/report.html").read_text()
    assert (page.count("<td>learns"), "bends" in page, "over Buyer wiped: learns" in result.out) == (
        1,
        False,
        True,
    )


def test_a_sleep_under_watch_ends_at_a_danger_and_such_a_run_resumes(tmp_path):
    text = DRIFT + 'days = 3\n[[arms]]\nname = "a"\nagent = "learner"'
    assert run(tmp_path, text).code == 0
    starts = events(tmp_path / "run", "session_start")
    assert 0 < sum("early_s" in event for event in starts) < len(starts) / 2
    whole, path = files(tmp_path / "run"), tmp_path / "run/worlds/arm-1-seed-0/telemetry.jsonl"
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    assert run(tmp_path, text).code == 0
    assert files(tmp_path / "run") == whole


class Traveller:
    def run_session(self, session):
        calls = [
            ("travel", {"node": 78}),
            ("travel", {"node": 78}),
            ("travel", {"node": 999}),
            ("refuel", {}),
        ]
        session.workspace.write("said", "\n\n".join(session.call(*call).text for call in calls))


def test_the_tools_of_v1_send_each_transaction_of_their_action(tmp_path):
    arm = 'days = 0.01\n[[arms]]\nname = "a"\nagent = "tests.bench.test_verdict:Traveller"'
    run(tmp_path, DRIFT + arm)
    there, again, nowhere, _ = (
        (tmp_path / "run/worlds/arm-1-seed-0/arm-1/workspace/said").read_text().split("\n\n")
    )
    tools = [event["tool"] for event in events(tmp_path / "run", "tool_call") if event["ok"]]
    assert f"Transactions: {tools.count('move_to_room')}." in there and "node 78" in there
    assert "no way" in again and "no way" in nowhere
    assert tools[-2:] == ["pool_swap", "portal_withdraw_to_operator"]
    assert 'need spaces = "v1"' in run(tmp_path, f'tools = "kamigym-v1"\n{arm}', out="v0").err
