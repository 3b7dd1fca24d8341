"""Compiled code on disk, named after all the sources that it was made from."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import CacheImpl, FunctionCache, UserProvidedCacheLocator

# The packages whose functions and constants end up in compiled code.
COMPILED_PACKAGES = ("jit", "transactions", "world", "engine", "meter", "population", "spaces", "sim")
_ROOT = Path(__file__).parent.parent


def _sources_digest() -> str:
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode() + (_ROOT / "units.py").read_bytes())
    for package in COMPILED_PACKAGES:
        for path in sorted((_ROOT / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _SharedLocator(UserProvidedCacheLocator):
    """In NUMBA_CACHE_DIR, copies of the same sources share their compiled code, wherever they are."""

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Any:
        return super().from_function(function, file) if Path(file).is_relative_to(_ROOT) else None

    @classmethod
    def get_suitable_cache_subpath(cls, file: str) -> str:
        return f"kamigym_{Path(file).parent.name}"


class _Announcer(event.Listener):
    """Says once why nothing seems to happen. Numba sends the event only on a cache miss."""

    said = False
    cached = True

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            note = "" if self.cached else " No folder is writable: set NUMBA_CACHE_DIR to keep the result."
            print(f"kamigym: compiling the simulator, which takes under a minute.{note}", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


_SOURCES_DIGEST = _sources_digest()  # now, since an upgrade may replace the files while this runs
_announcer = _Announcer()
CacheImpl._locator_classes.insert(0, _SharedLocator)


def compile_cached(function: Callable[..., Any], build: Callable[..., Any]) -> Any:
    """`build` is Numba's decorator, with every option but `cache`."""
    # Numba's cache watches only the entry's own file, but it names its files after the function.
    function.__qualname__ = f"{function.__name__}_{_SOURCES_DIGEST}"
    with event.install_listener("numba:compile", _announcer):
        try:
            try:
                return build(cache=True)(function)
            except (EOFError, pickle.UnpicklingError):  # a cache file is damaged
                FunctionCache(function).flush()
                return build(cache=True)(function)
        except (RuntimeError, OSError):  # no cache folder can be written, or the disk is full
            _announcer.cached = False
            return build()(function)
