import json

from kamigym.games.tools import Answer, Tool, integer
from kamigym.text import tool_sets
from kamigym.text.game_tools import GameTools
from tests.bench.runs import events, files, run

MANIFEST = 'days = 0.2\ntools = "{}"\n[[arms]]\nname = "a"\nagent = "tests.bench.test_tool_sets:Cycler"'
PAIR = Tool("send_pair", "Start a kami and the next one.", {"kami_id": integer("the first")})


class JsonTools(GameTools):
    """Another name, other arguments, a JSON result, and two transactions in one call."""

    def answer(self, name, arguments):
        first, answer = arguments["kami_id"], super().answer
        statuses = [answer("harvest_start", {"kamis": [kami]}).status for kami in (first, first + 1)]
        return Answer(json.dumps(statuses))


class Cycler:
    def run_session(self, session):
        assert "harvest_start" not in [tool["name"] for tool in session.tools]
        session.workspace.write("said", session.call("send_pair", kami_id=2 * session.number - 1).text)


def test_a_second_tool_set_is_one_row_and_its_runs_resume(tmp_path, monkeypatch):
    second = tool_sets.ToolSet("json", lambda verbs: [PAIR], JsonTools)
    monkeypatch.setattr(tool_sets, "TOOL_SETS", [*tool_sets.TOOL_SETS, second])
    pins = run(tmp_path, MANIFEST.format("json")).json["pins"]
    plain = run(tmp_path, 'days = 0.01\n[[arms]]\nname = "a"\nagent = "idle"', out="plain").json["pins"]
    assert pins["tools_sha256"] != plain["tools_sha256"]
    assert events(tmp_path / "run", "workspace_write")[0]["content"] == '["success", "success"]'
    sent = [(event["tool"], event["arguments"]["kamis"]) for event in events(tmp_path / "run", "tool_call")]
    assert sent[:3] == [("harvest_start", [kami]) for kami in (1, 2, 3)]

    whole, path = files(tmp_path / "run"), tmp_path / "run/worlds/arm-1-seed-0/telemetry.jsonl"
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert run(tmp_path, MANIFEST.format("json")).code == 0
    assert files(tmp_path / "run") == whole


def test_an_unknown_tool_set_is_named_before_anything_is_written(tmp_path):
    assert (
        "Unknown tool set 'kamigim'. Did you mean 'kamigym'?" in run(tmp_path, MANIFEST.format("kamigim")).err
    )
    assert not (tmp_path / "run").exists()
