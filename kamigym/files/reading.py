"""From a path to bytes, text, JSON or TOML, in bounded time and memory."""

import contextlib
import gzip
import io
import json
import os
import re
import stat
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kamigym.errors import ConfigError, masked, shown_line
from kamigym.files.json_text import parse_json
from kamigym.files.model import check_format

GZIP_MARK = b"\x1f\x8b"
MAX_DEPTH = 64
_MAX_INTEGER_BITS = 1000  # a float holds this
_NO_WAITING = getattr(os, "O_NONBLOCK", 0)
# tomllib takes quadratic time and memory over the parts of a dotted key.
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.){0,999}+"|'[^'\n]{0,999}+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{MAX_DEPTH}}}")


def user_path(name: str | os.PathLike[str]) -> Path:
    if not isinstance(name, str | os.PathLike) or not str(name):
        raise ConfigError(f"Expected the path of a file, not {name!r}.")
    if "\0" in str(name):
        raise ConfigError(f"{name!r} is not a path: it holds a NUL character.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (leaves an unknown user as it is)


def too_large(path: Path, limit_bytes: int) -> ConfigError:
    return ConfigError(f"{path} is larger than the limit of {limit_bytes:,} bytes. Is it the right file?")


@contextlib.contextmanager
def opened(path: Path, *, may_be_pipe: bool = False) -> Iterator[io.BufferedReader]:
    """Unlike `open`, it does not wait for ever at a pipe that nothing writes to."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_WAITING)) as file:
            if _NO_WAITING:
                os.set_blocking(file.fileno(), True)
            is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            if not is_regular and not (may_be_pipe and file.peek(1)):
                raise ConfigError(f"{path} is a pipe or a device. Name an ordinary file.")
            yield file
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None


@contextlib.contextmanager
def unpacked(path: Path, limit_bytes: int) -> Iterator[io.BufferedIOBase]:
    """A plain or gzipped file, whose size and checksum are right. The caller has to limit a pipe."""
    with opened(path, may_be_pipe=True) as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_MARK) else raw
        try:
            if raw.seekable():
                stored_bytes = os.fstat(raw.fileno()).st_size
                if stored_bytes > limit_bytes or (
                    file is not raw and file.seek(limit_bytes + 1) > limit_bytes
                ):
                    raise too_large(path, limit_bytes)
                file.seek(0)
            yield file
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise ConfigError(f"{path} is cut short or damaged. Copy it again.") from None


def read_text(path: Path, limit_bytes: int) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, with any line ends and any byte-order mark."""
    with opened(path, may_be_pipe=True) as file:
        data = file.read(limit_bytes + 1)
    if len(data) > limit_bytes:
        raise too_large(path, limit_bytes)
    if data.startswith((b"PK\x03\x04", GZIP_MARK)):
        raise ConfigError(f"{path} is an archive. Unpack it, and name the file inside.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None


def _check_values(value: Any, path: Path, depth: int = 0) -> None:
    """Such values could be neither printed nor written again."""
    if depth > MAX_DEPTH:
        raise _too_deep(path)
    if isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
        raise ConfigError(f"{path} has a number of over {_MAX_INTEGER_BITS:,} bits. Correct it there.")
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_values(part, path, depth + 1)


def _too_deep(path: Path) -> ConfigError:
    return ConfigError(f"{path} is nested over {MAX_DEPTH} levels deep. Is it the right file?")


def read_json(path: Path, newest_format: int, limit_bytes: int) -> dict[str, Any]:
    """An object with a format that this release reads."""
    text = read_text(path, limit_bytes)
    try:
        data = parse_json(text)
    except ValueError as error:
        raise ConfigError(f"{path} is damaged ({error}). Copy it again.") from None
    _check_values(data, path)
    check_format(data.get("format"), newest_format, str(path))
    return data


def _not_toml(path: Path, text: str, cause: str) -> ConfigError:
    place = re.search(r"at line (\d+), column (\d+)\)$", cause)  # else it is the end of the file
    lines = text.rstrip("\n").split("\n")
    line, column = map(int, place.groups()) if place else (len(lines), len(lines[-1]))
    shown = shown_line(text, line, column)
    return ConfigError(f"{path} is not valid TOML: {masked(cause)}. Correct this line: `{shown}`")


def read_toml(path: Path, newest_format: int, limit_bytes: int, what: str) -> dict[str, Any]:
    """People type these, so the format may be left out. `what` is the kind of bundled file to start from."""
    text = read_text(path, limit_bytes)
    if _DEEP_KEY.search(text):
        raise _too_deep(path)
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise _not_toml(path, text, str(error)) from None
    if not data:
        raise ConfigError(f"{path} holds no settings. Start from a copy of a bundled {what}.")
    _check_values(data, path)
    check_format(data.get("format", newest_format), newest_format, str(path))
    return data
