"""The verbs of the game, as frozen dataclasses. Actions, calldata and recordings all map to these."""

# ruff: noqa: F403 (so that a new transaction needs no line here)
from typing import TYPE_CHECKING

from kamigym.transactions.account import *
from kamigym.transactions.base import Transaction
from kamigym.transactions.economy import *
from kamigym.transactions.harvest import *
from kamigym.transactions.kami import *
from kamigym.transactions.loot import *
from kamigym.transactions.market import *
from kamigym.transactions.portal import *
from kamigym.transactions.quests import *
from kamigym.transactions.roster import *
from kamigym.transactions.trades import *
from kamigym.transactions.wallets import *

KINDS = tuple(sorted(Transaction.__subclasses__(), key=lambda kind: kind.__name__))
SPECS = {kind.spec.verb: kind.spec for kind in KINDS if not kind.spec.is_batch}

if not TYPE_CHECKING:  # type checkers cannot read a computed list, and follow the imports instead
    __all__ = sorted(kind.__name__ for kind in (Transaction, *KINDS))
