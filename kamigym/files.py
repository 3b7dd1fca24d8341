"""Reading and writing the files that users keep, with errors that say what to do."""

import contextlib
import json
import os
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self, cast

import pydantic

from kamigym.errors import ConfigError, unknown

MAX_LINE_BYTES = 2**26


class Model(pydantic.BaseModel):
    """Frozen, validated data, in which a mistyped key is an error that lists the right ones."""

    model_config: ClassVar[pydantic.ConfigDict] = {
        "frozen": True,
        "allow_inf_nan": False,
        "defer_build": True,
    }

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return data

    @classmethod
    def parse(cls, data: Any, origin: str) -> Self:
        """Validate `data`. `origin` names the file in the error."""
        try:
            return cls.model_validate(data)
        except pydantic.ValidationError as error:
            raise ConfigError(f"{origin}: {_describe(error.errors()[0])}") from None


def _describe(problem: Any) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "This key is required."
    else:
        message = f"{problem['msg']}, not {repr(problem['input'])[:60]}."
    return f"in {place.lstrip('.')}: {message}" if place else message


def check_format(found: Any, newest: int, origin: str) -> None:
    """Refuse a file whose format version this release cannot read."""
    if type(found) is not int or found < 1:
        raise ConfigError(f"{origin}: 'format' must be a bare number, such as {newest}, not {found!r}.")
    if found > newest:
        raise ConfigError(
            f"{origin} has format {found}, and this release reads up to {newest}. Upgrade kamigym."
        )


def user_path(name: str | os.PathLike[str]) -> Path:
    if not isinstance(name, str | os.PathLike) or not str(name):
        raise ConfigError(f"Expected the path of a file, not {name!r}.")
    if "\0" in str(name):
        raise ConfigError(f"{name!r} is not a path: it holds a NUL character.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (leaves an unknown user as it is)


def read_text(path: Path, limit_bytes: int) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1)
        if len(data) > limit_bytes:
            raise ConfigError(
                f"{path} is larger than the limit of {limit_bytes:,} bytes. Is it the right file?"
            )
        if data.startswith(b"PK\x03\x04"):
            raise ConfigError(f"{path} is a zip archive. Unpack it, and name the file inside.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None


def check_writable(path: Path) -> None:
    """Before long work, whose result would otherwise be lost."""
    if path.is_dir():
        raise ConfigError(f"{path} is a folder. Give the name of a file.")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ConfigError(
            f"Cannot write {path}: {error.strerror}. Create the folder, or choose another."
        ) from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` once it is written whole."""
    temporary = path.parent / f".{os.getpid()}.{path.name}"
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


class JsonLines:
    """A log that only grows. A last line that a crash has cut short is not part of it."""

    def __init__(self, path: Path) -> None:
        self.path, self._file = path, cast("BinaryIO | None", None)
        self._kept_bytes = 0

    def read(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each entry, with the offset of its end."""
        if not self.path.exists():
            return
        self._kept_bytes = 0
        with _naming(self.path), self.path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                if not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                    return
                try:
                    entry = dict(json.loads(line))
                except (ValueError, TypeError, RecursionError):
                    raise ConfigError(f"Line {number} of {self.path} is damaged. Restore the file.") from None
                self._kept_bytes += len(line)
                yield self._kept_bytes, entry

    def keep(self, size_bytes: int) -> None:
        """After `read` and before `append`: what follows this offset will be dropped."""
        self._kept_bytes = size_bytes

    def append(self, entry: dict[str, Any]) -> None:
        """After `read`."""
        with _naming(self.path):
            if self._file is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self.path.open("ab", buffering=0)
                self._file.truncate(self._kept_bytes)
            self._file.write(json.dumps(entry, default=str).encode() + b"\n")

    def sync(self) -> None:
        if self._file:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file:
            self._kept_bytes = self._file.seek(0, os.SEEK_END)
            self._file.close()
            self._file = None


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(
            f"Cannot use {path}: {error.strerror}. Check the disk and its permissions."
        ) from None


def read_json(path: Path, newest_format: int, limit_bytes: int = 2**24) -> dict[str, Any]:
    """An object with a format that this release reads."""
    text = read_text(path, limit_bytes)
    try:
        data = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError) as error:
        raise ConfigError(f"{path} is damaged ({error}). Copy it again.") from None
    check_format(data.get("format"), newest_format, str(path))
    return data


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode(errors="replace"))


def parse_toml(text: str, origin: str, newest_format: int, what: str) -> dict[str, Any]:
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise ConfigError(f"{origin} is not valid TOML: {error}. Correct it there.") from None
    if not data:
        raise ConfigError(f"{origin} holds no settings. Start from a copy of a bundled {what}.")
    check_format(data.get("format", newest_format), newest_format, origin)
    return data
