"""A log of JSON objects, one a line."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from kamigym.errors import ConfigError
from kamigym.files.json_text import load_json
from kamigym.files.model import Outline
from kamigym.files.reading import opened

MAX_LINE_BYTES = 2**26
_REMEDY = "Restore the file."
_TORN_STARTS = b"{", b"\0"  # a power cut can leave zeros


class JsonLines:
    """A log that only grows. A last line that a crash has cut short is not part of it."""

    def __init__(self, path: Path, outline: type[Outline] = Outline) -> None:
        self.path, self._outline, self._kept_bytes = path, outline, 0
        self._file: BinaryIO | None = None

    def read(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each entry, with the offset of its end."""
        self._kept_bytes = 0
        with self._naming():
            if not self.path.exists():
                return
        with opened(self.path) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
                if len(line) > MAX_LINE_BYTES:
                    raise self._damaged(number, f"it is over the limit of {MAX_LINE_BYTES:,} bytes")
                if not line.endswith(b"\n") and line.startswith(_TORN_STARTS):
                    return
                try:
                    entry = load_json(line)
                except ValueError as error:
                    raise self._damaged(number, str(error)) from None
                if not isinstance(entry, dict) or not line.endswith(b"\n"):
                    raise self._damaged(number, "it is not a line with a JSON object")
                self._outline.parse(entry, f"Line {number} of {self.path}", _REMEDY)
                self._kept_bytes += len(line)
                yield self._kept_bytes, entry

    def _damaged(self, number: int, cause: str) -> ConfigError:
        return ConfigError(f"Line {number} of {self.path} is damaged ({cause}). {_REMEDY}")

    def keep(self, size_bytes: int) -> None:
        """After `read` and before `append`: what follows this offset will be dropped."""
        self._kept_bytes = size_bytes

    def append(self, entry: dict[str, Any]) -> None:
        """After `read`. What a failure leaves of the line is dropped by the next call."""
        line = json.dumps(entry, default=str).encode() + b"\n"
        if len(line) > MAX_LINE_BYTES:
            raise ConfigError(f"A line of {self.path} may have {MAX_LINE_BYTES:,} bytes. Write less at once.")
        with self._naming():
            if self._file is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self.path.open("ab", buffering=0)
                self._file.truncate(self._kept_bytes)
            rest = line
            while rest:  # a disk that is nearly full takes only a part
                rest = rest[self._file.write(rest) :]
        self._kept_bytes += len(line)

    def sync(self) -> None:
        if self._file:
            with self._naming():
                os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    @contextlib.contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.close()
            raise ConfigError(
                f"Cannot use {self.path}: {error.strerror}. Check the disk and its permissions."
            ) from None
