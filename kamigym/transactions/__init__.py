"""The verbs of the game, as frozen dataclasses. Actions, calldata and recordings all map to these."""

from kamigym.transactions.account import Move, Register, UseAccountItem, Wait
from kamigym.transactions.base import Transaction
from kamigym.transactions.economy import (
    AddLiquidity,
    BurnItems,
    Buy,
    RemoveLiquidity,
    Sell,
    Swap,
    TransferItems,
)
from kamigym.transactions.harvest import (
    CollectHarvest,
    CollectHarvests,
    Liquidate,
    StartHarvest,
    StartHarvests,
    StopHarvest,
    StopHarvests,
)
from kamigym.transactions.kami import LevelUp, OnyxRevive, Respec, UpgradeSkill, UseItem

__all__ = [
    "AddLiquidity",
    "BurnItems",
    "Buy",
    "CollectHarvest",
    "CollectHarvests",
    "LevelUp",
    "Liquidate",
    "Move",
    "OnyxRevive",
    "Register",
    "RemoveLiquidity",
    "Respec",
    "Sell",
    "StartHarvest",
    "StartHarvests",
    "StopHarvest",
    "StopHarvests",
    "Swap",
    "Transaction",
    "TransferItems",
    "UpgradeSkill",
    "UseAccountItem",
    "UseItem",
    "Wait",
]

KINDS: tuple[type[Transaction], ...] = tuple(globals()[name] for name in __all__ if name != "Transaction")
