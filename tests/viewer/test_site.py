"""What `kamigym view` makes of its sources. No browser is needed."""

import contextlib
import json
import re
import sqlite3
import webbrowser

import pytest

from kamigym.viewer.diffs import workspace_diff
from tests.bench.provider import Provider
from tests.bench.runs import files, run
from tests.docs.pages import ROOT
from tests.support import command
from tests.viewer.sites import copies, data, own_entries, view

EVERY_FORMAT = "run-1", "run-2", "submission-1", "submission-2", "journal-1.sqlite", "journal-2.sqlite"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    before = files(copies(folder / "runs", *EVERY_FORMAT))
    assert view(folder / "site", folder / "runs").json["problems"] == []
    assert files(folder / "runs") == before
    return folder


def test_every_released_format_shows_with_the_figures_of_its_report_or_result(samples):
    entries = own_entries(samples / "site")
    assert {each["source"] for each in entries.values()} == {*EVERY_FORMAT}
    for name in ("run-1", "run-2"):
        arms = command("report", samples / "runs" / name, "--out", samples / "report.html", "--json").json[
            "arms"
        ]
        for number, arm in enumerate(arms, 1):
            entry = entries[f"{name}/arm-{number}"]
            assert entry["profit"] == pytest.approx(arm["mean_profit_wei"] / 1e15, abs=1e-5)
            assert (entry["sessions"], entry["verified"]) == (arm["sessions"] * entry["lives"], True)
    for name in ("submission-1", "submission-2"):
        result, entry = (
            json.loads((samples / "runs" / name / "result.json").read_text()),
            entries[f"{name}/own"],
        )
        assert (entry["score"], entry["verified"]) == (result["score"], True)
        assert entry["profit"] == pytest.approx(result["profit_wei"] / 1e15, abs=1e-5)
        assert result["fingerprint"] in entry["board"]


def test_a_site_names_no_folder_of_this_machine(samples):
    assert [name for name, held in files(samples / "site").items() if str(samples).encode() in held] == []


def test_the_baselines_are_always_there_with_the_manuals_scores(samples):
    index, manual = data(samples / "site", "index"), (ROOT / "docs/benchmark.md").read_text("utf-8")
    shown = {
        "`{name}` | {lives} | {score:.2f} ({0:.2f} to {1:.2f})".format(*each["scoreInterval"], **each)
        for each in index["entries"]
        if not each["source"]
        and each["world"] == "drift-v1"
        and each["lives"] == 100
        and each["scoreInterval"]
    }
    assert len(shown) == 5 and [row for row in shown if row not in manual] == []


def test_a_changed_result_is_not_verified_and_another_fingerprint_gets_another_table(tmp_path):
    runs = copies(tmp_path / "runs", "submission-2")
    result = json.loads((path := runs / "submission-2/result.json").read_text())
    path.write_text(json.dumps(result | {"score": 9, "fingerprint": "another"}))
    view(tmp_path / "site", runs)
    entry = own_entries(tmp_path / "site")["submission-2/own"]
    beside = [each for each in data(tmp_path / "site", "index")["entries"] if each["board"] == entry["board"]]
    assert (entry["verified"], {each["source"] for each in beside}) == (False, {"submission-2"})


@pytest.mark.parametrize(
    "pattern",
    ["run-2/run.json", "run-2/worlds/*/telemetry.jsonl", "submission-2/entry.json", "journal-2.sqlite"],
)
def test_a_damaged_file_is_named_and_the_rest_shows(tmp_path, pattern):
    runs = copies(tmp_path / "runs", "journal-1.sqlite", pattern.partition("/")[0])
    path = min(runs.glob(pattern))
    path.write_bytes(b"\xff{oops\n" + path.read_bytes()[100:])
    result = view(tmp_path / "site", runs)
    (problem,) = result.json["problems"]
    assert (result.code, path.name in problem, problem in result.err) == (0, True, True)
    assert data(tmp_path / "site", "index")["problems"] == [problem]
    assert "journal-1.sqlite" in {each["source"] for each in own_entries(tmp_path / "site").values()}


@pytest.mark.filterwarnings("ignore:The server of")
def test_a_renamed_arm_a_lost_table_a_lost_life_and_a_lost_transcript_are_named(tmp_path):
    runs = copies(tmp_path / "lives", "run-1", "journal-2.sqlite", "submission-2")
    (path := min(runs.glob("run-1/worlds/*/telemetry.jsonl"))).write_text(
        re.sub(r'"arm": ?"a"', '"arm":"z"', path.read_text())
    )
    with contextlib.closing(sqlite3.connect(runs / "journal-2.sqlite")) as database:
        database.execute("DROP TABLE transactions")
    (runs / "submission-2/lives/0001-own.json").unlink()
    with Provider(lambda *_: [("end_session", {})]) as server:
        run(runs, f'days = 0.01\n[[arms]]\nname = "m"\nmodel = {server.model()}')
    min(runs.glob("run/**/session-*.jsonl")).unlink()
    problems = " ".join(view(tmp_path / "site", tmp_path).json["problems"])
    names = "no arm 'z'", "journal-2.sqlite", "0001-own.json", "session-0001.jsonl"
    assert [name for name in names if name not in problems] == []


def test_a_wipe_and_the_agents_death_are_shown(tmp_path):
    text = 'days = 1\n[[arms]]\nname = "a"\nagent = "apprentice"\nmemory = false\nusd_per_session = 10'
    assert (run(tmp_path, text).code, view(tmp_path / "site", tmp_path / "run").code) == (0, 0)
    life, part = (data(tmp_path / "site", f"run/arm-1/seed-0/{name}") for name in ("life", "from-1"))
    assert (life["marks"][-1]["kind"], "its next session needed" in life["why"]) == ("end", True)
    second = part["sessions"][1]
    assert ("wipes its memory" in second["steps"][0]["text"], second["workspace"][0]["change"]) == (
        True,
        "added",
    )


def test_a_build_restores_its_own_files_and_removes_no_others(tmp_path):
    runs, site = copies(tmp_path / "runs", "journal-2.sqlite"), tmp_path / "site"
    view(site, runs)
    theirs = copies(site / "data/mine", "journal-1.sqlite")
    whole = files(site)
    min(site.glob("data/journal*/**/life.js")).unlink()
    assert (view(site, runs).code, view(site, theirs).code, files(site) == whole) == (0, 2, True)


def test_an_unfinished_run_shows_as_far_as_it_got_and_a_new_build_follows_it(tmp_path):
    runs, site = copies(tmp_path / "runs", "run-2"), tmp_path / "site"
    whole = (path := min(runs.glob("run-2/worlds/*/telemetry.jsonl"))).read_bytes()
    path.write_bytes(whole[: whole.index(b'"session_end"')])
    assert view(site, runs).json["problems"] == []
    assert not all(each["isFinished"] for each in own_entries(site).values())
    path.write_bytes(whole)
    view(site, runs)
    assert all(each["isFinished"] for each in own_entries(site).values())


def test_a_folder_with_other_files_is_left_alone_and_a_missing_source_is_named(tmp_path):
    runs = copies(tmp_path / "runs", "journal-2.sqlite")
    before, refused, missing = files(runs), view(runs, runs), view(tmp_path / "site", tmp_path / "rums")
    assert (refused.code, "--out a new one" in refused.err, files(runs)) == (2, True, before)
    assert (missing.code, "rums" in missing.err, (tmp_path / "site").exists()) == (2, True, False)


def test_without_out_the_site_is_in_the_cache_and_is_opened(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(webbrowser, "open", opened.append)
    command("view", copies(tmp_path / "runs", "journal-2.sqlite"))
    assert opened == [page.as_uri() for page in tmp_path.glob("cache/sites/*/index.html")] != []


def test_a_diff_has_each_kind_of_change_and_finds_the_place_in_a_long_line():
    long = "x" * 5000
    before = {"a": "1\n2", "gone": "g", "json": f"{long}old", "same": "s\nt"}
    after = {"a": "1\n3", "json": f"{long}new", "new": "n", "same": "s\nt"}
    found = {each["path"]: (each["change"], each["lines"][1:]) for each in workspace_diff(before, after)}
    assert found == {
        "a": ("changed", [" 1", "-2", "+3"]),
        "gone": ("deleted", ["-g"]),
        "json": ("changed", [f"-…{long[:60]}old", f"+…{long[:60]}new"]),
        "new": ("added", ["+n"]),
        "same": ("same", [" t"]),
    }


@pytest.mark.parametrize("name", ["dist/uPlot.iife.min.js", "dist/uPlot.min.css", "LICENSE"])
def test_the_charting_library_is_as_it_was_published(name):
    if not (published := ROOT / "node_modules/uplot" / name).exists():
        pytest.skip("needs `npm install`")
    shipped = published.name.replace("LICENSE", "uPlot.LICENSE.txt")
    assert (ROOT / "kamigym/viewer/static/vendor" / shipped).read_bytes() == published.read_bytes()
