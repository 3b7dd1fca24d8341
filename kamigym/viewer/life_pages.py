"""One life's files: an outline with its curves, and its sessions in parts that load by themselves."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kamigym.units import DAY_S
from kamigym.viewer.data_files import Json, compact, rounded, write_data

_PART_SESSIONS, _PART_CHARS = 100, 300_000
_SESSION_COLUMNS = "day", "errors", "transactions", "changes", "sleepSeconds"
_LEVELS = "day", "balance", "marked"


def in_days(seconds: float) -> float:
    return rounded(seconds, DAY_S)


class LifePages:
    """Give it the life in order of time. Amounts are in the game's unit, of which `size` are shown as 1."""

    def __init__(self, folder: Path, size: float) -> None:
        self._folder, self._size = folder, size
        self._curves, self._sessions = defaultdict[str, list[float]](list), defaultdict[str, list[Any]](list)
        self._marks, self._moves = list[Json](), list[tuple[int, int]]()
        self._part, self._part_chars, self._part_starts = list[str](), 0, [1]
        self._prompts: dict[str, int] = {}
        self.sessions = self.errors = 0

    def add_point(self, age_s: int, amounts: Mapping[str, int]) -> None:
        self._curves["day"].append(in_days(age_s))
        for name, amount in amounts.items():
            self._curves[name].append(rounded(amount, self._size))

    def add_mark(self, age_s: int, kind: str, text: str) -> None:
        self._marks.append({"day": in_days(age_s), "kind": kind, "text": text})

    def add_death(self, age_s: int) -> None:
        self.add_mark(age_s, "end", "The agent dies, since it cannot pay for another session")

    def add_room(self, room: int) -> None:
        """Where the account is, in the session that will be added next."""
        if not self._moves or self._moves[-1][1] != room:
            self._moves.append((self.sessions + 1, room))

    def add_session(self, age_s: int, session: Json) -> None:
        steps = session["steps"]
        for step in (each for each in steps if each.get("role") == "system"):  # they hardly ever differ
            self._part_chars += len(step["text"]) * (step["text"] not in self._prompts)
            step["prompt"] = self._prompts.setdefault(step.pop("text"), len(self._prompts))
        counts = {
            "day": in_days(age_s),
            "errors": sum(bool(step.get("error")) for step in steps),
            "transactions": sum(
                step.get("status") in ("success", "reverted", "unconfirmed") for step in steps
            ),
        }
        counts["changes"] = sum(file["change"] != "same" for file in session.get("workspace", ()))
        counts["sleepSeconds"] = session.get("sleepSeconds", 0)
        for name, count in counts.items():
            self._sessions[name].append(count)
        self.sessions, self.errors = self.sessions + 1, self.errors + int(counts["errors"])
        self._part.append(compact(session))
        self._part_chars += len(self._part[-1])
        if len(self._part) >= _PART_SESSIONS or self._part_chars >= _PART_CHARS:
            self._write_part()

    def _write_part(self) -> None:
        spelled = f'{{"prompts":{compact([*self._prompts])},"sessions":[{",".join(self._part)}]}}'
        write_data(self._folder / f"from-{self._part_starts[-1]}", spelled)
        self._part, self._part_chars, self._prompts = [], 0, {}
        self._part_starts.append(self.sessions + 1)

    def finish(self, **fields: Any) -> Json:
        """Returns its figures for the table of lives."""
        if self._part:
            self._write_part()
        outline = {
            "curves": self._curves,
            "sessions": {name: self._sessions[name] for name in _SESSION_COLUMNS},
            "partStarts": self._part_starts[:-1],
            "marks": sorted(self._marks, key=lambda mark: mark["day"]),
            "moves": self._moves,
        }
        write_data(self._folder / "life", compact(outline | fields))
        terms = {name: curve[-1] for name, curve in self._curves.items() if name not in _LEVELS}
        return {"sessions": self.sessions, "errors": self.errors, "terms": terms}
