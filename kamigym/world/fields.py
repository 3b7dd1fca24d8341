"""What the declaration of a field or a table says beside its type. It is kept in the dtype's metadata."""

import functools
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


def field(kind: Any, *, default: float = 0, cache: bool = False) -> np.dtype:
    """`default` is its value in a new world, and in a stored life that lacks it.

    A `cache` is never stored: from its default, the next observation must work it out again.
    """
    return np.dtype(kind, metadata={"default": default, "cache": cache})


def table(kind: Any, *sizes: str, **options: Any) -> np.dtype:
    """A `field` with rows, or rows and columns. `World.empty` has the names of the sizes."""
    return np.dtype(field(kind, **options), metadata={"sizes": sizes})


def notes(kind: Any) -> dict[str, Any]:
    return {"default": 0, "cache": False, **(np.dtype(kind).base.metadata or {})}


class Leaf(NamedTuple):
    """An array of plain numbers, such as `minds.standing.at`."""

    path: tuple[str, ...]
    default: float
    is_cache: bool

    def within(self, parts: Any) -> np.ndarray:
        """`parts` is a record array, or has arrays by name."""
        return functools.reduce(operator.getitem, self.path, parts)


def leaves(path: tuple[str, ...], kind: Any, in_cache: bool = False) -> Iterator[Leaf]:
    dtype, is_cache = np.dtype(kind).base, in_cache or notes(kind)["cache"]
    if not dtype.names:
        yield Leaf(path, notes(kind)["default"], is_cache)
    for name in dtype.names or ():
        yield from leaves((*path, name), dtype[name], is_cache)
