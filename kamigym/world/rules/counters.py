"""What the engine reports of an account's play, and the counters that the contracts raise for each."""

from typing import NamedTuple, Self

from kamigym.jit.codes import Codes
from kamigym.world.rules.ruleset import Ruleset

PHASE_NAMES = ("DAYLIGHT", "EVENFALL", "MOONSIDE")


class Mark(NamedTuple):
    """One number that the chain keeps about an account."""

    kind: str  # COUNTER, FLAG, REPUTATION, CONTRIBUTION, CLAIM or PITY
    name: str = ""
    number: int = 0  # of a counter, a faction or a goal


class CounterEvent(Codes):
    """Each is reported with a key and an amount. The key is 0 unless a comment says what it is.

    It raises its `counters`, each written NAME:index. `*` is the game index of the key, and no index is 0.
    """

    counters: str

    def __new__(cls, counters: str) -> Self:
        member = int.__new__(cls, len(cls.__members__))
        member._value_, member.counters = int(member), counters
        return member

    MOVED = "MOVE"
    LEVELLED = "KAMI_LEVELS_TOTAL"
    LEARNED = "SKILL_POINTS_USE"
    NAMED = "KAMI_NAME"
    WAS_KILLED = "LIQUIDATED_VICTIM"
    SWAPPED = "POOL_SWAP_TOTAL"
    ADDED_LIQUIDITY = "POOL_LIQUIDITY_ADD"
    REMOVED_LIQUIDITY = "POOL_LIQUIDITY_REMOVE"
    CREATED_TRADE = "TRADE_CREATE"
    EXECUTED_TRADE = "TRADE_EXECUTE"
    COMPLETED_TRADE = "TRADE_COMPLETE"
    CANCELLED_TRADE = "TRADE_CANCEL"
    MINTED = "KAMI_GACHA_MINT"
    REROLLED = "KAMI_GACHA_REROLL"
    CONTRIBUTED = "GOAL_CONTRIBUTION"
    COMPLETED_QUEST = "QUEST_COMPLETE {also}"  # 1 if it is repeatable
    SACRIFICED = "KAMI_SACRIFICE {also}"  # the position in `SACRIFICE_TABLES`
    CRAFTED = "CRAFT_TOTAL:*"  # a recipe's row
    SCAVENGED = "SCAV_CLAIM_NODE SCAV_CLAIM_NODE:* SCAV_CLAIM_AFFINITY_{affinity}"  # a node
    # These three: a node times three, plus the phase from 0.
    CLAIMED = "HARVEST_AT_NODE:* HARVEST_AFFINITY_{affinity}:1 HARVEST_WHEN_{phase}:1"
    HARVESTED_FOR = "HARVEST_TIME HARVEST_TIME:* HARVEST_TIME_{phase} HARVEST_TIME_{phase}:*"
    KILLED = "LIQUIDATE_TOTAL LIQUIDATE_AT_NODE:* LIQ_WHEN_{phase}"
    GOT = "ITEM_TOTAL:*"  # from here on: an item's row
    FED = "ITEM_USE ITEM_USE:* KAMI_ITEM_USE"
    CAST = "ITEM_USE ITEM_USE:* ENEMY_KAMI_ITEM_USE"
    USED = "ITEM_USE ITEM_USE:* ACCOUNT_ITEM_USE"
    BURNED = "ITEM_BURN:*"
    BOUGHT = "LISTING_BUY_TOTAL LISTING_BUY:*"
    SPENT = "ITEM_SPEND:*"
    SOLD = "LISTING_SELL_TOTAL LISTING_SELL:*"
    WAS_PAID = "ITEM_REVENUE:*"
    SPENT_TOKEN = "TOKEN_SPEND:*"
    FOUND = "DROPTABLE_ITEM_TOTAL:*"
    WON = "SACRIFICE_ITEM_TOTAL:*"
    MADE = "CRAFT_ITEM:*"
    BOUGHT_AT_AUCTION = "ITEM_AUCTION_BUY:*"
    SPENT_AT_AUCTION = "ITEM_AUCTION_SPEND:*"
    TRADED_FOR = "TRADE_RECEIVE:*"
    TRADED_AWAY = "TRADE_SPEND:*"
    PAID_TRADE_TAX = "TRADE_TAX:*"
    DEPOSITED = "PORTAL_ITEM_DEPOSIT_TOTAL:*"
    WITHDREW = "PORTAL_ITEM_WITHDRAW_TOTAL:*"
    CLAIMED_WITHDRAWAL = "PORTAL_ITEM_CLAIM_TOTAL:*"
    CANCELLED_WITHDRAWAL = "PORTAL_ITEM_CANCEL_TOTAL:*"
    PAID_PORTAL_TAX = "PORTAL_ITEM_TAX_TOTAL:*"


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
    for event in CounterEvent:
        patterns = [pattern.partition(":")[::2] for pattern in event.counters.split()]
        for key, index, words in _keys(event, ruleset):
            named = ((name.format_map(words), index if at == "*" else int(at or 0)) for name, at in patterns)
            raised[int(event), key] = [counter for counter in named if counter[0]]
    return raised
