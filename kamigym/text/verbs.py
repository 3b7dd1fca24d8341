"""One tool for each verb, with a schema that follows from its transaction."""

import functools
import inspect
import json
from dataclasses import MISSING, fields
from typing import Any

from kamigym import transactions as tx
from kamigym.games.tools import Schema, Tool, integer, text
from kamigym.transactions.arguments import Argument, Meaning
from kamigym.transactions.base import Verb, arguments_of

# Where kami-harness has the verb, the name is its own. Stored runs hold a hash of these two sets.
_CORE: dict[str, type[tx.Transaction]] = {
    "move_to_room": tx.Move,
    "harvest_start": tx.StartHarvests,
    "harvest_collect": tx.CollectHarvests,
    "harvest_stop": tx.StopHarvests,
    "liquidate_kami": tx.Liquidate,
    "feed_kami": tx.UseItem,
    "use_account_item": tx.UseAccountItem,
    "level_up_kami": tx.LevelUp,
    "upgrade_skill": tx.UpgradeSkill,
    "listing_buy": tx.Buy,
    "pool_swap": tx.Swap,
}
_FULL: dict[str, type[tx.Transaction]] = _CORE | {
    "register_account": tx.Register,
    "skill_respec": tx.Respec,
    "revive_kami": tx.OnyxRevive,
    "listing_sell": tx.Sell,
    "pool_add_liquidity": tx.AddLiquidity,
    "pool_remove_liquidity": tx.RemoveLiquidity,
    "transfer_items": tx.TransferItems,
    "burn_items": tx.BurnItems,
    "accept_quest": tx.AcceptQuest,
    "complete_quest": tx.CompleteQuest,
    "drop_quest": tx.DropQuest,
    "goal_contribute": tx.Contribute,
    "goal_claim": tx.ClaimGoal,
    "craft_item": tx.Craft,
    "scavenge_claim": tx.Scavenge,
    "droptable_reveal": tx.RevealDrops,
    "equip_item": tx.Equip,
    "unequip_item": tx.Unequip,
    "cast_item": tx.CastItem,
    "name_kami": tx.NameKami,
    "create_trade": tx.CreateTrade,
    "take_trade": tx.ExecuteTrade,
    "complete_trade": tx.CompleteTrade,
    "cancel_trade": tx.CancelTrade,
    "auction_buy": tx.BuyAtAuction,
    "newbie_vendor_buy": tx.BuyFirstKami,
    "gacha_use": tx.MintKamis,
    "gacha_reroll": tx.RerollKamis,
    "gacha_reveal": tx.RevealKamis,
    "sacrifice_kami": tx.Sacrifice,
    "sacrifice_reveal": tx.RevealSacrifices,
    "portal_deposit": tx.Deposit,
    "portal_withdraw": tx.Withdraw,
    "portal_withdraw_to_operator": tx.WithdrawToOperator,
    "portal_claim": tx.ClaimWithdrawal,
    "portal_cancel": tx.CancelWithdrawal,
    "list_kami": tx.ListKami,
    "cancel_kami_listing": tx.CancelListing,
    "buy_kami": tx.BuyListedKamis,
    "transfer_kami": tx.SendKami,
    "stake_kami": tx.StakeKami,
    "unstake_kami": tx.UnstakeKami,
    "offer_for_kami": tx.OfferForKami,
    "offer_for_any_kamis": tx.OfferForAnyKamis,
    "accept_offer": tx.AcceptOffer,
}
_NAMES = {verb: verb.name.lower() for verb in Verb} | {kind.spec.verb: name for name, kind in _FULL.items()}
KINDS = {_NAMES[kind.spec.verb]: kind for kind in tx.KINDS if kind is not tx.Wait} | _FULL
"""Every verb by the name of its tool. A verb that is in neither set lends the tool its own name."""
_SINGLES: dict[Any, Any] = {
    tx.StartHarvests: tx.StartHarvest,
    tx.CollectHarvests: tx.CollectHarvest,
    tx.StopHarvests: tx.StopHarvest,
}
_IDS = (Meaning.HOLDER, Meaning.TRADE, Meaning.COMMIT, Meaning.RECEIPT, Meaning.ORDER)
_SAYS = {
    **dict.fromkeys((Meaning.KAMI, Meaning.HARVEST, Meaning.KAMI_INDEX), "kami index"),
    **dict.fromkeys((Meaning.QUEST, Meaning.OWN_QUEST), "quest index"),
    **{
        meaning: f"{meaning.name.lower()} index"
        for meaning in (Meaning.ITEM, Meaning.SKILL, Meaning.RECIPE, Meaning.GOAL)
    },
    **dict.fromkeys((Meaning.PLACE, Meaning.SCAVENGED_NODE), "index"),
    Meaning.AMOUNT: "amount",
}
_BIG: Schema = {"type": "string", "pattern": "^(0x[0-9a-fA-F]+|[0-9]+)$"}


def _is_big(name: str, argument: Argument | None) -> bool:
    """Whether it may be beyond the 53 bits that JSON keeps exact in every language."""
    return name.endswith("_wei") or (argument is not None and argument.meaning in _IDS)


def _schema(name: str, argument: Argument | None) -> Schema:
    if _is_big(name, argument):
        one = _BIG | {"description": "wei" if name.endswith("_wei") else "id"}
    elif argument is None:
        return {"type": "boolean", "description": "skip the kamis that the game refuses"}
    else:
        one = (
            integer(_SAYS[argument.meaning])
            if argument.meaning in _SAYS
            else text(argument.meaning.name.lower())
        )
    return {"type": "array", "items": one} if argument and argument.is_list else one


def _tool(name: str, kind: type[tx.Transaction]) -> Tool:
    required, optional = dict[str, Schema](), dict[str, Schema]()
    for field in fields(kind):
        schema = _schema(field.name, arguments_of(kind).get(field.name))
        (required if field.default is MISSING else optional)[field.name] = schema
    description = " ".join((inspect.getdoc(_SINGLES.get(kind, kind)) or "").split())
    if kind is tx.StartHarvests:
        optional["node"] = required.pop("node") | {"description": "by default the room's"}
    return Tool(name, description + " Up to ten at once." * (kind in _SINGLES), required, optional)


@functools.cache
def verb_tools(verbs: str) -> dict[str, Tool]:
    """`verbs` is "core" or "full", which never change, or "all"."""
    kinds = {"core": _CORE, "full": _FULL, "all": KINDS}[verbs]
    return {name: _tool(name, kind) for name, kind in kinds.items()}


def to_transaction(name: str, arguments: dict[str, Any], node_here: int) -> tx.Transaction:
    """From `Tool.checked` arguments."""
    kind: Any = KINDS[name]
    arguments = ({"node": node_here} if kind is tx.StartHarvests else {}) | arguments
    if kind in _SINGLES and len(arguments["kamis"]) == 1:
        kind, arguments["kami"] = _SINGLES[kind], arguments.pop("kamis")[0]
    return kind(**arguments)


def tool_name(kind: type[tx.Transaction]) -> str:
    return _NAMES[kind.spec.verb]


def to_tool_call(transaction: tx.Transaction) -> tuple[str, dict[str, Any]]:
    """The tool's name, and the arguments that are not at their defaults."""
    kind, arguments = type(transaction), dict[str, Any]()
    for field in fields(transaction):
        value = getattr(transaction, field.name)
        if value != field.default:
            as_json = str if _is_big(field.name, arguments_of(kind).get(field.name)) else lambda entry: entry
            arguments[field.name] = [*map(as_json, value)] if isinstance(value, tuple) else as_json(value)
    if kind in _SINGLES.values():
        arguments = {"kamis": [arguments.pop("kami")]} | arguments
    return tool_name(kind), arguments


def spelled(transaction: tx.Transaction) -> str:
    name, arguments = to_tool_call(transaction)
    return f"{name} {json.dumps(arguments)}"
