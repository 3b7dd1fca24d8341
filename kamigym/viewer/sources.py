"""What a site is made from, and what each source gives it."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from kamigym.bench.folder import RUN_FILE
from kamigym.bench.private_paths import without_folders
from kamigym.benchmark.folder import ENTRY_FILE
from kamigym.errors import ConfigError, printable
from kamigym.viewer.data_files import Json

SITE_MARK = ".kamigym-site"
_JOURNAL_SUFFIXES, _MOST_DEPTH = (".sqlite", ".sqlite3", ".db"), 4
DAMAGE = (
    ConfigError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    OSError,
    RecursionError,
    sqlite3.Error,
)
"""What reading a file that is not as we wrote it can raise."""


@dataclass(frozen=True)
class SiteSource:
    path: Path
    kind: Literal["run", "benchmark", "journal"]
    name: str
    """Its folder's, with as many of its parents as tell it from the others."""

    @property
    def slug(self) -> str:
        """For addresses and folders. It keeps its letters' case out of it, as some disks do."""
        plain = re.sub("[^a-z0-9]+", "-", self.name.lower()).strip("-")[:40]
        return (
            plain
            if plain == self.name
            else f"{plain}-{hashlib.sha256(os.fsencode(self.name)).hexdigest()[:6]}"
        )

    def problem(self, error: Exception, path: Path | None = None) -> str:
        """It names the file from the source on, since the site may be published."""
        cause = str(error)
        if not isinstance(error, ConfigError):
            cause = f"{path or self.path} is damaged ({error!r}). Restore it."
        elif str(self.path) not in cause:
            cause = f"{path or self.path} cannot be played again as it is. Restore its folder. {cause}"
        return printable(without_folders(cause.replace(str(self.path), self.name)))[:600]


@dataclass
class Findings:
    """Of one source. An entry is an arm, a submission, one of its controls, or a journal."""

    entries: list[Json] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def _kind_of(path: Path) -> Literal["run", "benchmark", "journal"] | None:
    if (path / RUN_FILE).exists() or any(path.glob("worlds/*/telemetry.jsonl")):
        return "run"
    if (path / ENTRY_FILE).exists() or any(path.glob("lives/*-own.json")):
        return "benchmark"
    return "journal" if path.is_file() and path.suffix in _JOURNAL_SUFFIXES else None


def _within(path: Path, depth: int) -> Iterator[Path]:
    if _kind_of(path):
        yield path
    elif depth and path.is_dir() and not (path / SITE_MARK).exists():
        for inner in sorted(path.glob("[!.]*")):
            yield from _within(inner, depth - 1)


def find_sources(paths: Iterable[Path]) -> list[SiteSource]:
    """A folder that is no source itself is searched. A file is a journal, unless it is a source's own."""
    found: dict[Path, None] = {}
    for given in paths:
        if not os.path.exists(given):  # noqa: PTH110 (never raises)
            raise ConfigError(
                f"There is no {given}. Name a folder that `kamigym run` or `kamigym benchmark` wrote."
            )
        path = given.resolve()
        path = (
            path.parent
            if path.is_file() and path.suffix in (".json", ".html") and _kind_of(path.parent)
            else path
        )
        if not (within := [path] if path.is_file() else [*_within(path, _MOST_DEPTH)]):
            raise ConfigError(
                f"{given} holds no run, benchmark result or journal. Name a folder that has one."
            )
        found |= dict.fromkeys(each.resolve() for each in within)
    return [SiteSource(path, _kind_of(path) or "journal", _name_of(path, found)) for path in found]


def _name_of(path: Path, others: Iterable[Path]) -> str:
    count = 1
    while any(other != path and other.parts[-count:] == path.parts[-count:] for other in others):
        count += 1
    return "/".join(path.parts[-count:])
