"""What `verbs="full"` observes beyond the core. An index's `high` is a power of two, so it stays exact."""

from typing import Annotated, Any

from kamigym.jit.compile import record_type
from kamigym.spaces.features import (
    KAMI,
    LISTING_SLOTS,
    Feature,
    Section,
    fields_of,
    flag,
    highs_of,
    record_of,
)
from kamigym.world.state.offchain import BOARD_SLOTS, EXIT_SLOTS, ITEM_SLOTS, PARTY_SLOTS

OBJECTIVE_SLOTS = 4
"""For each quest."""
RECIPE_SLOTS = 56
AUCTION_SLOTS = 2
FINISHED_SLOTS = 256


def _index(name: str, meaning: str, high: int = 2**20) -> Feature:
    return Feature(name, high, "index", meaning)


_ITEM = _index("item", "the item; 0 for an empty slot")
_TRADE = (
    _index("item", "the item that is not MUSU; 0 for an empty slot"),
    Feature("amount", 1024, "items", "how many"),
    Feature("musu", 2**16, "MUSU", "their price, before tax"),
    flag("buys", "its maker pays the MUSU"),
)
SECTIONS = {
    "standing": Section(
        1,
        (
            _index("room", "the account's room", 256),
            Feature("phase_left", 12, "h", "time until the day's next phase"),
            Feature("operator_eth", 4096, "shards", "the operator's ETH, in units of 10^13 wei"),
            Feature("owner_eth", 4096, "shards", "the owner's ETH, likewise"),
            Feature("liquidity", 256, "shards", "the shards that the account's pool shares stand for"),
            Feature("quests", 256, "quests", "how many are complete"),
            Feature("agency", 512, "points", "reputation with faction 1"),
            Feature("elders", 512, "points", "reputation with faction 2"),
            Feature("nursery", 512, "points", "reputation with faction 3"),
            flag("newcomer", "the vendor would still sell to the account"),
            Feature("vendor_price", 2048, "shards", "what the vendor asks, in units of 10^13 wei"),
            Feature("gacha_kamis", 8, "kamis", "those in the gacha's pool that nobody has a claim to"),
            Feature("commits", 16, "commits", "the account's commits that await a reveal"),
            Feature("reveal_blocks", 256, "blocks", "until the oldest of them lapses; 0 with none"),
        ),
    ),
    "exits": Section(EXIT_SLOTS, (_index("room", "where the exit leads; 0 for an empty slot", 256),)),
    "duties": Section(
        PARTY_SLOTS,
        (
            _index("node", "where the party's kami in this slot harvests; 0 if it does not", 256),
            Feature("hours", 64, "h", "time since that harvest started"),
            _index("wears", "the item that it wears, or 0"),
        ),
    ),
    "quests": Section(
        BOARD_SLOTS["quests"],
        (
            _index("quest", "the quest; 0 for an empty slot"),
            flag("open", "it has been accepted; if not, it can be"),
            flag("main", "it is on the story line"),
            flag("repeatable", "it can be done again"),
            Feature("progress", 1, "fraction", "the mean of its objectives' progress"),
        ),
    ),
    "objectives": Section(
        BOARD_SLOTS["quests"] * OBJECTIVE_SLOTS,
        (
            Feature("task", 32, "code", "what is to be done; see the list of tasks"),
            _index("subject", "the room, node or item that it concerns, or an affinity's code; 0 for any"),
            Feature("left", 2**20, "units", "how much is still to do; 0 if it is met, or for an empty slot"),
            Feature("progress", 1, "fraction", "how much is done"),
            Feature("moves", 32, "moves", "how far its room is, through doors that are open to all"),
            Feature("exit", 8, "slot", "1 plus the exit that leads that way, or 0"),
        ),
    ),
    "finished": Section(
        FINISHED_SLOTS, (flag("complete", "the quest is complete; a slot for each, by index"),)
    ),
    "supplies": Section(ITEM_SLOTS, (_index("item", "the item in this slot of `inventory`, or 0"),)),
    "held": Section(BOARD_SLOTS["held"], (_ITEM, Feature("count", 2**14, "items", "how many are held"))),
    "gear": Section(BOARD_SLOTS["gear"], (_ITEM,)),
    "spells": Section(BOARD_SLOTS["spells"], (_ITEM,)),
    "wares": Section(LISTING_SLOTS, (_index("item", "the item in this slot of `prices`, or 0"),)),
    "recipes": Section(
        RECIPE_SLOTS,
        (
            _index("recipe", "the recipe; 0 for an empty slot", 2**14),
            _index("output", "the first item that it makes"),
            flag("allowed", "the account has its tool, or is in its room"),
            Feature("batches", 16, "batches", "how many the inputs held are enough for"),
            Feature("stamina", 128, "points", "what a batch costs"),
        ),
    ),
    "scavenging": Section(
        BOARD_SLOTS["bars"],
        (
            _index("node", "the node; 0 for an empty slot", 256),
            Feature("rolls", 64, "rolls", "the account's points there, over the cost of a roll"),
            Feature("cost", 1024, "points", "the cost of a roll; each unit claimed gives a point"),
        ),
    ),
    "goals": Section(
        BOARD_SLOTS["goals"],
        (
            _index("item", "what the goal asks for; 0 for an empty slot"),
            _index("room", "where it is given, or 0 for anywhere", 256),
            Feature("progress", 1, "fraction", "how much all players have given"),
            Feature("given", 256, "items", "how much the account has given"),
        ),
    ),
    "offers": Section(BOARD_SLOTS["offers"], _TRADE),
    "trades": Section(BOARD_SLOTS["trades"], (*_TRADE, flag("executed", "it can be completed"))),
    "auctions": Section(AUCTION_SLOTS, (_ITEM, Feature("price", 2**16, "currency", "the price of one"))),
    "vendor": Section(BOARD_SLOTS["display"], KAMI),
    "receipts": Section(
        BOARD_SLOTS["receipts"],
        (
            _ITEM,
            Feature("amount", 1024, "items", "what it pays"),
            Feature("due_in", 24, "h", "time until it can be claimed"),
        ),
    ),
}
OBSERVATION = record_of(SECTIONS)
Observation = Annotated[Any, record_type(OBSERVATION)]
TRADE_FEATURES = fields_of(_TRADE)
TradeFeatures = Annotated[Any, record_type(TRADE_FEATURES)]
HIGHS = highs_of(SECTIONS)
SIZE = len(HIGHS)
