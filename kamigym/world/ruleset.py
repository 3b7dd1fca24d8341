"""The game's catalogs and settings, in our own schema: figures, indices and short names."""

import functools
import hashlib
import json
from importlib import resources

from kamigym.files import Model

MUSU = 1
ONYX_SHARD = 100
ETHER_SHARD = 103
OBOL = 1015
RESPEC_POTION = 11403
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

    @functools.cached_property
    def fingerprint(self) -> str:
        rules = self.model_dump(exclude={"finished_goals", "format"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()[:16]

    def to_json(self) -> str:
        """One catalog entry a line, so that a change of rules is a readable diff."""
        dump = functools.partial(json.dumps, ensure_ascii=False)
        sections = []
        for name, value in self.model_dump(exclude_defaults=True).items():
            is_catalog = isinstance(value, tuple) and value and isinstance(value[0], dict)
            text = "[\n" + ",\n".join(map(dump, value)) + "\n]" if is_catalog else dump(value)
            sections.append(f'"{name}": {text}')
        return "{\n" + ",\n".join(sections) + "\n}\n"


@functools.cache
def bundled_ruleset() -> Ruleset:
    data = resources.files(__package__).joinpath("data/ruleset.json").read_bytes()
    return Ruleset.model_validate_json(data)
