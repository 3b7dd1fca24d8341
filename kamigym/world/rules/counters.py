"""What the engine reports of an account's play, and the counters that the contracts raise for each."""

from enum import auto
from typing import NamedTuple

from kamigym.jit.codes import Codes
from kamigym.world.rules.ruleset import Ruleset

PHASE_NAMES = ("DAYLIGHT", "EVENFALL", "MOONSIDE")


class Mark(NamedTuple):
    """One number that the chain keeps about an account."""

    kind: str  # COUNTER, FLAG, REPUTATION, CONTRIBUTION, CLAIM or PITY
    name: str = ""
    number: int = 0  # of a counter, a faction or a goal


class CounterEvent(Codes):
    """Each is reported with a key and an amount. The key is 0 unless a comment says what it is."""

    MOVED = auto()
    LEVELLED = auto()
    LEARNED = auto()
    NAMED = auto()
    WAS_KILLED = auto()
    SWAPPED = auto()
    ADDED_LIQUIDITY = auto()
    REMOVED_LIQUIDITY = auto()
    CREATED_TRADE = auto()
    EXECUTED_TRADE = auto()
    COMPLETED_TRADE = auto()
    CANCELLED_TRADE = auto()
    MINTED = auto()
    REROLLED = auto()
    CONTRIBUTED = auto()
    COMPLETED_QUEST = auto()  # 1 if it is repeatable
    SACRIFICED = auto()  # the position in `SACRIFICE_TABLES`
    CRAFTED = auto()  # a recipe's row
    SCAVENGED = auto()  # a node
    CLAIMED = auto()  # these three: a node times three, plus the phase from 0
    HARVESTED_FOR = auto()
    KILLED = auto()
    GOT = auto()  # from here on: an item's row
    FED = auto()
    CAST = auto()
    USED = auto()
    BURNED = auto()
    BOUGHT = auto()
    SPENT = auto()
    SOLD = auto()
    WAS_PAID = auto()
    SPENT_TOKEN = auto()
    FOUND = auto()
    WON = auto()
    MADE = auto()
    BOUGHT_AT_AUCTION = auto()
    SPENT_AT_AUCTION = auto()
    TRADED_FOR = auto()
    TRADED_AWAY = auto()
    PAID_TRADE_TAX = auto()
    DEPOSITED = auto()
    WITHDREW = auto()
    CLAIMED_WITHDRAWAL = auto()
    CANCELLED_WITHDRAWAL = auto()
    PAID_PORTAL_TAX = auto()


# A counter is written NAME:index. `*` is the game index of the key, and no index is 0.
_COUNTERS = {
    CounterEvent.MOVED: "MOVE",
    CounterEvent.LEVELLED: "KAMI_LEVELS_TOTAL",
    CounterEvent.LEARNED: "SKILL_POINTS_USE",
    CounterEvent.NAMED: "KAMI_NAME",
    CounterEvent.WAS_KILLED: "LIQUIDATED_VICTIM",
    CounterEvent.SWAPPED: "POOL_SWAP_TOTAL",
    CounterEvent.ADDED_LIQUIDITY: "POOL_LIQUIDITY_ADD",
    CounterEvent.REMOVED_LIQUIDITY: "POOL_LIQUIDITY_REMOVE",
    CounterEvent.CREATED_TRADE: "TRADE_CREATE",
    CounterEvent.EXECUTED_TRADE: "TRADE_EXECUTE",
    CounterEvent.COMPLETED_TRADE: "TRADE_COMPLETE",
    CounterEvent.CANCELLED_TRADE: "TRADE_CANCEL",
    CounterEvent.MINTED: "KAMI_GACHA_MINT",
    CounterEvent.REROLLED: "KAMI_GACHA_REROLL",
    CounterEvent.CONTRIBUTED: "GOAL_CONTRIBUTION",
    CounterEvent.COMPLETED_QUEST: "QUEST_COMPLETE {also}",
    CounterEvent.SACRIFICED: "KAMI_SACRIFICE {also}",
    CounterEvent.CRAFTED: "CRAFT_TOTAL:*",
    CounterEvent.SCAVENGED: "SCAV_CLAIM_NODE SCAV_CLAIM_NODE:* SCAV_CLAIM_AFFINITY_{affinity}",
    CounterEvent.CLAIMED: "HARVEST_AT_NODE:* HARVEST_AFFINITY_{affinity}:1 HARVEST_WHEN_{phase}:1",
    CounterEvent.HARVESTED_FOR: "HARVEST_TIME HARVEST_TIME:* HARVEST_TIME_{phase} HARVEST_TIME_{phase}:*",
    CounterEvent.KILLED: "LIQUIDATE_TOTAL LIQUIDATE_AT_NODE:* LIQ_WHEN_{phase}",
    CounterEvent.GOT: "ITEM_TOTAL:*",
    CounterEvent.FED: "ITEM_USE ITEM_USE:* KAMI_ITEM_USE",
    CounterEvent.CAST: "ITEM_USE ITEM_USE:* ENEMY_KAMI_ITEM_USE",
    CounterEvent.USED: "ITEM_USE ITEM_USE:* ACCOUNT_ITEM_USE",
    CounterEvent.BURNED: "ITEM_BURN:*",
    CounterEvent.BOUGHT: "LISTING_BUY_TOTAL LISTING_BUY:*",
    CounterEvent.SPENT: "ITEM_SPEND:*",
    CounterEvent.SOLD: "LISTING_SELL_TOTAL LISTING_SELL:*",
    CounterEvent.WAS_PAID: "ITEM_REVENUE:*",
    CounterEvent.SPENT_TOKEN: "TOKEN_SPEND:*",
    CounterEvent.FOUND: "DROPTABLE_ITEM_TOTAL:*",
    CounterEvent.WON: "SACRIFICE_ITEM_TOTAL:*",
    CounterEvent.MADE: "CRAFT_ITEM:*",
    CounterEvent.BOUGHT_AT_AUCTION: "ITEM_AUCTION_BUY:*",
    CounterEvent.SPENT_AT_AUCTION: "ITEM_AUCTION_SPEND:*",
    CounterEvent.TRADED_FOR: "TRADE_RECEIVE:*",
    CounterEvent.TRADED_AWAY: "TRADE_SPEND:*",
    CounterEvent.PAID_TRADE_TAX: "TRADE_TAX:*",
    CounterEvent.DEPOSITED: "PORTAL_ITEM_DEPOSIT_TOTAL:*",
    CounterEvent.WITHDREW: "PORTAL_ITEM_WITHDRAW_TOTAL:*",
    CounterEvent.CLAIMED_WITHDRAWAL: "PORTAL_ITEM_CLAIM_TOTAL:*",
    CounterEvent.CANCELLED_WITHDRAWAL: "PORTAL_ITEM_CANCEL_TOTAL:*",
    CounterEvent.PAID_PORTAL_TAX: "PORTAL_ITEM_TAX_TOTAL:*",
}
_ALSO = {
    CounterEvent.COMPLETED_QUEST: ("", "QUEST_REPEATABLE_COMPLETE"),
    CounterEvent.SACRIFICED: ("", "SACRIFICE_UNCOMMON_PITY", "SACRIFICE_RARE_PITY"),
}


def _keys(event: CounterEvent, ruleset: Ruleset) -> list[tuple[int, int, dict[str, str]]]:
    """Each key of the event, its game index, and the words that its counters' names take."""
    if event >= CounterEvent.GOT:
        return [(row, item.index, {}) for row, item in enumerate(ruleset.items)]
    if event >= CounterEvent.CLAIMED:
        return [
            (len(PHASE_NAMES) * node.index + phase, node.index, {"affinity": node.affinity, "phase": name})
            for node in ruleset.nodes
            for phase, name in enumerate(PHASE_NAMES)
        ]
    if event is CounterEvent.SCAVENGED:
        return [(bar.node, bar.node, {"affinity": bar.affinity}) for bar in ruleset.scavenge_bars]
    if event is CounterEvent.CRAFTED:
        return [(row, recipe.index, {}) for row, recipe in enumerate(ruleset.recipes)]
    return [(key, 0, {"also": name}) for key, name in enumerate(_ALSO.get(event, [""]))]


def counters_by_event(ruleset: Ruleset) -> dict[tuple[int, int], list[tuple[str, int]]]:
    """For each event and key, the name and index of every counter that it raises."""
    raised = {}
    for event, text in _COUNTERS.items():
        patterns = [pattern.partition(":")[::2] for pattern in text.split()]
        for key, index, words in _keys(event, ruleset):
            named = ((name.format_map(words), index if at == "*" else int(at or 0)) for name, at in patterns)
            raised[int(event), key] = [counter for counter in named if counter[0]]
    return raised
