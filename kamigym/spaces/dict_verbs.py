"""The verbs and keys of the dict action spaces, and the transactions that they stand for."""

from typing import Any, NamedTuple

from kamigym import transactions as tx
from kamigym.transactions.account import LONGEST_WAIT_S, SHORTEST_WAIT_S
from kamigym.world.state.offchain import BOARD_SLOTS, PARTY_SLOTS, RIVAL_SLOTS


class Form(NamedTuple):
    kind: type[tx.Transaction]
    keys: dict[str, str]
    """What each of its fields is called here. `kami` and `rival` are slots; the rest are as in the game."""


def _lines(kind: type[tx.Transaction], **others: str) -> Form:
    return Form(kind, {"items": "item", "amounts": "amount", **others})


def _same(kind: type[tx.Transaction], *fields: str) -> Form:
    return Form(kind, {field: field for field in fields})


_PAIR = {"item_a": "item", "item_b": "item_out"}
FORMS = {
    "wait": _same(tx.Wait, "seconds"),
    "move": _same(tx.Move, "room"),
    "liquidate": Form(tx.Liquidate, {"victim": "rival", "killer": "kami"}),
    "use_item": _same(tx.UseItem, "kami", "item"),
    "use_account_item": _same(tx.UseAccountItem, "item", "amount"),
    "level_up": _same(tx.LevelUp, "kami"),
    "upgrade_skill": _same(tx.UpgradeSkill, "kami", "skill"),
    "buy": _lines(tx.Buy, npc="npc"),
    "swap": Form(
        tx.Swap, {"item_in": "item", "item_out": "item_out", "amount": "amount", "min_out": "min_out"}
    ),
    "accept_quest": _same(tx.AcceptQuest, "quest"),
    "complete_quest": _same(tx.CompleteQuest, "quest"),
    "drop_quest": _same(tx.DropQuest, "quest"),
    "contribute": _same(tx.Contribute, "goal", "amount"),
    "claim_goal": _same(tx.ClaimGoal, "goal"),
    "craft": Form(tx.Craft, {"recipe": "recipe", "batches": "amount"}),
    "scavenge": _same(tx.Scavenge, "node"),
    "equip": _same(tx.Equip, "kami", "item"),
    "unequip": _same(tx.Unequip, "kami"),
    "cast": Form(tx.CastItem, {"target": "rival", "item": "item"}),
    "respec": _same(tx.Respec, "kami"),
    "onyx_revive": _same(tx.OnyxRevive, "kami"),
    "sacrifice": _same(tx.Sacrifice, "kami"),
    "reroll": Form(tx.RerollKamis, {"kamis": "kami"}),
    "mint": _same(tx.MintKamis, "amount"),
    "buy_at_auction": _same(tx.BuyAtAuction, "item", "amount"),
    "sell": _lines(tx.Sell, npc="npc"),
    "burn": _lines(tx.BurnItems),
    "transfer": _lines(tx.TransferItems, account="rival"),  # to its owner
    "create_trade": Form(
        tx.CreateTrade,
        {
            "offered_items": "item",
            "offered_amounts": "amount",
            "wanted_items": "item_out",
            "wanted_amounts": "amount_out",
        },
    ),
    "add_liquidity": Form(tx.AddLiquidity, _PAIR | {"amount_a": "amount", "amount_b": "amount_out"}),
    "remove_liquidity": Form(tx.RemoveLiquidity, _PAIR | {"shares": "amount"}),
    "deposit": _same(tx.Deposit, "item", "amount"),
    "withdraw": _same(tx.Withdraw, "item", "amount"),
    "withdraw_to_operator": _same(tx.WithdrawToOperator, "item", "amount"),
}
HARVESTS: dict[str, tuple[Any, Any]] = {
    "start": (tx.StartHarvest, tx.StartHarvests),
    "collect": (tx.CollectHarvest, tx.CollectHarvests),
    "stop": (tx.StopHarvest, tx.StopHarvests),
}
TABLED = {
    "name": "kami",
    "execute_trade": "offer",
    "complete_trade": "trade",
    "cancel_trade": "trade",
    "claim_withdrawal": "receipt",
    "cancel_withdrawal": "receipt",
    "buy_first_kami": "display",
    "reveal_drops": "",
    "reveal_kamis": "",
    "reveal_sacrifices": "",
}
"""These take an id or a name, so each is the discrete table's entry for the slot that its key holds."""

_CORE_VERBS = (
    *("wait", "move", "start", "collect", "stop", "liquidate", "use_item", "use_account_item"),
    *("level_up", "upgrade_skill", "buy", "swap"),
)
VERBS = {"core": _CORE_VERBS, "full": tuple(dict.fromkeys([*_CORE_VERBS, *FORMS, *TABLED]))}
_CORE_RANGES = {
    "seconds": range(SHORTEST_WAIT_S, LONGEST_WAIT_S + 1),
    "room": range(256),
    "kami": range(PARTY_SLOTS),
    "rival": range(RIVAL_SLOTS),
    "item": range(2**32),
    "item_out": range(2**32),
    "skill": range(1024),
    "npc": range(32),
    "amount": range(2**62),
    "min_out": range(2**62),
}
_FULL_RANGES = _CORE_RANGES | {
    "amount_out": range(2**62),
    "quest": range(2**14),
    "recipe": range(2**14),
    "goal": range(1024),
    "node": range(256),
    "offer": range(BOARD_SLOTS["offers"]),
    "trade": range(BOARD_SLOTS["trades"]),
    "receipt": range(BOARD_SLOTS["receipts"]),
    "display": range(BOARD_SLOTS["display"]),
}
RANGES = {
    name: {"verb": range(len(VERBS[name])), **ranges}
    for name, ranges in (("core", _CORE_RANGES), ("full", _FULL_RANGES))
}
