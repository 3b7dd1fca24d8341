"""kami-agent's own run folder. Our telemetry is the record, and this folder is made to fit it."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kamigym.errors import ConfigError
from kamigym.files import JsonLines
from kamigym.harness.workspace import REFERENCE, Workspace

_OTHER_FILES = "other files.json"
"""A note with those of its files whose names, or number, our workspace does not take."""
_MOST_PLAIN_FILES = 999


class AgentFolder:
    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.path, self._workspace, self._read_bytes = path, workspace, 0
        self._written: dict[str, dict[str, str]] = {}

    def rewind(self, session: int) -> None:
        """To before this session, for a new process."""
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / "run.lock").unlink(missing_ok=True)
        log = JsonLines(self.path / "telemetry.jsonl")
        ends = [end for end, event in log.read() if event.get("session", 0) < session]
        self._read_bytes, self._written = max(ends, default=0), {}
        os.truncate(log.path, self._read_bytes) if ends else log.path.unlink(missing_ok=True)

    def provide(self, name: str, files: Mapping[str, str]) -> None:
        """Makes that folder hold just these."""
        if self._written.get(name) == files:
            return
        shutil.rmtree(root := self.path / name, ignore_errors=True)
        for path, text in files.items():
            if not (root / path).resolve().is_relative_to(root.resolve()):
                raise ConfigError(f"The telemetry puts a file outside of {root}. Restore it.")
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.encode())
        self._written[name] = dict(files)

    def _others(self) -> dict[str, str]:
        return json.loads(self._workspace.read(_OTHER_FILES)) if _OTHER_FILES in self._workspace else {}

    def provide_workspace(self) -> None:
        paths = (p for p in self._workspace.list() if not p.startswith(REFERENCE) and p != _OTHER_FILES)
        self.provide("workspace", {path: self._workspace.read(path) for path in paths} | self._others())

    def _without_its_path(self, path: Path, start: int = 0) -> bytes:
        """The file's end, from which it takes this folder's path. An error of the file system names that."""
        with path.open("r+b") as file:
            file.seek(start)
            public = found = file.read()
            for ascii_only in (False, True):
                public = public.replace(
                    json.dumps(str(self.path.resolve()), ensure_ascii=ascii_only)[1:-1].encode(
                        errors="replace"
                    ),
                    b".",
                )
            if public != found:
                file.seek(start)
                file.write(public)
                file.truncate()
        return public

    def tidy(self, session: int) -> None:
        """After it. An empty folder goes, since a resumed run would not have it."""
        with contextlib.suppress(FileNotFoundError):
            self._without_its_path(self.path / "transcripts" / f"session-{session:04}.jsonl")
        for path in sorted((self.path / "workspace").rglob("*"), reverse=True):
            if path.is_dir() and not any(path.iterdir()):
                path.rmdir()

    def new_events(self) -> Iterator[dict[str, Any]]:
        """While the child waits. What it has done to its workspace is done to ours."""
        lines = self._without_its_path(self.path / "telemetry.jsonl", self._read_bytes)
        self._read_bytes += len(lines)
        for event in map(json.loads, lines.splitlines()):
            if event["event"] in ("workspace_write", "workspace_delete"):
                self._take(Path(event["path"]).relative_to("workspace").as_posix())
            yield event

    def _take(self, path: str) -> None:
        file, others, known = self.path / "workspace" / path, self._others(), self._written["workspace"]
        is_plain = path not in others and path != _OTHER_FILES and not path.startswith("workspace/")
        if file.is_file():
            known[path] = file.read_bytes().decode()
            with contextlib.suppress(ConfigError):
                if is_plain and (path in self._workspace or len(known) < _MOST_PLAIN_FILES):
                    return self._workspace.write(path, known[path])
            others[path] = known[path]
        elif known.pop(path, None) is not None and is_plain:
            return self._workspace.delete(path)
        else:
            others.pop(path, None)
        return self._workspace.write(_OTHER_FILES, json.dumps(others))
