"""A benchmark's submission, for the site: the agent's own lives, and those of each control."""

import contextlib
import functools
import io
from dataclasses import dataclass, field
from pathlib import Path

from kamigym.bench.private_paths import without_folders
from kamigym.benchmark.folder import FORMAT, MAX_DESCRIPTION_BYTES, RESULT_FILE, SubmissionFolder
from kamigym.benchmark.lives import FROZEN, INFORMED, OWN, PlayedLife, Role
from kamigym.benchmark.references import daily_terms
from kamigym.benchmark.scoring import counted_profits_wei, inference_of
from kamigym.benchmark.verification import verify
from kamigym.errors import printable
from kamigym.files import read_json
from kamigym.files.model import Outline
from kamigym.units import DAY_S, MILLI_ETH_WEI
from kamigym.viewer.baselines import board_of, fingerprint_of
from kamigym.viewer.benchmark_lives import write_life
from kamigym.viewer.data_files import Json, rounded
from kamigym.viewer.entries import MILLI_ETH, curve_of, life_row, write_entry
from kamigym.viewer.sources import DAMAGE, Findings, SiteSource

_LIVES_A_TASK, _SHOWN_FAULTS = 5, 5


class _ResultOutline(Outline):
    fingerprint: str
    score: float | None
    ci95: list[float] | None
    learns: bool | None


@dataclass
class _ReadLives:
    lives: list[tuple[Role, PlayedLife | None, Json]] = field(default_factory=list)
    """One that is under way has only its telemetry."""
    problems: list[str] = field(default_factory=list)
    faults: list[str] | None = None
    """Of the whole submission, if this task verified it."""


def _read_lives(source: SiteSource, out: Path, numbers: range) -> _ReadLives:
    submission, found = SubmissionFolder.load(source.path), _ReadLives()
    for number, role in ((number, role) for number in numbers for role in submission.roles):
        path = submission.folder / f"{submission.place_of(number, role)}.json"

        def complain(error: Exception, path: Path = path) -> None:
            found.problems.append(source.problem(error, path))

        try:
            life = submission.read(number, role) if submission.has(number, role) else None
            counts = write_life(submission, number, role, life, out / role / f"life-{number + 1}", complain)
        except DAMAGE as error:
            complain(error)
            continue
        if life:
            (profit_wei,), days = counted_profits_wei([life], submission.suite), life.outcome.lived_s / DAY_S
            counts |= {"ending": life.ending, "days": days, "profit": rounded(profit_wei, MILLI_ETH_WEI)}
            life = life.model_copy(update={"actions": (), "calls": ()})
        if counts:
            name = f"life-{number + 1}" * ("sessions" in counts)
            found.lives.append((role, life, life_row(name, submission.seeds[number], **counts)))
    return found


def _verify(source: SiteSource) -> _ReadLives:
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # its own progress bar
            return _ReadLives(
                faults=[printable(fault) for fault in verify(SubmissionFolder.load(source.path))]
            )
    except DAMAGE as error:
        return _ReadLives(problems=[source.problem(error)], faults=[source.problem(error)])


class BenchmarkSource:
    def __init__(self, source: SiteSource, out: Path) -> None:
        self._source, self._out, self._submission = source, out, SubmissionFolder.load(source.path)
        self._problems = list[str]()
        self._result = dict[str, object]()
        numbers = range(self._submission.entry.lives)
        if (path := source.path / RESULT_FILE).exists():
            try:
                stated = read_json(path, FORMAT, MAX_DESCRIPTION_BYTES)
                self._result = _ResultOutline.parse(stated, str(path), "Restore it.").model_dump()
            except DAMAGE as error:
                self._problems.append(source.problem(error, path))
        self.tasks = [functools.partial(_verify, source)] * bool(self._result) + [
            functools.partial(_read_lives, source, out, numbers[start : start + _LIVES_A_TASK])
            for start in numbers[::_LIVES_A_TASK]
        ]

    def findings(self, parts: list[_ReadLives]) -> Findings:
        faults = next((part.faults for part in parts if part.faults is not None), None)
        by_role = {
            role: [(life, row) for part in parts for each, life, row in part.lives if each == role]
            for role in self._submission.roles
        }
        entries = [self._entry(role, by_role, faults) for role in by_role]
        return Findings(entries, self._problems + [problem for part in parts for problem in part.problems])

    def _fingerprint(self) -> str:
        """An unfinished entry with its own references has none yet, and so a board of its own."""
        submission = self._submission
        known = (
            "" if submission.plays_references else fingerprint_of(submission.suite, submission.entry.lives)
        )
        return str(self._result.get("fingerprint") or known)

    def _entry(
        self, role: Role, by_role: dict[Role, list[tuple[PlayedLife | None, Json]]], faults: list[str] | None
    ) -> Json:
        suite, entry, source = self._submission.suite, self._submission.entry, self._source
        lives, is_reference = [life for life, _ in by_role[role] if life], role in (FROZEN, INFORMED)
        played = [life for life in lives if life.ending != "unplayed"]
        balances = daily_terms(played, suite.days)[:, :, 0] if played else None
        curve = (
            None
            if balances is None
            else curve_of(range(suite.days + 1), (balances - balances[:, :1]).mean(axis=0), MILLI_ETH_WEI)
        )
        player = without_folders(entry.agent + (f" with {entry.model.name}" if entry.model else ""))
        cost: Json = inference_of({OWN: played}) if played else {"usd": 0, "metering": "unmetered"}
        fingerprint = self._fingerprint()
        row = {
            "name": role if is_reference else source.name + f", memory {role}" * (role != OWN),
            "player": role if is_reference else player,
            "source": source.name,
            "board": board_of(suite, entry.lives, entry.seed, fingerprint or f"none yet ({source.name})"),
            "world": suite.name,
            "unit": MILLI_ETH,
            "usd": cost["usd"] / max(len(played), 1),
            "metering": cost["metering"],
            "verified": None if faults is None else not faults,
            "isFinished": bool(self._result),
            "isRanked": role == OWN or is_reference,
            "isBaseline": is_reference,
        }
        if role == OWN and self._result:
            row |= {
                "score": self._result["score"],
                "scoreInterval": self._result["ci95"],
                "learns": self._result["learns"],
            }
        elif is_reference and self._result.get("score") is not None:
            row["score"] = int(role == INFORMED)
        rows = [each for _, each in by_role[role] if each["ending"] != "unplayed"]
        skipped = (
            f"{len(lives) - len(played)} lives were not played: the agent had no memory in them, or was lost."
        )
        notes = [*(faults or ())[:_SHOWN_FAULTS], skipped * (len(played) < len(lives))]
        return write_entry(self._out / role, row, rows, curve, notes)
