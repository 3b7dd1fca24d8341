"""Runs and submissions are published, so they keep only the last name of an absolute path."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeVar

import platformdirs

from kamigym.errors import ConfigError
from kamigym.files import Model, read_json, write_text

_M = TypeVar("_M", bound=Model)
_CUT = ".../"
_FOLDERS = re.compile(
    r"""(?<=['"])(?:/|[A-Za-z]:\\)[^'"\n]+[/\\](?=[^'"\n]*['"])  # in quotes, they may have spaces
    | (?:(?<![\w:/.])|(?<=file://))(?:/[^\s/'"]+)+/
    | \b[A-Za-z]:\\[^\s'"]*\\""",
    re.VERBOSE,
)
_NOTE_FORMAT, _MAX_NOTE_BYTES = 1, 2**20


class Sources(NamedTuple):
    """Where this machine has the files that a run or a submission names."""

    home: Path = Path()
    paths: dict[str, str] = {}  # noqa: RUF012
    """Each absolute path, by the name that is stored."""


def without_folders(text: str) -> str:
    """Of an error. The known folders go first, since they may have spaces."""
    for folder in sorted({Path.cwd(), Path(os.path.expanduser("~"))}, reverse=True):  # noqa: PTH111 (never raises)
        if folder.name:
            text = re.sub(rf"(?<![\w/.]){re.escape(str(folder))}(?![\w-])", "...", text)
    return _FOLDERS.sub(_CUT, text)


def _each_text(data: Any, change: Callable[[str], str], is_arm: bool = False) -> Any:
    """But for notes and an arm's name, which are only shown."""
    if isinstance(data, dict):
        kept = "name" if is_arm else "notes"
        return {
            key: part if key == kept else _each_text(part, change, key == "arms")
            for key, part in data.items()
        }
    if isinstance(data, list | tuple):
        return type(data)(_each_text(part, change, is_arm) for part in data)
    return change(data) if isinstance(data, str) else data


def _changed(model: _M, change: Callable[[str], str]) -> _M:
    data = _each_text(before := model.model_dump(), change)
    return model if data == before else model.parse(data, "With its paths")


def hidden(model: _M) -> tuple[_M, dict[str, str]]:
    """What to store, and the `paths` that restore it."""
    names: dict[str, str] = {}

    def hide(text: str) -> str:
        if not PurePath(text).is_absolute() or len(PurePath(text).parts) < 3:
            return text
        name = _CUT + PurePath(text).name
        return names.setdefault(text, f"{name} ({len(names) + 1})" if name in names.values() else name)

    return _changed(model, hide), {name: path for path, name in names.items()}


def restored(model: _M, paths: dict[str, str]) -> _M:
    """A path that is not known is taken to be in the current folder."""
    return _changed(model, lambda text: paths.get(text, text.removeprefix(_CUT)))


def _notes(folder: Path, digest: str) -> list[Path]:
    """That of this very folder, and that of any run of its manifest, for one that has been moved."""
    keys = (hashlib.sha256(os.fsencode(f"{digest}{place}")).hexdigest() for place in (folder.resolve(), ""))
    return [platformdirs.user_cache_path("kamigym") / "sources" / f"{key}.json" for key in keys]


def remember(folder: Path, digest: str, sources: Sources) -> None:
    """In the user's cache, for `kamigym mcp --run`, which is not told where the manifest is."""
    note = {"format": _NOTE_FORMAT, "home": str(sources.home), "paths": sources.paths}
    with contextlib.suppress(OSError, ConfigError):
        for path in _notes(folder, digest):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, json.dumps(note))


def recall(folder: Path, digest: str) -> Sources | None:
    for path in _notes(folder, digest):
        with contextlib.suppress(ValueError, KeyError, TypeError):
            note = read_json(path, _NOTE_FORMAT, _MAX_NOTE_BYTES)
            return Sources(Path(note["home"]), dict(note["paths"]))
    return None
