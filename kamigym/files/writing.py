"""Writing so that a failure, a kill or a power cut leaves the old content or the new, never a part."""

import contextlib
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from kamigym.errors import ConfigError

_UNFINISHED, _FINISHED = ".unfinished", ".finished"
_NAME_TAIL = 50  # of four bytes at most, so that a temporary name is never too long


def _check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise ConfigError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        raise ConfigError(f"{path} is a pipe or a device. Give the name of a file.")


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{error.strerror or error}. Check the disk"
        if isinstance(error, FileNotFoundError):
            cause = "its folder does not exist. Create the folder"
        raise ConfigError(f"Cannot write {path}: {cause}, or choose another place.") from None


def check_writable(path: Path) -> None:
    """Before long work, whose result would otherwise be lost."""
    with _naming(path):
        _check_replaceable(path)
        tempfile.TemporaryFile(dir=path.parent).close()


def _sync_file(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """Make its list of names last. Windows and some network disks cannot."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """A temporary path, with the same suffix, that takes the place of `path` once it is written whole.

    A copy that is never read back need not be `durable`, which spares it the wait for the disk.
    """
    temporary = path.parent / f".{secrets.randbits(48)}.{path.name[-_NAME_TAIL:]}"
    try:
        with _naming(path):
            _check_replaceable(path)
            yield temporary
            if durable:
                _sync_file(temporary)
            with contextlib.suppress(OSError):  # a private file stays private
                shutil.copymode(path, temporary)
            temporary.replace(path)
            if durable:
                _sync_folder(path.parent)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def is_leftover(path: Path) -> bool:
    """Whether it is the temporary file of a `replacing` that was killed."""
    return bool(re.match(r"\.\d+\.", path.name))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode(errors="replace"))


@contextlib.contextmanager
def replacing_together(folder: Path) -> Iterator[Path]:
    """A temporary folder, whose files all take their places in `folder` or none does. Read with `latest`.

    Renaming the temporary folder is the one step that decides. Its files then move out one by one.
    """
    unfinished = folder / _UNFINISHED
    try:
        with _naming(folder):
            _move_finished(folder)
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            yield unfinished
            for path in unfinished.iterdir():
                _sync_file(path)
            _sync_folder(unfinished)
            unfinished.replace(folder / _FINISHED)
            _move_finished(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _move_finished(folder: Path) -> None:
    if (finished := folder / _FINISHED).exists():
        _sync_folder(folder)
        for path in list(finished.iterdir()):
            path.replace(folder / path.name)
        _sync_folder(folder)
        finished.rmdir()


def latest(folder: Path, name: str) -> Path:
    """Where a file of `replacing_together` is, even if that was killed while it moved them."""
    waiting = folder / _FINISHED / name
    return waiting if os.path.exists(waiting) else folder / name  # noqa: PTH110 (never raises)
