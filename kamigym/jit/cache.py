"""Compiled code on disk, named after all the sources that it was made from."""

import contextlib
import functools
import gc
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import CacheImpl, FunctionCache, UserProvidedCacheLocator

_ROOT = Path(__file__).parent.parent
_IMPORT_BY_NAME = 'import_module(f"{__package__}'  # which may mean any file beside it
_IMPORT = re.compile(r"^from kamigym([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_PARTS = (  # by the start of a function's full name
    (("sim.step.step", "spaces.layouts"), "the simulator, which takes about a minute"),
    (("neural", "jit"), "the policy's network, which takes some seconds"),
    (("agents",), "the scripted player, which takes some seconds"),
    (("",), "further rules of the game, which takes some seconds"),
)


@functools.cache
def _file_of(module: Path) -> Path | None:
    return next(
        (path for path in (module.with_suffix(".py"), module / "__init__.py") if path.is_file()), None
    )


@functools.cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A file's source, and those of our files that importing it runs."""
    source = path.read_text("utf-8")
    imported: list[Path | None] = [*sorted(path.parent.glob("*.py"))] if _IMPORT_BY_NAME in source else []
    imported += [_file_of(folder) for folder in path.parents if _ROOT in folder.parents]
    for module, names in _IMPORT.findall(source):
        parent = _ROOT.joinpath(*module.split("."))
        names = re.findall(r"(\w+)(?: as \w+)?", names) if parent.is_dir() else [""]
        imported += [_file_of(parent / name) or _file_of(parent) for name in names]
    return source, [path for path in dict.fromkeys(imported) if path]


def sources_of(file: str) -> list[Path]:
    """The file, and all of ours that it imports."""
    found = {Path(file)}
    unread = [*found]
    while unread:
        new = set(_read(unread.pop())[1]) - found
        found |= new
        unread += new
    return sorted(found, key=str)


@functools.cache
def sources_digest(file: str) -> str:
    """Ask on import, since an upgrade may replace the files later."""
    sources = [str(numba.config.BOUNDSCHECK), *(_read(path)[0] for path in sources_of(file))]
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


class _SharedLocator(UserProvidedCacheLocator):
    """In NUMBA_CACHE_DIR, copies of the same sources share their compiled code, wherever they are."""

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Any:
        return super().from_function(function, file) if Path(file).is_relative_to(_ROOT) else None

    @classmethod
    def get_suitable_cache_subpath(cls, file: str) -> str:
        return f"kamigym_{Path(file).parent.name}"


class _Announcer(event.Listener):
    """Says once for each part why nothing seems to happen. Numba sends the event only on a cache miss."""

    def __init__(self) -> None:
        self.said, self.part, self.cached = set[str](), "", True

    def on_start(self, _: Any) -> None:
        if self.part not in self.said:
            self.said.add(self.part)
            note = "It is kept for later runs."
            if not self.cached:
                note = "No folder is writable: set NUMBA_CACHE_DIR to keep the result."
            print(f"kamigym: compiling {self.part}. {note}", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """Compiling makes millions of objects, and keeps most of them."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 100, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


_announcer = _Announcer()
CacheImpl._locator_classes.insert(0, _SharedLocator)


def compile_cached(function: Callable[..., Any], digest: str, build: Callable[..., Any]) -> Any:
    """`build` is Numba's decorator, with every option but `cache`."""
    # Numba's cache watches only the entry's own file, but it names its files after the function.
    function.__qualname__ = f"{function.__name__}_{digest}"
    name = f"{function.__module__}.{function.__name__}".removeprefix("kamigym.")
    _announcer.part = next(part for starts, part in _PARTS if name.startswith(starts))
    with event.install_listener("numba:compile", _announcer), _rare_collections():
        try:
            try:
                return build(cache=True)(function)
            except (EOFError, pickle.UnpicklingError):  # a cache file is damaged
                FunctionCache(function).flush()
                return build(cache=True)(function)
        except (RuntimeError, OSError):  # no cache folder can be written, or the disk is full
            _announcer.cached = False
            return build()(function)
