"""Numba's cache, tried on a copy of the package that holds a toy engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kamigym

pytestmark = pytest.mark.slow

RULE = """
from kamigym.jit.compile import kernel
BONUS = {bonus}
@kernel
def rule(x: int) -> int:
    return x + BONUS
"""
ENTRY = """
from numpy import int64
from kamigym.engine.rule import rule
from kamigym.jit.compile import entry
from kamigym.jit.memory import viewer
from kamigym.jit.store import Block, Store, record
class Toy(Store):
    SCALARS, TABLES = {}, {"rows": record(x=int64)}
as_toy = viewer(Toy)
@entry
def run(block: Block, row: int) -> int:
    return rule(as_toy(block).rows[row].x + 1)
"""


@pytest.fixture
def package(tmp_path):
    root, source = tmp_path / "kamigym", Path(kamigym.__file__).parent
    shutil.copytree(source / "jit", root / "jit", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source / "errors.py", root)
    for folder in ("engine", "sim"):
        (root / folder).mkdir()
    (root / "__init__.py").touch()
    (root / "engine" / "rule.py").write_text(RULE.format(bonus=3))
    (root / "sim" / "toy.py").write_text(ENTRY)
    return root


def run(package, row=0, **variables):
    code = f"from kamigym.sim.toy import *; print(run(Toy.allocate(rows=1).block, {row}))"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA")} | variables
    return subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=package.parent,
        env=environment,
        capture_output=True,
        text=True,
    )


def test_a_rule_changed_in_another_file_is_not_served_from_the_cache(package):
    first, second = run(package), run(package)
    (package / "engine" / "rule.py").write_text(RULE.format(bonus=32))
    changed = run(package)

    assert [result.stdout for result in (first, second, changed)] == ["4\n", "4\n", "33\n"]
    assert ["compiling" in result.stderr for result in (first, second, changed)] == [True, False, True]


def test_two_copies_of_the_same_sources_share_a_cache_folder(package, tmp_path):
    other = shutil.copytree(package, tmp_path / "elsewhere" / "kamigym")
    results = [run(copy, NUMBA_CACHE_DIR=str(tmp_path / "cache")) for copy in (package, other)]

    assert [result.stdout for result in results] == ["4\n", "4\n"]
    assert ["compiling" in result.stderr for result in results] == [True, False]


def test_with_no_writable_cache_folder_it_compiles_and_says_so(package):
    blocker = package / "sim" / "__pycache__"
    blocker.touch()  # a file where a folder must be stops root too
    result = run(package, HOME=str(blocker), XDG_CACHE_HOME=str(blocker), LOCALAPPDATA=str(blocker))

    assert result.stdout == "4\n"
    assert "NUMBA_CACHE_DIR" in result.stderr


def test_a_damaged_cache_is_compiled_again(package):
    run(package)
    for path in (package / "sim" / "__pycache__").iterdir():
        path.write_bytes(path.read_bytes()[:40])

    assert run(package).stdout == "4\n"
    assert "compiling" not in run(package).stderr


@pytest.mark.parametrize("row", [1, -2])
def test_numbas_bounds_checks_reach_the_tables_of_a_store(package, row):
    assert "IndexError" in run(package, row, NUMBA_BOUNDSCHECK="1").stderr


def test_a_file_that_an_entry_does_not_import_can_change_without_a_compile(package):
    run(package)
    (package / "engine" / "unused.py").write_text("BONUS = 5")

    assert "compiling" not in run(package).stderr


def test_numbas_switch_for_plain_python_is_refused_by_name(package):
    assert "Unset NUMBA_DISABLE_JIT" in run(package, NUMBA_DISABLE_JIT="1").stderr


@pytest.mark.parametrize("module", ["sim.step", "spaces.layouts", "spaces.dict_actions", "engine.dispatch"])
def test_an_entrys_digest_covers_every_file_that_its_module_runs(module):
    code = f"""
import sys, kamigym
before = set(sys.modules)
import kamigym.{module} as module
from kamigym.jit.cache import sources_of
run = {{sys.modules[name].__file__ for name in sys.modules.keys() - before if name.startswith("kamigym")}}
print(len(run) > 30, run - set(map(str, sources_of(module.__file__))))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True set()\n"
