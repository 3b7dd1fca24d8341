"""A run or a submission can be published and moved as it is, and an old one keeps its rules."""

import contextlib
import shutil
import sys

import pytest

from kamigym.bench.external import ExternalArm, find_trial
from kamigym.bench.folder import Run
from kamigym.bench.private_paths import without_folders
from kamigym.benchmark.folder import SubmissionFolder
from kamigym.benchmark.launch import new_entry, planned
from kamigym.benchmark.parts import _described
from kamigym.benchmark.sessions import config_of
from kamigym.benchmark.suites import SUITES
from kamigym.harness.config import LanguageModel
from tests.bench.runs import files, run
from tests.formats.table import SAMPLES
from tests.support import scenario_file


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("No such file: '/data/Ann Lee/x.pt'", "No such file: '.../x.pt'"),
        ("Cannot write /srv/ann/run.sqlite: full", "Cannot write .../run.sqlite: full"),
        (r"at C:\Users\ann\x.py, file:///srv/ann/y", "at .../x.py, file://.../y"),
        ("http://127.0.0.1:80/v1/chat, org/model, 3/4/5 and a/b/c.md",) * 2,
    ],
)
def test_an_error_keeps_only_the_last_name_of_a_path(text, public):
    assert without_folders(text) == public


def test_a_run_names_no_folder_and_is_served_and_resumed_after_a_move(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", [*sys.path])
    (home := tmp_path / "private").mkdir()
    shutil.copytree(SAMPLES.parents[1] / "kamigym/agents/pretrained", trained := home / "trained")
    (home / "beside_it.py").write_text("def rest(observation, mask):\n    return 0\n")
    text = f'days = 0.1\nshared_world = true\nscenario = "{scenario_file(home, "[party]")}"\n'
    for name, agent in (("a", "external"), ("b", trained), ("c", "beside_it:rest")):
        text += f'[[arms]]\nname = "{name}"\nagent = "{agent}"\n'
    assert run(home, text).code == 0
    shutil.move(home / "run", moved := tmp_path / "moved")
    sys.path.remove(str(home))
    del sys.modules["beside_it"]
    loaded = Run.load(moved).with_recalled_sources()
    with contextlib.closing(ExternalArm(loaded, find_trial(loaded, None, None), {})) as arm:
        arm.open()
        assert [arm.call("end_session", {}).ok for _ in range(4)] == [True, True, True, False]
    assert [each["endings"] for each in run(home, text, out=moved).json["arms"]] == [{"t_max": 1}] * 3
    assert [name for name, content in files(moved).items() if b"private" in content] == []


def test_a_submission_names_no_folder_and_is_resumed_with_the_same_flags(tmp_path):
    model = LanguageModel(provider="openai", name=f"{tmp_path}/m.gguf", prices={"input": 1, "output": 1})
    entry = new_entry(SUITES["drift-short-v1"], str(tmp_path / "trained"), model, obs_mode="flat")
    (tmp_path / "entry.json").write_text(stored := planned(tmp_path, entry).entry.model_dump_json())
    assert (planned(tmp_path, entry).entry.agent, tmp_path.name in stored) == (".../trained", False)
    with pytest.raises(OSError) as lost:
        (tmp_path / "weights.pt").read_bytes()
    assert "'.../weights.pt'" in _described(lost.value)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_run_resumes_with_the_cap_rules_that_it_began_with(tmp_path, version):
    folder = shutil.copytree(SAMPLES / f"run-{version}", tmp_path / "run")
    log = folder / "worlds/arm-1-seed-0/telemetry.jsonl"
    whole = log.read_text()
    log.write_text(whole[: len(whole) // 2])
    text = 'days = 0.3\n[[arms]]\nname = "a"\n' + 'stand_in = "scripted"' * (version == 2)
    assert run(tmp_path, text).json["arms"][0]["endings"] == {"t_max": 1}
    stored = Run.load(folder)
    assert stored.config_of(stored.manifest.arms[0]).cap_rules == version
    assert log.read_text().startswith(whole[: len(whole) // 4])
    assert config_of(SubmissionFolder.load(SAMPLES / f"submission-{version}")).cap_rules == version
    assert str(tmp_path) not in (folder / "run.json").read_text()
