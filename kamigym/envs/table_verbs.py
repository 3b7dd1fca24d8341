"""Which entries of an action table go to a system that the chain has."""

import functools
from typing import Any

import numpy as np

from kamigym.spaces.full_table import ALIASES
from kamigym.spaces.layouts import Layout
from kamigym.transactions import KINDS
from kamigym.transactions.base import Verb

_SYSTEMS = {kind.spec.verb: kind.spec.system for kind in KINDS}


def _verb(name: str, *arguments: Any) -> Verb:
    name = arguments[0].split("_")[0] if name == "batch" else ALIASES.get(name, name)
    return Verb[name.upper()]


@functools.lru_cache(maxsize=8)
def served(layout: Layout, missing_systems: frozenset[str]) -> np.ndarray:
    """A mask, which must not be changed."""
    return np.array([_SYSTEMS[_verb(*entry)] not in missing_systems for entry in layout.entries], np.int8)
