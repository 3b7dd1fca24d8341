"""Which entries of an action table go to a system that the chain has."""

import functools
from typing import Any

import numpy as np

from kamigym.sim.setup import Setup
from kamigym.spaces.dict_actions import DecodeTable
from kamigym.spaces.full_table import ALIASES
from kamigym.spaces.layouts import Layout
from kamigym.transactions import KINDS, RevealDrops, UseAccountItem
from kamigym.transactions.base import Verb

_SYSTEMS = {kind.spec.verb: kind.spec.system for kind in KINDS}


def _verb(name: str, *arguments: Any) -> Verb:
    name = arguments[0].split("_")[0] if name == "batch" else ALIASES.get(name, name)
    return Verb[name.upper()]


@functools.lru_cache(maxsize=8)
def served(layout: Layout, missing_systems: frozenset[str]) -> np.ndarray:
    """A mask, which must not be changed."""
    return np.array([_SYSTEMS[_verb(*entry)] not in missing_systems for entry in layout.entries], np.int8)


def mask_unserved(
    mask: np.ndarray, setup: Setup, missing_systems: frozenset[str], decode: DecodeTable
) -> None:
    """A loot box is not served either where nothing can reveal it."""
    mask &= served(setup.layout, missing_systems)
    if RevealDrops.spec.system in missing_systems and "use_held" in setup.layout.ranges:
        legal = [action for action in setup.layout.ranges["use_held"] if mask[action]]
        for action, transaction in zip(legal, decode(legal), strict=True):
            mask[action] = not (
                isinstance(transaction, UseAccountItem) and transaction.item in setup.catalog.boxes
            )
