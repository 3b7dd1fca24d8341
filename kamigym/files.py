"""Reading and writing the files that users keep, with errors that say what to do."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

import pydantic

from kamigym.errors import ConfigError, unknown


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
