"""The benchmarks and scripts that the manual names. They run in a copy, since some write into the clone."""

import contextlib
import gzip
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import ROOT, commands
from tests.docs.programs import run_script
from tests.support import command

GENERATED = (
    "docs",
    "kamigym/benchmark/data",
    "kamigym/chain/local/data",
    "kamigym/viewer",
    "kamigym/world/rules/data",
    "tests/replay/excerpts",
)
IN_REFERENCE = {"REFERENCE_FOLDER": ".", "GENESIS": "genesis.jsonl.gz"}
COMPILER, RELEASE_CHECK = "scripts/compile_contracts.py", "scripts/check_release.py"


def each_of(snippets):
    return pytest.mark.parametrize("snippet", snippets, ids=lambda each: " ".join(each.words[1:]))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for name in ("benchmarks", "scripts", *GENERATED):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in [ROOT / "node_modules", ROOT / "package.json", *ROOT.glob("tests/*.toml")]:
        (tmp_path / path.relative_to(ROOT)).symlink_to(path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def arguments(snippet, request):
    """One that needs the full recordings skips its test where they are missing."""
    return [
        request.getfixturevalue("reference") / IN_REFERENCE[word] if word in IN_REFERENCE else word
        for word in snippet.words[2:]
    ]


def generated(root):
    paths = [path for name in GENERATED for path in (root / name).rglob("*") if path.is_file()]
    return {path.relative_to(root): path for path in paths}


def content(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@each_of(commands("benchmarks"))
def test_a_benchmark_imports_and_has_the_manuals_flags(snippet):
    usage = run_script(ROOT / snippet.words[1], "--help")
    assert [word for word in (*snippet.words, "--quick") if word.startswith("--") and word not in usage] == []


@pytest.mark.trial
@each_of(commands("benchmarks"))
def test_a_benchmark_prints_figures(snippet, clone, request):
    """In a process of its own, since it may set threads, variables or Numba's options."""
    paths = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    done = subprocess.run(
        [sys.executable, snippet.words[1], *arguments(snippet, request), "--quick"],
        env=os.environ | {"PYTHONPATH": paths} | snippet.variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, bool(re.search(r"\d", done.stdout))) == (0, True), done.stdout + done.stderr


@each_of([each for each in commands("scripts") if each.words[1] not in (COMPILER, RELEASE_CHECK)])
def test_a_script_writes_what_is_in_the_repository(snippet, clone, request):
    for path in generated(clone).values():
        os.utime(path, (0, 0))
    run_script(clone / snippet.words[1], *arguments(snippet, request))
    written = [name for name, path in generated(clone).items() if path.stat().st_mtime]
    assert written and [name for name in written if content(clone / name) != content(ROOT / name)] == []


def test_the_compiler_writes_the_code_of_the_contracts_beside_it(clone):
    """Of three empty ones, since the real ones take half a minute."""
    source = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.0;\n"
    (clone / "contracts/store").mkdir(parents=True)
    names = "World", "Emitter", "Component"
    (clone / "contracts/store/Columns.sol").write_text(source + "".join(f"contract {n} {{}}" for n in names))
    run_script(clone / COMPILER)
    assert 0 < len(json.loads((clone / "kamigym/chain/local/data/devnet.json").read_text())["world"]) < 100


@each_of([each for each in commands("bootstrap.py") if each.words[2] == "test"])
def test_bootstrap_checks_and_then_runs_the_tests_that_were_asked_for(snippet, monkeypatch):
    """Nothing is started, as this is the command that runs this test."""
    main, ran, installs = runpy.run_path(str(ROOT / "bootstrap.py"))["main"], [], []
    main.__globals__.update(
        install_dev_tools=lambda: None,
        install=lambda *_, besides=(), **__: installs.extend(besides),
        run=lambda program, *words, **_: ran.append(" ".join([Path(program).name, *words])),
    )
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: contextlib.nullcontext())
    main(*snippet.words[2:])
    is_lowest, is_quick = "--lowest" in snippet.words, bool({"--quick", "--lowest"} & {*snippet.words})
    assert ("-m pytest" in ran[-1], "not slow" in ran[-1], "--quick" in ran[-1]) == (True, is_quick, False)
    assert ("mkdocs build" in ran) == (not is_lowest)
    assert ("mypy" in ran, any(line.startswith("numba==") for line in installs)) == (not is_lowest, is_lowest)
    assert "\npython3 bootstrap.py test\n" in (ROOT / ".ci/run").read_text("utf-8")


@pytest.mark.slow
@each_of([each for each in commands("bootstrap.py") if each.words[2] == "train"])
def test_bootstrap_installs_and_then_trains(snippet, tmp_path, monkeypatch):
    """Installing is left out, as it would change the venv that is in use."""
    main, done = runpy.run_path(str(ROOT / "bootstrap.py"))["main"], []
    steps = {
        "install": done.append,
        "run": lambda program, *words: done.append((Path(program).name, command(*words).code)),
    }
    main.__globals__.update(steps)
    monkeypatch.chdir(tmp_path)
    main(*snippet.words[2:], "--steps", "1", "--episodes", "1", "--horizon-days", "0.1")
    assert done == ["learn", ("kamigym", 0)]
    assert (tmp_path / "runs/ppo-1/profit.png").stat().st_size
