"""Building the site. A source whose files have not changed since the last build is not read again."""

import contextlib
import functools
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from kamigym.bench.workers import in_processes
from kamigym.errors import ConfigError
from kamigym.evaluation.results import t_quantile
from kamigym.files import write_text
from kamigym.progress import progress
from kamigym.viewer import baselines
from kamigym.viewer.data_files import Json, compact, write_data
from kamigym.viewer.journals import JournalSource
from kamigym.viewer.runs import RunSource
from kamigym.viewer.sources import DAMAGE, SITE_MARK, Findings, SiteSource
from kamigym.viewer.submissions import BenchmarkSource

_PACKAGE = Path(__file__).parent
_READERS = {"benchmark": BenchmarkSource, "run": RunSource, "journal": JournalSource}
_FINDINGS_FILE, _READ_SUFFIXES = "findings.json", (".json", ".jsonl", "")
_BYTES_WORTH_PROCESSES = 2**20


class Site(NamedTuple):
    entries: list[Json]
    problems: list[str]
    pages: int
    """The leaderboard, and one for each entry, life and session."""


class _UnreadableSource(Findings):
    """Of a source that could not be read at all."""


def _files_of(source: SiteSource, out: Path) -> Iterator[tuple[str, int, int]]:
    """Each one's name, size and time."""
    if source.kind == "journal":
        paths = [source.path]
    else:
        paths = [
            path
            for path in source.path.rglob("*")
            if path.suffix in _READ_SUFFIXES and out not in path.parents
        ]
    for path in sorted(paths):
        if path.is_file():
            yield str(path.relative_to(source.path)), path.stat().st_size, path.stat().st_mtime_ns


def _code_digest() -> str:
    """Another release may read the same files otherwise."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_PACKAGE.parent.rglob("*.py"))))).hexdigest()


def _written_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.js"))


def _kept(folder: Path, stamp: str) -> Findings | None:
    try:
        stored = json.loads((folder / _FINDINGS_FILE).read_bytes())
        is_current = (stored["stamp"], stored["bytes"]) == (stamp, _written_bytes(folder))
        return Findings(**stored["findings"]) if is_current else None
    except DAMAGE:
        return None


def _remove(folder: Path) -> None:
    """Only what a build made."""
    if (folder / SITE_MARK).exists():
        shutil.rmtree(folder)


def _renew(folder: Path) -> Path:
    _remove(folder)
    if folder.exists() and any(folder.iterdir()):
        raise ConfigError(f"{folder} was not made by this command. Move it out of the site.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SITE_MARK).touch()
    return folder


def _attempt(source: SiteSource, task: Callable[[], Any]) -> Any:
    """Damage that a reader did not expect loses only its own source."""
    try:
        return task()
    except DAMAGE as error:
        return _UnreadableSource([], [source.problem(error)])


def _read(sources: list[SiteSource], out: Path, jobs: int) -> list[Findings]:
    found = dict[SiteSource, Findings]()
    unread = dict[SiteSource, tuple[Any, str]]()
    size_bytes = 0
    code = _code_digest()
    for source in sources:
        folder, files = out / "data" / source.slug, [*_files_of(source, out)]
        stamp = hashlib.sha256(repr([code, source.name, files]).encode(errors="replace")).hexdigest()
        if kept := _kept(folder, stamp):
            found[source] = kept
            continue
        _renew(folder)
        reader = _attempt(source, functools.partial(_READERS[source.kind], source, folder))
        if isinstance(reader, _UnreadableSource):
            found[source] = reader
        else:
            unread[source] = reader, stamp
            size_bytes += sum(size for _, size, _ in files)
    tasks = [
        functools.partial(_attempt, source, task) for source in unread for task in unread[source][0].tasks
    ]
    results = {}
    bar = progress("Reading and replaying lives", len(tasks)) if tasks else contextlib.nullcontext(print)
    with bar as update:
        for done, (number, result) in enumerate(
            in_processes(tasks, jobs if size_bytes > _BYTES_WORTH_PROCESSES else 1), 1
        ):
            results[number] = result
            update(done)
    in_order = (results[number] for number in range(len(tasks)))
    for source, (reader, stamp) in unread.items():
        parts, folder = [next(in_order) for _ in reader.tasks], out / "data" / source.slug
        failure = next((part for part in parts if isinstance(part, _UnreadableSource)), None)
        found[source] = failure or _attempt(source, functools.partial(reader.findings, parts))
        if not found[source].problems:  # a problem, such as a lock, may pass without a change of the files
            record = {"stamp": stamp, "bytes": _written_bytes(folder), "findings": asdict(found[source])}
            write_text(folder / _FINDINGS_FILE, compact(record))
    return [found[source] for source in sources]


def _claim(out: Path) -> filelock.BaseFileLock:
    if out.exists() and not (out / SITE_MARK).exists() and (not out.is_dir() or any(out.iterdir())):
        raise ConfigError(
            f"{out} is neither a site of this command nor an empty folder. Give --out a new one."
        )
    out.mkdir(parents=True, exist_ok=True)
    (out / SITE_MARK).touch()
    (out / ".nojekyll").touch()  # or GitHub Pages would leave out the names that start with an underscore
    return filelock.FileLock(out / ".lock", timeout=3)


def _write_index(out: Path, entries: list[Json], problems: list[str]) -> None:
    boards = {entry["board"]["id"]: entry["board"] for entry in reversed(entries)}
    most_lives = max(entry["lives"] for entry in entries)
    index = {
        "boards": [boards[name] for name in dict.fromkeys(entry["board"]["id"] for entry in entries)],
        "entries": [entry | {"board": entry["board"]["id"]} for entry in entries],
        "problems": problems,
        "tQuantiles": [t_quantile(freedom) for freedom in range(1, most_lives)],
    }
    write_data(out / "data" / "index", compact(index))


def build_site(sources: list[SiteSource], out: Path, jobs: int | None = None) -> Site:
    if inside := [source.path for source in sources if source.path.is_relative_to(out)]:
        raise ConfigError(f"{inside[0]} lies inside {out}, which a build rewrites. Give --out a new one.")
    try:
        with _claim(out):
            sources = sorted(sources, key=lambda source: [*_READERS].index(source.kind))
            findings = _read(sources, out, jobs or os.cpu_count() or 1)
            entries = [entry for each in findings for entry in each.entries]
            problems = [*dict.fromkeys(problem for each in findings for problem in each.problems)]
            for folder in (out / "data").glob("*/"):
                if folder.name not in {source.slug for source in sources}:
                    _remove(folder)
            _renew(out / "data" / baselines.FOLDER)
            shipped = baselines.baseline_entries(out / "data", [entry["board"] for entry in entries])
            _write_index(out, entries + shipped, problems)
            shutil.copytree(_PACKAGE / "static", out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    except filelock.Timeout:
        raise ConfigError(f"Another process is building {out}. Wait for it, or stop it.") from None
    except OSError as error:
        raise ConfigError(f"Cannot write to the folder {out}: {error.strerror}. Choose another.") from None
    pages = 1 + len(shipped) + sum(1 + entry["lives"] + entry["sessions"] for entry in entries)
    return Site(entries, problems, pages)
