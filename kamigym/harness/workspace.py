"""An agent's notes. They are held in memory and recorded in the telemetry, so no path ever meets a link."""

import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from kamigym.errors import ConfigError, printable
from kamigym.files import replacing

_PART = r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|/|$))\w[\w .-]{0,62}(?<![. ])"
_PATH = re.compile(rf"{_PART}(/{_PART}){{0,3}}", re.ASCII | re.IGNORECASE)
_MOST_FILES = 1000
REFERENCE = "reference/"


class Notes(dict[str, str]):
    """Each note's text by its path, with what only the harness may do to them."""

    _shown: dict[str, str] | None = None

    def restore(self, path: str, text: str | None) -> None:
        self.pop(path, None)
        if text is not None:
            self[_checked(f"workspace/{path}")] = text

    def show_in(self, folder: Path) -> None:
        """A copy for people to read. It is never read back."""
        if self._shown is None or not self._shown.keys() <= self.keys():
            shutil.rmtree(folder, ignore_errors=True)
            self._shown = {}
        for path, text in self.items() - self._shown.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / path, durable=False) as temporary:
                temporary.write_bytes(text.encode())
        self._shown = dict(self)


class Workspace:
    """An agent's text files. Those under `reference/` can only be read."""

    def __init__(
        self,
        quota_bytes: int,
        reference: Callable[[], Mapping[str, str]] = dict,
        on_change: Callable[[str, str | None], None] = lambda path, text: None,
        notes: Notes | None = None,
    ) -> None:
        self._quota_bytes, self._reference, self._on_change = quota_bytes, reference, on_change
        self._files = Notes() if notes is None else notes

    @property
    def size_bytes(self) -> int:
        """What the agent's own files take."""
        return sum(len(text.encode()) for text in self._files.values())

    def __contains__(self, path: object) -> bool:
        return _relative(path) in self._files

    def list(self) -> dict[str, int]:
        """Each path's length in characters."""
        pages = {REFERENCE + path: text for path, text in self._reference().items()}
        return {path: len(text) for path, text in (dict(sorted(self._files.items())) | pages).items()}

    def read(self, path: str) -> str:
        """A file's text."""
        path = _checked(path)
        found = (
            self._reference().get(path[len(REFERENCE) :])
            if path.startswith(REFERENCE)
            else self._files.get(path)
        )
        if found is None:
            raise ConfigError(f"There is no file {path}. workspace_list shows those that there are.")
        return found

    def write(self, path: str, text: str) -> None:
        """Create or replace a file."""
        path, folded = _checked(path), _checked(path).lower() + "/"
        if not isinstance(text, str):
            raise ConfigError("A note is text.")
        text = text.encode(errors="replace").decode()
        if folded.startswith(REFERENCE):
            raise ConfigError(f"{REFERENCE} is read-only. Choose another path.")
        for other in self._files.keys() - {path}:
            if folded.startswith(other.lower() + "/") or (other.lower() + "/").startswith(folded):
                raise ConfigError(f"{path} clashes with the file {other}. Choose another path.")
        size_bytes = self.size_bytes - len(self._files.get(path, "").encode()) + len(text.encode())
        if size_bytes > self._quota_bytes or len({*self._files, path}) > _MOST_FILES:
            raise ConfigError(
                f"The workspace holds {self._quota_bytes} bytes in {_MOST_FILES} files, and that would be "
                f"{size_bytes} bytes. Shorten it, or delete a file."
            )
        if self._files.get(path) != text:
            self._files[path] = text
            self._on_change(path, text)

    def delete(self, path: str) -> None:
        """Remove a file."""
        if self._files.pop(path := _checked(path), None) is None:
            raise ConfigError(f"There is no note {path}. workspace_list shows those that there are.")
        self._on_change(path, None)


def _relative(path: object) -> str:
    return path.removeprefix("./").removeprefix("workspace/") if isinstance(path, str) else ""


def _checked(path: str) -> str:
    name = _relative(path)
    if not _PATH.fullmatch(name):
        raise ConfigError(
            f"{printable(repr(path)[:80])} is no path inside the workspace. Use up to four names of letters, "
            "digits, dots, dashes and spaces, such as notes/plan.md."
        )
    return name
