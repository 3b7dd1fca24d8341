"""Reading `.npz` files. Unlike `np.load`, it allocates only what a file really holds."""

import contextlib
import io
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from kamigym.errors import ConfigError
from kamigym.files.reading import opened, too_large

_MAX_ARRAYS = 10_000
_DAMAGE = (
    *(ValueError, TypeError, EOFError, OSError, zipfile.BadZipFile, zlib.error),
    RuntimeError,  # a feature that zipfile lacks
    *(SyntaxError, MemoryError, tokenize.TokenError),  # an array's header is Python text
)


class _Archive(Mapping[str, np.ndarray]):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
        if not len(self._entries) == len(archive.infolist()) <= _MAX_ARRAYS:
            raise ValueError(f"an array is there twice, or there are over {_MAX_ARRAYS:,}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, name: str) -> np.ndarray:
        entry = self._entries[name]
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is not packed as NumPy packs it")
        with self._archive.open(entry) as member:
            data = member.read(entry.file_size)  # to its end, so that the checksum is compared
        file = io.BytesIO(data)
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError(f"{name} is not an array of numbers")
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != len(data) - file.tell():
            raise ValueError(f"{name} does not hold the numbers that its header claims")
        return np.frombuffer(data, dtype, offset=file.tell()).reshape(shape, order="F" if is_fortran else "C")


@contextlib.contextmanager
def open_arrays(path: Path, limit_bytes: int, writer: str) -> Iterator[Mapping[str, np.ndarray]]:
    """Read-only arrays, each unpacked when it is asked for. `writer` is what makes such a file.

    A missing name, and any ValueError that the caller raises meanwhile, is reported as damage to the file.
    """
    with opened(path) as file:
        if os.fstat(file.fileno()).st_size > limit_bytes:
            raise too_large(path, limit_bytes)
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > limit_bytes:
                    raise too_large(path, limit_bytes)
                yield _Archive(archive)
        except ConfigError:
            raise
        except (KeyError, *_DAMAGE) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
            raise ConfigError(
                f"{path} is damaged, or was not written by {writer} ({cause}). Copy it again."
            ) from None
