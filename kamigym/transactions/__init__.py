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
from kamigym.transactions.kami import (
    CastItem,
    Equip,
    LevelUp,
    NameKami,
    OnyxRevive,
    Respec,
    Unequip,
    UpgradeSkill,
    UseItem,
)
from kamigym.transactions.loot import Craft, RevealDrops, Scavenge
from kamigym.transactions.market import (
    BuyListedKamis,
    CancelListing,
    ListKami,
    SendKami,
    StakeKami,
    UnstakeKami,
)
from kamigym.transactions.portal import (
    CancelWithdrawal,
    ClaimWithdrawal,
    Deposit,
    Withdraw,
    WithdrawToOperator,
)
from kamigym.transactions.quests import AcceptQuest, ClaimGoal, CompleteQuest, Contribute, DropQuest
from kamigym.transactions.roster import (
    BuyFirstKami,
    MintKamis,
    RerollKamis,
    RevealKamis,
    RevealSacrifices,
    Sacrifice,
)
from kamigym.transactions.trades import BuyAtAuction, CancelTrade, CompleteTrade, CreateTrade, ExecuteTrade

__all__ = [
    "AcceptQuest",
    "AddLiquidity",
    "BurnItems",
    "Buy",
    "BuyAtAuction",
    "BuyFirstKami",
    "BuyListedKamis",
    "CancelListing",
    "CancelTrade",
    "CancelWithdrawal",
    "CastItem",
    "ClaimGoal",
    "ClaimWithdrawal",
    "CollectHarvest",
    "CollectHarvests",
    "CompleteQuest",
    "CompleteTrade",
    "Contribute",
    "Craft",
    "CreateTrade",
    "Deposit",
    "DropQuest",
    "Equip",
    "ExecuteTrade",
    "LevelUp",
    "Liquidate",
    "ListKami",
    "MintKamis",
    "Move",
    "NameKami",
    "OnyxRevive",
    "Register",
    "RemoveLiquidity",
    "RerollKamis",
    "Respec",
    "RevealDrops",
    "RevealKamis",
    "RevealSacrifices",
    "Sacrifice",
    "Scavenge",
    "Sell",
    "SendKami",
    "StakeKami",
    "StartHarvest",
    "StartHarvests",
    "StopHarvest",
    "StopHarvests",
    "Swap",
    "Transaction",
    "TransferItems",
    "Unequip",
    "UnstakeKami",
    "UpgradeSkill",
    "UseAccountItem",
    "UseItem",
    "Wait",
    "Withdraw",
    "WithdrawToOperator",
]

KINDS: tuple[type[Transaction], ...] = tuple(globals()[name] for name in __all__ if name != "Transaction")
