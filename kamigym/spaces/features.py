"""Every core feature, declared once. A layout scales each by its `high`, into [0, 1]."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from kamigym.jit.compile import record_type
from kamigym.world.state.offchain import EXIT_SLOTS, ITEM_SLOTS, PARTY_SLOTS, RIVAL_SLOTS

LISTING_SLOTS = 10


class Feature(NamedTuple):
    name: str
    high: float
    unit: str
    meaning: str

    @property
    def is_amount(self) -> bool:
        """Whether it has no upper limit of its own."""
        return self.unit not in ("0 or 1", "fraction", "code", "index", "hour")


class Section:
    """One key of the dict observation: `slots` runs of the same features."""

    def __init__(self, slots: int, *features: Feature) -> None:
        self.slots, self.features, self.size = slots, features, slots * len(features)


def flag(name: str, meaning: str) -> Feature:
    return Feature(name, 1, "0 or 1", meaning)


def _affinity(name: str, of: str) -> Feature:
    return Feature(name, 4, "code", f"affinity of {of}: 0 normal, 1 eerie, 2 scrap, 3 insect, 4 none")


KAMI = (
    flag("present", "the slot holds a kami"),
    Feature("health", 1, "fraction", "health now, of the maximum"),
    Feature("max_health", 500, "points", "maximum health"),
    Feature("bounty", 5000, "units", "unclaimed bounty now"),
    Feature("cooldown", 360, "s", "time until it can act"),
    Feature("power", 64, "points", "power"),
    Feature("violence", 64, "points", "violence"),
    Feature("harmony", 64, "points", "harmony"),
    _affinity("body", "its body"),
    _affinity("hand", "its hand"),
)
SECTIONS = {
    "account": Section(
        1,
        Feature("stamina", 100, "points", "stamina now"),
        Feature("musu", 100_000, "MUSU", "MUSU held"),
        Feature("shards", 200, "shards", "Ether Shards held"),
        Feature("runway", 20, "session floors", "spendable ETH less unpaid bills"),
        Feature("time_left", 48, "h", "time until truncation; full with no horizon"),
        flag("daylight", "the day's phase"),
        flag("evenfall", "the day's phase"),
        flag("moonside", "the day's phase"),
        flag("at_shop", "a shopkeeper is in the room"),
    ),
    "party": Section(
        PARTY_SLOTS,
        *KAMI,
        flag("resting", "its state; a kami with neither flag is dead"),
        flag("harvesting", "its state"),
        flag("away", "it harvests in another room"),
        Feature("kill_line", 1, "fraction", "health below which a rival now on its node can kill it"),
        Feature("rate", 500, "units/h", "how fast its bounty grows now, or would on starting here"),
        Feature("rate_growth", 64, "units/h/h", "how fast that rate rises"),
        Feature("strain", 0.5, "points/unit", "health lost for each unit of bounty"),
        Feature("rest_rate", 100, "points/h", "health gained while resting"),
        Feature("level", 100, "levels", "level"),
        Feature("xp", 1, "fraction", "experience, of the next level's cost"),
        Feature("skill_points", 10, "points", "unspent skill points"),
    ),
    "totals": Section(
        1,
        Feature("resting", PARTY_SLOTS, "kamis", "how many of the party rest"),
        Feature("harvesting", PARTY_SLOTS, "kamis", "how many harvest"),
        Feature("dead", PARTY_SLOTS, "kamis", "how many are dead"),
        Feature("away", PARTY_SLOTS, "kamis", "how many harvest in another room"),
        Feature("starving", PARTY_SLOTS, "kamis", "how many harvest at 0 health"),
        Feature("bounty", 50_000, "units", "all unclaimed bounty"),
        Feature("resting_health", 1, "fraction", "mean health of those that rest"),
        Feature("harvesting_health", 1, "fraction", "mean health of those that harvest"),
        Feature("lowest_health", 1, "fraction", "least health of those that harvest; 1 with none"),
        Feature("lowest_margin", 1, "fraction", "their least health above the kill line; 1 with none"),
    ),
    "rivals": Section(RIVAL_SLOTS, *KAMI),
    "nodes": Section(
        1 + EXIT_SLOTS,
        flag("present", "the slot holds a room"),
        flag("has_node", "the room has a node"),
        flag("pays_musu", "the node yields MUSU"),
        _affinity("affinity_a", "the node"),
        _affinity("affinity_b", "the node, if it has two"),
        Feature("rate", 3000, "units/h", "the party's mean yield there over six hours"),
        Feature("harvesters", 32, "kamis", "rival kamis on the node"),
        Feature("top_violence", 64, "points", "the highest violence among them"),
        Feature("best_rate", 3000, "MUSU/h", "`rate` of the best MUSU node within five moves this way"),
        Feature("best_moves", 5, "moves", "how far that node is"),
        Feature("shop_moves", 32, "moves", "how far the nearest shop is, if it lies this way"),
        Feature("party_moves", 32, "moves", "how far the nearest kami that is away is, if this way"),
    ),
    "inventory": Section(
        ITEM_SLOTS,
        Feature("count", 32, "items", "how many are held"),
        Feature("restores", 200, "points", "health that one gives, or stamina for an account item"),
    ),
    "pool": Section(
        1,
        Feature("price", 2000, "MUSU/shard", "the ratio of the reserves"),
        Feature("depth", 100_000, "shards", "the reserve of Ether Shards"),
    ),
    "prices": Section(
        LISTING_SLOTS,
        Feature("price", 1000, "currency", "price of one, to about four digits; 0 for an empty slot"),
        Feature("health", 200, "points", "health that it gives"),
        Feature("stamina", 200, "points", "stamina that it gives"),
        flag("revives", "it revives a dead kami"),
    ),
}


def record_of(sections: dict[str, Section]) -> np.dtype:
    return np.dtype(
        [(name, fields_of(section.features), (section.slots,)) for name, section in sections.items()]
    )


def fields_of(features: tuple[Feature, ...]) -> np.dtype:
    return np.dtype([(feature.name, np.float32) for feature in features])


def highs_of(sections: dict[str, Section]) -> np.ndarray:
    highs = [feature.high for section in sections.values() for feature in section.features * section.slots]
    return np.array(highs, np.float32)


def amounts_of(sections: dict[str, Section]) -> np.ndarray:
    """1 for each feature that is an amount, and 0 for the others."""
    listed = (each for section in sections.values() for each in section.features * section.slots)
    return np.array([each.is_amount for each in listed], np.float32)


OBSERVATION, KAMI_FEATURES, HIGHS = record_of(SECTIONS), fields_of(KAMI), highs_of(SECTIONS)
Observation = Annotated[Any, record_type(OBSERVATION)]
KamiFeatures = Annotated[Any, record_type(KAMI_FEATURES)]
SIZE = len(HIGHS)
