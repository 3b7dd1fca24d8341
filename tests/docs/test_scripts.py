"""The benchmarks and scripts that the manual names. They run in a copy, since some write into the clone."""

import gzip
import re
import shutil

import pytest

from tests.docs.pages import ROOT, commands
from tests.docs.programs import run_script

GENERATED = ("docs", "kamigym/chain/data", "kamigym/world/data", "tests/replay/excerpts")
IN_REFERENCE = {"REFERENCE_FOLDER": ".", "GENESIS": "genesis.jsonl.gz"}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for name in ("benchmarks", "scripts", "contracts", *GENERATED):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in [ROOT / "node_modules", ROOT / "README.md", *ROOT.glob("tests/*.toml")]:
        (tmp_path / path.relative_to(ROOT)).symlink_to(path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(snippet, clone, request, *more):
    program, script, *arguments = snippet.words
    assert program in ("python", "python3"), "A variable that is set here would come after the imports."
    filled = [
        request.getfixturevalue("reference") / IN_REFERENCE[word]
        if re.fullmatch("[A-Z_]{2,}", word)
        else word
        for word in arguments
    ]
    return run_script(clone / script, *filled, *more)


def generated(root):
    paths = [path for name in GENERATED for path in (root / name).rglob("*") if path.is_file()]
    return {path.relative_to(root): path for path in paths}


def content(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("snippet", commands("benchmarks"), ids=lambda each: " ".join(each.words[1:]))
def test_a_benchmark_prints_figures(snippet, clone, request):
    assert re.search(r"\d", run(snippet, clone, request, "--quick"))


@pytest.mark.parametrize("snippet", commands("scripts"), ids=lambda each: " ".join(each.words[1:]))
def test_a_script_writes_what_is_in_the_repository(snippet, clone, request):
    ours, before = generated(ROOT), {name: path.stat().st_mtime_ns for name, path in generated(clone).items()}
    run(snippet, clone, request)
    written = {
        name: path for name, path in generated(clone).items() if path.stat().st_mtime_ns != before[name]
    }
    assert written
    assert [name for name, path in written.items() if content(path) != content(ours[name])] == []
