"""`kamigym benchmark` and `kamigym verify`, on the short suite."""

import json
import shutil
import xml.etree.ElementTree as ET

import pytest

from kamigym.benchmark import launch
from kamigym.benchmark.suites import SUITES, find_suite
from kamigym.benchmark.worlds import Worlds
from kamigym.harness.config import LanguageModel
from tests.bench.provider import Provider
from tests.bench.runs import files
from tests.support import command

SHORT, AGENTS = SUITES["drift-short-v1"], "tests.benchmark.agents"
IDLE_WEI = -28 * 3 * 2 * 10**10
pytestmark = pytest.mark.slow


def benchmark(folder, agent, *flags, lives=2):
    jobs = [] if "--jobs" in flags else ["--jobs", 1]
    words = ["--agent", agent] * bool(agent) + ["--suite", SHORT.name, "--lives", lives, *jobs, *flags]
    return command("benchmark", "--out", folder, "--json", *words)


def verify(folder):
    return command("verify", folder, "--json")


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


@pytest.fixture(scope="module")
def submission(tmp_path_factory):
    folder = tmp_path_factory.mktemp("submission")
    result = benchmark(folder, "learner", "--controls", "--seed", 7)
    assert result.code == 0, result.err
    return folder, result.json


def test_a_submission_holds_its_result_and_is_verified_only_as_it_was_played(submission, tmp_path):
    folder, result = submission
    assert json.loads((folder / "result.json").read_text()) == result
    lead_wei = result["informed_profit_wei"] - result["frozen_profit_wei"]
    assert result["score"] == pytest.approx(
        (result["profit_wei"] - result["frozen_profit_wei"]) / lead_wei, abs=1e-4
    )
    assert result["ci95"][0] < result["score"] < result["ci95"][1]
    assert result["by_life"]["seeds"] == SHORT.seeds(2, 7) != SHORT.seeds(2)
    assert {len(curve) for curve in result["curves"].values()} == {29}
    assert ET.parse(folder / "curves.svg").getroot().tag.endswith("svg")
    assert verify(folder).json["verified"]

    def change_an_action(life):
        life["actions"][200] = 0 if life["actions"][200] else 1

    forgeries = {
        "result.json": lambda result: result.update(score=result["score"] + 0.001),
        "lives/0001-own.json": change_an_action,
        "lives/0002-own.json": lambda life: life["outcome"].update(
            profit_wei=life["outcome"]["profit_wei"] + 1
        ),
        "lives/0001-wiped.json": lambda life: life.update(seed=life["seed"] + 1),
        "lives/0002-wiped.json": lambda life: life["actions"].append(0),
        "lives/0001-swapped.json": lambda life: life["actions"].pop(),
        "lives/0002-frozen.json": lambda life: life.update(
            json.loads((folder / "lives/0002-own.json").read_text())
        ),
    }
    forged = shutil.copytree(folder, tmp_path / "forged")
    for name, change in forgeries.items():
        edit(forged / name, change)
    checked = verify(forged)
    assert (checked.code, checked.json["verified"]) == (1, False)
    assert {line.split()[0].rstrip(":") for line in checked.json["differences"]} == forgeries.keys()
    assert all(
        f"as {name}," in str(checked.json) for name in ("score", "by_life.profits_wei[1]", "actions_sha256")
    )

    reseeded = shutil.copytree(folder, tmp_path / "reseeded")
    edit(reseeded / "entry.json", lambda entry: entry.update(seed=8))
    assert "its seed is not the entry's" in verify(reseeded).out


def test_it_resumes_with_the_same_result_and_only_as_the_same_entry(submission, tmp_path):
    folder = shutil.copytree(submission[0], tmp_path / "cut")
    for name in ("result.json", "lives/0001-swapped.json"):
        (folder / name).unlink()
    assert "Finish it" in verify(folder).err
    kept = (folder / "lives/0001-frozen.json").stat().st_mtime_ns
    assert benchmark(folder, "learner", "--controls", "--seed", 7).code == 0
    assert (
        files(folder) == files(submission[0])
        and (folder / "lives/0001-frozen.json").stat().st_mtime_ns == kept
    )
    assert "another --seed" in benchmark(folder, "learner", "--controls").err
    assert "another --agent" in benchmark(folder, "idle", "--controls", "--seed", 7).err


@pytest.mark.trial
def test_a_failure_in_a_batch_loses_only_the_life_that_caused_it(tmp_path, monkeypatch):
    worlds = Worlds(SHORT, SHORT.seeds(4))
    healths = [str(worlds.batch.world(life).kamis["max_health"][:10].sum()) for life in range(4)]
    assert len(set(healths)) == 4
    monkeypatch.setenv("UNLUCKY", " ".join(healths[:3]))
    played = benchmark(tmp_path, f"{AGENTS}:Unlucky", "--controls", "--timeout-s", 1, lives=4)
    errors = ["ValueError: out of <luck> (agents.py, line", "over 1 seconds", "status 3"]
    for number, (lost, error) in enumerate(zip(played.json["lost"], errors, strict=True), 1):
        assert (lost["life"], lost["role"], error in lost["error"], error in played.out) == (
            number,
            "own",
            True,
            True,
        )
    assert played.json["by_life"]["endings"] == ["lost", "lost", "lost", "horizon"]
    assert (played.code, played.json["by_life"]["profits_wei"], played.json["learns"]) == (
        0,
        [IDLE_WEI] * 4,
        False,
    )
    assert verify(tmp_path).code == 0


def test_a_model_is_capped_and_paid_for_outside_the_wallet_and_no_reply_is_bought_twice(tmp_path):
    turns = [
        [("search_reference", {"query": "strain"}), ("set_next_wake", {"minutes": 1440}), ("end_session", {})]
    ]
    with Provider(lambda turn, _: turns[turn]) as server:
        flags = (
            "--model",
            "openai-compatible:small",
            "--base-url",
            f"http://127.0.0.1:{server.server_port}/v1",
        )
        flags += "--prices", "1000,1000", "--budget-usd", 5
        result = benchmark(tmp_path, "", *flags, lives=1).json
        assert (result["inference"]["usd"], result["inference"]["tokens"], len(server.served)) == (
            5.25,
            5250,
            5,
        )
        assert (result["by_life"]["endings"], result["profit_wei"]) == (["budget"], -5 * 3 * 2 * 10**10)
        assert "lasts 28 days" in str(server.served[0]["messages"])
        (tmp_path / "lives/0001-own.json").unlink()
        assert (benchmark(tmp_path, "", *flags, lives=1).json, len(server.served)) == (result, 5)
    assert verify(tmp_path).code == 0


@pytest.mark.parametrize(
    ("agent", "flags", "message"),
    [
        ("", [], "Give an --agent"),
        ("lerner", [], "learner"),
        ("pretrained", [], 'spaces="v0"'),
        ("planner", [], "twin"),
        ("idle", ["--suite", "drift"], "drift-v1"),
        ("idle", ["--obs-mode", "text"], "flat"),
        ("idle", ["--timeout-s", 0], "timeout_s"),
        ("idle", ["--model", "openai:gpt-5"], "only a session agent"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, agent, flags, message):
    result = benchmark(tmp_path / "out", agent, *flags)
    assert (result.code, message in result.err, (tmp_path / "out").exists()) == (2, True, False)


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("")
    assert "Give --out a new one" in benchmark(tmp_path, "idle").err
    assert "holds no entry.json" in verify(tmp_path).err
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_submission_that_was_priced_at_the_first_tier_goes_on(tmp_path):
    model = LanguageModel.parse("openai:gpt-6-astra", "a model")
    entry = launch.new_entry(find_suite("drift-short-v1"), "llm", model, obs_mode="dict")
    stored = entry.model_dump(mode="json") | {"format": 1}
    assert stored["model"]["prices"].pop("tiers")
    (tmp_path / "entry.json").write_text(json.dumps(stored))
    assert launch.planned(tmp_path, entry).entry.model.prices.tiers is None
