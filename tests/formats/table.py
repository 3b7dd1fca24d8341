"""Every file that kamigym reads: a sample that a release wrote, and what a user does with it."""

import contextlib
import functools
import operator
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import kamigym
from kamigym.agents import checkpoint
from kamigym.bench import folder, history, manifest
from kamigym.bench.report import write_report
from kamigym.benchmark import folder as submission
from kamigym.benchmark import verification
from kamigym.chain.account.books import Saved
from kamigym.chain.sending import journal_file
from kamigym.chain.sending.journal import Journal
from kamigym.envs import saved_life
from kamigym.files import json_lines
from kamigym.replay import recording
from kamigym.spaces import table
from kamigym.training.folder import read_state
from kamigym.world.scenarios import scenario
from kamigym.world.snapshots import snapshot
from kamigym.wrappers import Sessions
from tests.formats.documents import ARRAYS, JSON, LINES, PARQUET, SQLITE, TOML, Syntax
from tests.support import make

SAMPLES = Path(__file__).parents[1] / "samples"
IDENTITY = {
    "chain_id": 31337,
    "world": "0x4b414d4900000000000000000000000000000000",
    "account": "0x56d92167892266d1a118b7059e033f70ba9999c6",
}
TELEMETRY = "worlds/arm-1-seed-0/telemetry.jsonl"
BLOCKS = "blocks-000000000001-000000000013.parquet"


def play(env, steps=30):
    """Legal actions, and every few steps a night for the rivals."""
    random = np.random.default_rng(0)
    for step in range(steps):
        legal = np.flatnonzero(env.unwrapped.action_masks())
        env.step(table.ACTIONS["wait", 8 * 3600] if step % 5 == 4 else int(random.choice(legal)))
    return env


def play_world(path):
    return play(make(scenario=path, verbs="full", obs_mode="flat"))


def go_on_living(path):
    env = play(Sessions.load(path))
    env.reset()


def open_journal(path):
    """As a dry run does, and then as an env with a key."""
    for writing in (False, True):
        _use_journal(path, writing)


def _use_journal(path, writing):
    with contextlib.closing(Journal.open(path, IDENTITY, writing=writing)) as journal:
        if (books := journal.fact("books")) is not None:
            Saved.parse(books, str(path))
        totals = [*journal.fees(), *journal.spending(), journal.paid_wei()]
        totals += [journal.next_nonce(entry.signer) for entry in journal.unsettled()]
        assert all(type(total) is int for total in totals)
        assert all(isinstance(receipt["logs"], list) for receipt in journal.receipts_since(0))


def choose(path):
    policy = kamigym.load_agent(path)
    spaces = policy.description.spaces
    with np.errstate(all="ignore"):
        action = policy(np.ones(spaces.observation_size, np.float32), np.ones(spaces.action_count, np.int8))
    assert 0 <= action < spaces.action_count


def report(path):
    run = folder.Run.load(path)
    write_report(run, path.parent / "report.html")


def verify(path):
    """A forged figure is an answer, and no error."""
    return verification.verify(submission.SubmissionFolder.load(path))


def read_history(path):
    return history.read_identity(path), history.count_actions(path)


_RECORDING = "../replay/excerpts/quests-1.jsonl.gz"
_COMMANDS = {
    play_world: ("eval", "--agent", "idle", "--scenario"),
    manifest.load_manifest: ("run", "--out", "run"),
    recording.read_recording: ("replay",),
    recording.read_genesis: ("replay", SAMPLES / _RECORDING, "--genesis"),
    open_journal: ("audit", "--journal"),
    choose: ("eval", "--agent"),
    read_state: ("train", "--resume"),
    report: ("report",),
    verify: ("verify",),
}


class Format(NamedTuple):
    name: str
    """As in docs/formats.md."""
    sample: str
    member: str
    """The file, if the sample is a folder."""
    syntax: Syntax
    use: Callable
    newest: int
    limit_bytes: int | None
    version_at: tuple = ("format",)
    """Where the document has its version. Empty if another file of the folder has it."""

    @property
    def command(self):
        """The words before its path, if a command reads it without a node."""
        return _COMMANDS.get(self.use, ())

    def copy(self, parent):
        """The path that a user gives, and that of the file."""
        source = SAMPLES / self.sample
        given = Path((shutil.copytree if self.member else shutil.copyfile)(source, parent / source.name))
        return given, given / self.member

    def version(self):
        """The sample's."""
        with tempfile.TemporaryDirectory() as parent:
            return functools.reduce(
                operator.getitem, self.version_at, self.syntax.load(self.copy(Path(parent))[1])
            )

    def changed(self, parent, place, value):
        given, path = self.copy(parent)
        document = part = self.syntax.load(path)
        for key in place[:-1]:
            part = part[key]
        part[place[-1]] = value
        self.syntax.dump(document, path)
        return given


def _of_checkpoint(version, member, use=choose):
    syntax, limit_bytes, version_at = ARRAYS, checkpoint.MAX_ARRAY_BYTES, ()
    if member.endswith(".json"):
        syntax, limit_bytes, version_at = JSON, checkpoint.MAX_DESCRIPTION_BYTES, ("format",)
    return Format(
        member, f"checkpoint-{version}", member, syntax, use, checkpoint.FORMAT, limit_bytes, version_at
    )


_SNAPSHOT = "", JSON, play_world, snapshot.FORMAT, scenario.MAX_SNAPSHOT_BYTES
_LIFE = "", ARRAYS, go_on_living, saved_life.FORMAT, saved_life.MAX_BYTES, ("life.json", "format")
_JOURNAL = "", SQLITE, open_journal, journal_file.FORMAT, journal_file.MAX_BYTES
_SUBMITTED = JSON, verify, submission.FORMAT
_REPLAYED = recording.FORMAT, recording.MAX_TEXT_BYTES, (0, "format")
FORMATS = {
    "scenario": Format(
        "scenario", "scenario-1.toml", "", TOML, play_world, scenario.FORMAT, scenario.MAX_FILE_BYTES
    ),
    "manifest": Format(
        "manifest",
        "manifest-1.toml",
        "",
        TOML,
        manifest.load_manifest,
        manifest.FORMAT,
        manifest.MAX_FILE_BYTES,
    ),
    "snapshot-1": Format("snapshot", "snapshot-1.json.gz", *_SNAPSHOT),
    "snapshot-2": Format("snapshot", "snapshot-2.json.gz", *_SNAPSHOT),
    "snapshot-3": Format("snapshot", "snapshot-3.json.gz", *_SNAPSHOT),
    "life": Format("life", "life-1.npz", *_LIFE),
    "life-2": Format("life", "life-2.npz", *_LIFE),
    "recording": Format("recording", _RECORDING, "", LINES, recording.read_recording, *_REPLAYED),
    "genesis": Format("genesis", "genesis-1.jsonl", "", LINES, recording.read_genesis, *_REPLAYED),
    "journal-1": Format("journal", "journal-1.sqlite", *_JOURNAL),
    "journal-2": Format("journal", "journal-2.sqlite", *_JOURNAL),
    "journal-3": Format("journal", "journal-3.sqlite", *_JOURNAL),
    "checkpoint-1": _of_checkpoint(1, "checkpoint.json"),
    "policy-1": _of_checkpoint(1, "policy.npz"),
    "checkpoint-2": _of_checkpoint(2, "checkpoint.json"),
    "policy-2": _of_checkpoint(2, "policy.npz"),
    "learner": _of_checkpoint(2, "learner.npz", read_state),
    "checkpoint-3": _of_checkpoint(3, "checkpoint.json"),
    "policy-3": _of_checkpoint(3, "policy.npz"),
    "learner-3": _of_checkpoint(3, "learner.npz", read_state),
    "run": Format("run.json", "run-1", "run.json", JSON, report, folder.FORMAT, folder.MAX_DESCRIPTION_BYTES),
    "run-2": Format(
        "run.json", "run-2", "run.json", JSON, report, folder.FORMAT, folder.MAX_DESCRIPTION_BYTES
    ),
    "telemetry": Format(
        "telemetry.jsonl", "run-1", TELEMETRY, LINES, report, folder.FORMAT, json_lines.MAX_LINE_BYTES, ()
    ),
    "entry": Format(
        "entry.json", "submission-1", "entry.json", *_SUBMITTED, submission.MAX_DESCRIPTION_BYTES
    ),
    "result": Format(
        "result.json", "submission-1", "result.json", *_SUBMITTED, submission.MAX_DESCRIPTION_BYTES
    ),
    "played": Format(
        "lives/*.json", "submission-1", "lives/0001-own.json", *_SUBMITTED, submission.MAX_LIFE_BYTES
    ),
    "entry-2": Format(
        "entry.json", "submission-2", "entry.json", *_SUBMITTED, submission.MAX_DESCRIPTION_BYTES
    ),
    "result-2": Format(
        "result.json", "submission-2", "result.json", *_SUBMITTED, submission.MAX_DESCRIPTION_BYTES
    ),
    "played-2": Format(
        "lives/*.json", "submission-2", "lives/0001-own.json", *_SUBMITTED, submission.MAX_LIFE_BYTES
    ),
    "history": Format(
        "_history.json",
        "history-1",
        "_history.json",
        JSON,
        read_history,
        history.FORMAT,
        history.MAX_DESCRIPTION_BYTES,
    ),
    "blocks": Format(
        "blocks-*.parquet", "history-1", BLOCKS, PARQUET, read_history, history.FORMAT, None, ()
    ),
}


def each_format(wanted=lambda form: True):
    chosen = {key: form for key, form in FORMATS.items() if wanted(form)}
    return pytest.mark.parametrize("form", chosen.values(), ids=chosen)
