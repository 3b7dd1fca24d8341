"""The game's catalogs and settings, in our own schema: figures, indices and short names."""

import functools
import hashlib
import json
from importlib import resources
from typing import Any

from kamigym.errors import unknown
from kamigym.files import Model

RULESETS = ("2026-05", "2026-10")
"""The bundled rulesets, oldest first."""
MUSU = 1
ONYX_SHARD = 100
ETHER_SHARD = 103
OBOL = 1015
RESPEC_POTION = 11403
GACHA_TICKET = 10
REROLL_TICKET = 11
HOLY_DUST = 11011
SACRIFICE_TABLES = ("normal", "uncommon", "rare")
TRAIT_KINDS = ("face", "hand", "body", "background", "color")
STAT_NAMES = ("health", "harmony", "power", "slots", "stamina", "violence")
"""In the order of the numbers, from 1, that effects use."""


class Condition(Model):
    """A test of a kami or an account. For a goal, `type` is GOAL and `index` is the goal's."""

    type: str
    logic: str
    index: int = 0
    value: int = 0
    subject: str = ""


class Bonus(Model):
    type: str
    value: int
    ends: str = ""
    duration_s: int = 0


class Effect(Model):
    type: str
    index: int = 0
    value: int = 0
    stat: tuple[int, ...] = ()
    """Shift, boost and current amount, for STAT."""
    bonuses: tuple[Bonus, ...] = ()
    drops: tuple[tuple[int, int], ...] = ()
    """Item and rarity exponent, for a drop table."""

    @property
    def stat_name(self) -> str:
        """Empty unless it changes a stat."""
        is_stat = self.type == "STAT" and 1 <= self.index <= len(STAT_NAMES)
        return STAT_NAMES[self.index - 1] if is_stat else ""


class Gate(Model):
    condition: Condition
    from_room: int = 0
    """0 applies to every way in."""


class Room(Model):
    index: int
    name: str
    location: tuple[int, int, int]
    exits: tuple[int, ...] = ()
    gates: tuple[Gate, ...] = ()


class Node(Model):
    index: int
    name: str
    room: int
    item: int
    affinity: str
    multiplier: int = 1000
    scavenge_cost: int = 0
    conditions: tuple[Condition, ...] = ()
    bonuses: tuple[Bonus, ...] = ()


class Item(Model):
    index: int
    name: str
    type: str
    target: str = ""
    flags: tuple[str, ...] = ()
    is_token: bool = False
    disabled: bool = False
    conditions: tuple[Condition, ...] = ()
    effects: tuple[Effect, ...] = ()
    worn_bonuses: tuple[Bonus, ...] = ()

    def restores(self, stat_name: str) -> int:
        return sum(effect.stat[2] for effect in self.effects if effect.stat_name == stat_name)

    @property
    def effects_as_worn(self) -> tuple[Bonus, ...]:
        """The published catalog files equipment's effects under use, where they do nothing."""
        ends, bonuses = f"UPON_UNEQUIP_{self.target}", list[Bonus]()
        for effect in self.effects if self.type == "EQUIPMENT" else ():
            bonuses += [bonus.model_copy(update={"ends": ends}) for bonus in effect.bonuses]
            if effect.stat_name:
                kind = f"STAT_{effect.stat_name.upper()}_SHIFT"
                bonuses.append(Bonus(type=kind, value=effect.stat[0], ends=ends))
        return tuple(bonuses)


class Skill(Model):
    index: int
    name: str
    tree: str
    tier: int
    cost: int
    max_level: int
    target: str = "KAMI"
    conditions: tuple[Condition, ...] = ()
    bonuses: tuple[Bonus, ...] = ()


class Trait(Model):
    kind: str
    index: int
    name: str
    rarity: int
    affinity: str = ""
    stats: dict[str, int]


class Shopkeeper(Model):
    index: int
    name: str
    room: int


class Pricing(Model):
    type: str
    period_s: int = 0
    decay: int = 0
    rate: int = 0
    scale: int = 0


class Listing(Model):
    npc: int
    item: int
    currency: int
    price: int
    buy: Pricing | None = None
    sell: Pricing | None = None
    conditions: tuple[Condition, ...] = ()


class Pool(Model):
    items: tuple[int, int]
    fee_bps: int
    disabled: bool = False


class Quest(Model):
    index: int
    name: str
    is_main: bool = False
    disabled: bool = False
    repeat_s: int | None = None
    """How long after its last acceptance a repeatable quest can be accepted again."""
    requirements: tuple[Condition, ...] = ()
    objectives: tuple[Condition, ...] = ()
    rewards: tuple[Effect, ...] = ()


class Recipe(Model):
    index: int
    stamina: int
    xp: int
    inputs: tuple[tuple[int, int], ...]
    """Items and amounts."""
    outputs: tuple[tuple[int, int], ...]
    conditions: tuple[Condition, ...] = ()


class ScavengeBar(Model):
    node: int
    affinity: str
    rewards: tuple[Effect, ...]


class Tier(Model):
    cutoff: int
    """The least contribution. The tier with 0 pays once for each unit contributed."""
    rewards: tuple[Effect, ...]


class Goal(Model):
    index: int
    name: str
    objective: Condition
    room: int = 0
    disabled: bool = False
    conditions: tuple[Condition, ...] = ()
    tiers: tuple[Tier, ...] = ()


class Auction(Model):
    item: int
    currency: int
    price: int
    supply: int
    pricing: Pricing
    conditions: tuple[Condition, ...] = ()


class MarketTerms(Model):
    """The settings of trades, the portal and the newcomer vendor."""

    trade_creation_musu: int = 0
    trade_delivery_musu: int = 0
    trade_tax: tuple[int, int] = (0, 0)
    """Decimal places, and the rate."""
    most_trades: int = 0
    import_tax: tuple[int, int] = (0, 0)
    """A flat number of items, and basis points."""
    export_tax: tuple[int, int] = (0, 0)
    export_delay_s: int = 0
    vendor_open: bool = False
    vendor_least_wei: int = 0
    vendor_cycle_s: int = 0


_BEYOND_CORE = {"quests", "recipes", "scavenge_bars", "goals", "auctions", "sacrifice_tables", "terms"}
_NOT_FINGERPRINTED = {"format", "finished_goals", "salvage_in_musu"}
_KEY_FIELDS = {"listings": ("npc", "item"), "scavenge_bars": ("node",), "auctions": ("item",)}
"""What identifies an entry of a catalog, where it is not `index`."""


def _digest(rules: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()[:16]


class Ruleset(Model):
    format: int
    config: dict[str, tuple[int, ...]]
    """Eight slots for each key. A plain number is in the last one."""
    rooms: tuple[Room, ...]
    nodes: tuple[Node, ...]
    items: tuple[Item, ...]
    skills: tuple[Skill, ...]
    traits: tuple[Trait, ...]
    shopkeepers: tuple[Shopkeeper, ...]
    listings: tuple[Listing, ...]
    pools: tuple[Pool, ...]
    finished_goals: tuple[int, ...]
    """The community goals that were finished when this was read. Progress, so not in the fingerprint."""
    quests: tuple[Quest, ...] = ()
    recipes: tuple[Recipe, ...] = ()
    scavenge_bars: tuple[ScavengeBar, ...] = ()
    goals: tuple[Goal, ...] = ()
    auctions: tuple[Auction, ...] = ()
    sacrifice_tables: dict[str, tuple[tuple[int, int], ...]] = {}  # noqa: RUF012
    terms: MarketTerms = MarketTerms()
    salvage_in_musu: bool = False
    """Whatever the node yields. The game's code decides it, not its data, so it is not in the fingerprint."""

    @functools.cached_property
    def fingerprint(self) -> str:
        """Of the rules that the core verbs meet, so that a new quest does not outdate a core policy."""
        rules = self.model_dump(exclude=_NOT_FINGERPRINTED | _BEYOND_CORE, exclude_defaults=True)
        for item, entry in zip(self.items, rules["items"], strict=True):
            if item.worn_bonuses == item.effects_as_worn:
                entry.pop("worn_bonuses", None)
        return _digest(rules)

    @functools.cached_property
    def full_fingerprint(self) -> str:
        return _digest(self.model_dump(exclude=_NOT_FINGERPRINTED, exclude_defaults=True))

    def replace(self, **changes: Any) -> "Ruleset":
        """Unlike `model_copy`, it keeps no old fingerprint."""
        return Ruleset.model_validate({name: getattr(self, name) for name in Ruleset.model_fields} | changes)

    def fingerprint_for(self, verbs: str) -> str:
        return self.fingerprint if verbs == "core" else self.full_fingerprint


def bundled_ruleset(name: str = RULESETS[0]) -> Ruleset:
    if name not in RULESETS:
        raise unknown("ruleset", name, RULESETS)
    return _bundled_ruleset(name)


def bundled_rulesets() -> list[Ruleset]:
    return [_bundled_ruleset(name) for name in RULESETS]


def bundled_name(fingerprint: str | None) -> str | None:
    """Of the bundled ruleset that has this fingerprint, for either set of verbs."""
    pairs = zip(RULESETS, bundled_rulesets(), strict=True)
    return next((name for name, x in pairs if fingerprint in (x.fingerprint, x.full_fingerprint)), None)


@functools.cache
def _bundled_ruleset(name: str) -> Ruleset:
    """The first is stored whole, and each later one as its changes to the one before."""
    data = json.loads(resources.files(__package__).joinpath(f"data/{name}.json").read_bytes())
    if age := RULESETS.index(name):
        older = _bundled_ruleset(RULESETS[age - 1]).model_dump()
        data = older | {field: _changed(field, older[field], change) for field, change in data.items()}
    return Ruleset.model_validate(data)


def _changed(field: str, old: Any, change: Any) -> Any:
    """An entry of a catalog is new, or replaces some fields of the one with its key."""
    if not (isinstance(change, list) and isinstance(change[0], dict)):
        return change
    entries: dict[tuple[int, ...], dict[str, Any]] = {}
    for entry in (*old, *change):
        key = tuple(entry[name] for name in _KEY_FIELDS.get(field, ("index",)))
        entries[key] = entries.get(key, {}) | entry
    return [entries[key] for key in sorted(entries)]
