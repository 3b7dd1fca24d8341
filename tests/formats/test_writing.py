"""A write that fails half-way, or a process that is killed in one, leaves what was there."""

import contextlib
import dataclasses
import itertools
import os
import resource
import shutil
import stat
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from kamigym import ConfigError
from kamigym.agents.checkpoint import Checkpoint
from kamigym.bench.folder import Run
from kamigym.bench.history import count_actions, write_blocks
from kamigym.chain.sending.journal import Journal
from kamigym.errors import KamiError
from kamigym.files import JsonLines, write_text
from kamigym.training.folder import read_state
from kamigym.world.snapshots.snapshot import Origin, load_snapshot, save_snapshot
from kamigym.wrappers import Sessions
from tests.formats.table import FORMATS, IDENTITY, SAMPLES


@contextlib.contextmanager
def disk_full_at(size_bytes):
    """The system takes this much of any file, and then fails."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"
    }


def _snapshot_writer(path):
    origin, loaded = Origin(chain_id=1, world="0x1", block=1, account="0x1", **_WALLETS), load_snapshot(path)
    return lambda: save_snapshot(path, origin, *loaded)


def _life_writer(path):
    life = Sessions.load(path)
    return lambda: life.save(path)


def _retrained(folder):
    """Each of its three files differs from the folder's."""
    old, state = Checkpoint.load(folder), read_state(folder)
    description = old.description.model_copy(update={"ruleset": "new"})
    new = dataclasses.replace(
        old, description=description, arrays={name: 1 + 0 * old.arrays[name] for name in old.arrays}
    )
    return lambda: new.save(folder, state | {"updates": state["updates"] + 1})


def _journal_writer(path):
    def write():
        with contextlib.closing(Journal.open(path, IDENTITY, writing=True)) as journal:
            journal.set_fact("books", "x" * 50_000)

    return write


def _blocks_writer(folder):
    rows = pq.read_table(folder).to_pylist()
    return lambda: write_blocks(folder, range(1, 14), rows)


_WALLETS = {"owner_wei": 0, "operator_wei": 0}
_WRITERS = {
    "snapshot-2": _snapshot_writer,
    "life": _life_writer,
    "learner": _retrained,  # the disk fills up after the smaller policy.npz is written
    "journal-3": _journal_writer,
    "blocks": _blocks_writer,
    "run": lambda folder: Run.load(folder).save,
}


@pytest.mark.parametrize("key", _WRITERS)
def test_a_full_disk_leaves_the_old_files_and_no_others(key, tmp_path):
    given, path = FORMATS[key].copy(tmp_path)
    write, before = _WRITERS[key](given), contents(tmp_path)
    words = f"Cannot write .*{given.name}.*Check the disk"
    with pytest.raises(KamiError, match=words), disk_full_at(path.stat().st_size // 2):
        write()
    assert contents(tmp_path) == before


def test_a_file_reaches_the_disk_before_it_replaces_another_and_keeps_its_mode(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_text("old")
    path.chmod(0o600)
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((stat.S_ISDIR(os.fstat(file).st_mode), path.read_text()))
    )
    write_text(path, "new")
    assert synced == [(False, "old"), (True, "new")]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_checkpoint_that_is_killed_at_any_rename_is_wholly_old_or_wholly_new(tmp_path, monkeypatch):
    folder, _ = FORMATS["learner"].copy(tmp_path)
    write, numbers, replace = _retrained(folder), itertools.count(), Path.replace

    def copying_first(path, target):
        shutil.copytree(folder, tmp_path / f"killed-{next(numbers)}")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copying_first)
        write()
    ages = []
    for left in [*sorted(tmp_path.glob("killed-*")), folder]:
        checkpoint = Checkpoint.load(left)
        is_new = checkpoint.description.ruleset == "new"
        assert (checkpoint.arrays["kami_bias"][0] == 1, read_state(left)["updates"] == 2) == (is_new, is_new)
        ages.append(is_new)
        checkpoint.save(left)
        assert {path.name for path in left.iterdir()} == {
            path.name for path in (SAMPLES / folder.name).iterdir()
        }
    assert ages == [False, True, True, True, True]


def test_a_history_is_written_with_checksums(tmp_path):
    folder, path = FORMATS["blocks"].copy(tmp_path)
    _blocks_writer(folder)()
    assert count_actions(folder) == 3
    path.write_bytes(path.read_bytes().replace(b"harvest_st", b"harvest_sT", 1))
    with pytest.raises(ConfigError, match="damaged"):
        count_actions(folder)


def entries(log):
    return [entry for _, entry in log.read()]


@pytest.mark.parametrize("torn", [b"{", b'{"n": 2}', b"\0\0\0"])
def test_a_torn_last_line_is_dropped_by_the_next_append(torn, tmp_path):
    (path := tmp_path / "log").write_bytes(b'{"n": 1}\n' + torn)
    with contextlib.closing(JsonLines(path)) as log:
        assert entries(log) == [{"n": 1}]
        log.append({"n": 3})
    assert path.read_bytes() == b'{"n": 1}\n{"n": 3}\n'


def test_a_log_goes_on_after_a_full_disk(tmp_path):
    with contextlib.closing(JsonLines(tmp_path / "log")) as log:
        log.append({"n": 1})
        with pytest.raises(ConfigError, match="Check the disk"), disk_full_at(12):
            log.append({"n": 2})
        assert log.path.read_bytes() == b'{"n": 1}\n{"n'
        log.append({"n": 3})
        assert entries(log) == [{"n": 1}, {"n": 3}]
