"""Which entries of an action table go to a system that the chain has, and who signs them."""

import functools

import numpy as np

from kamigym.sim.setup import Setup
from kamigym.spaces.dict_actions import DecodeTable
from kamigym.spaces.layouts import Layout
from kamigym.transactions import KINDS, RevealDrops, UseAccountItem
from kamigym.transactions.base import Signer

_SPECS = {kind.spec.verb: kind.spec for kind in KINDS}


@functools.cache
def owner_may_sign(layout: Layout) -> bool:
    return any(_SPECS[verb].signer != Signer.OPERATOR for verb in layout.verbs)


@functools.lru_cache(maxsize=8)
def served(layout: Layout, missing_systems: frozenset[str]) -> np.ndarray:
    """A mask, which must not be changed."""
    return np.array([_SPECS[verb].system not in missing_systems for verb in layout.verbs], np.int8)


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
