"""Read a ruleset from component values, asking only what a chain can answer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kamigym.ecs import ids
from kamigym.ecs.cells import Source
from kamigym.ecs.ids import ROOM_INDICES
from kamigym.ecs.memo import Memo
from kamigym.ecs.values import config_slots
from kamigym.world.cells.read_clauses import (
    GOAL_INDICES,
    probe,
    read_bonuses,
    read_condition,
    read_conditions,
    read_effects,
    read_pricing,
)
from kamigym.world.cells.read_full_catalogs import read_full_catalogs
from kamigym.world.rules import ruleset as schema

CONFIG_KEYS = (
    "ACCOUNT_STAMINA",
    "KAMI_STANDARD_COOLDOWN",
    "KAMI_REST_METABOLISM",
    "KAMI_HARV_FERTILITY",
    "KAMI_HARV_EFFICACY_BODY",
    "KAMI_HARV_EFFICACY_HAND",
    "KAMI_HARV_INTENSITY",
    "KAMI_HARV_BOUNTY",
    "KAMI_HARV_STRAIN",
    "KAMI_LIQ_ANIMOSITY",
    "KAMI_LIQ_EFFICACY",
    "KAMI_LIQ_THRESHOLD",
    "KAMI_LIQ_SALVAGE",
    "KAMI_LIQ_SPOILS",
    "KAMI_LIQ_KARMA",
    "KAMI_LIQ_KARMA_EFFICACY",
    "KAMI_LIQ_RECOIL",
    "KAMI_LVL_REQ_BASE",
    "KAMI_LVL_REQ_MULT_BASE",
    "KAMI_TREE_REQ",
)
ITEM_TYPES = [
    "MISC",
    "MATERIAL",
    "RING",
    "KEY ITEM",
    "NFT",
    "TOOL",
    "ERC20",
    "FOOD",
    "LOOTBOX",
    "POTION",
    "REVIVE",
    "CONSUMABLE",
    "SPELL CARD",
    "EQUIPMENT",
]

# The contracts cannot list these catalogs, so their indices are probed.
SKILL_INDICES = range(1, 1024)
NPC_INDICES = range(1, 32)
POOL_CURRENCIES = (schema.MUSU, schema.ONYX_SHARD, schema.ETHER_SHARD)


class _ValidText(Source):
    """A chain's text can be any bytes, and a ruleset's must be Unicode."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def raw(self, component: str, entity: int) -> bytes:
        return self._source.raw(component, entity)

    def find(self, component: str, value: int) -> Sequence[int]:
        return self._source.find(component, value)

    def get(self, component: str, entity: int) -> Any:
        value = self._source.get(component, entity)
        return value.encode(errors="replace").decode() if isinstance(value, str) else value


def extract_ruleset(source: Source, heard_of: Iterable[int] = ()) -> schema.Ruleset:
    """`heard_of` has indices of quests or recipes that probing might miss."""
    return _memo(source, frozenset(heard_of))


def _extract(source: Source, heard_of: frozenset[int]) -> schema.Ruleset:
    source = _ValidText(source)
    items = tuple(_item(source, index) for index in _item_indices(source))
    rooms = tuple(_room(source, *found) for found in probe(source, "room", ROOM_INDICES))
    shopkeepers = tuple(
        schema.Shopkeeper(index=index, name=source.get("name", npc), room=source.get("index.room", npc))
        for index, npc in probe(source, "NPC", NPC_INDICES)
    )
    nodes = tuple(_node(source, *found) for found in probe(source, "node", ROOM_INDICES))
    return schema.Ruleset(
        format=1,
        config={key: config_slots(source.get("value", ids.hashed("is.config", key))) for key in CONFIG_KEYS},
        rooms=rooms,
        nodes=nodes,
        items=items,
        skills=tuple(_skill(source, *found) for found in probe(source, "registry.skill", SKILL_INDICES)),
        traits=tuple(trait for kind in schema.TRAIT_KINDS for trait in _traits(source, kind)),
        shopkeepers=shopkeepers,
        listings=tuple(listing for npc in shopkeepers for listing in _listings(source, npc.index, items)),
        pools=tuple(_pools(source, items)),
        finished_goals=tuple(i for i in GOAL_INDICES if source.has("is.complete", ids.indexed("goal", i))),
        **read_full_catalogs(source, items, nodes, set(heard_of)),
    )


_memo = Memo(_extract)  # an audit, and a fork for each seed, read the same rules again


def _item_indices(source: Source) -> list[int]:
    flags = (
        flag for kind in ITEM_TYPES for flag in source.find("id.type", ids.hashed("flag.type", "ITEM", kind))
    )
    indices = {source.get("index.item", source.get("id.flag.owns", flag)) for flag in flags}
    # Types are free labels, and old items lack the flag, so the items that we know are probed too.
    known = (item.index for item in schema.bundled_ruleset().items)
    return sorted(indices - {0} | {index for index, _ in probe(source, "registry.item", known)})


def _item(source: Source, index: int) -> schema.Item:
    entity, use = ids.indexed("registry.item", index), ids.item_use(index, "USE")
    kind = source.get("type", entity)
    flags = {source.get("type", flag) for flag in source.find("id.flag.owns", entity)} - {kind}
    worn = read_effects(source, ids.hashed("item.allo", ids.item_use(index, "EQUIP")))
    return schema.Item(
        index=index,
        name=source.get("name", entity),
        type=kind,
        target=source.get("for", entity),
        flags=tuple(sorted(flags)),
        is_token=source.has("token.address", entity),
        disabled=source.has("is.disabled", entity),
        conditions=read_conditions(source, ids.hashed("item.requirement", use)),
        effects=read_effects(source, ids.hashed("item.allo", use)),
        worn_bonuses=tuple(bonus for effect in worn for bonus in effect.bonuses),
    )


def _room(source: Source, index: int, entity: int) -> schema.Room:
    gates = []
    for gate in source.find("id.to", ids.indexed("room.gate.to", index)):
        origin = source.get("id.from", gate)
        from_room = next((i for i in ROOM_INDICES if ids.indexed("room.gate.from", i) == origin), 0)
        gates.append(schema.Gate(condition=read_condition(source, gate), from_room=from_room))
    return schema.Room(
        index=index,
        name=source.get("name", entity),
        location=source.get("location", entity),
        exits=source.get("exits", entity),
        gates=tuple(gates),
    )


def _node(source: Source, index: int, entity: int) -> schema.Node:
    return schema.Node(
        index=index,
        name=source.get("name", entity),
        room=source.get("index.room", entity),
        item=source.get("index.item", entity),
        affinity=source.get("affiinity", entity),
        multiplier=source.get("harvest.multiplier", entity) & 0xFFFF or 1000,
        scavenge_cost=source.get("value", ids.scavenge_bar(index)),
        conditions=read_conditions(source, ids.indexed("node.requirement", index)),
        bonuses=read_bonuses(source, ids.indexed("node.bonus", index)),
    )


def _skill(source: Source, index: int, entity: int) -> schema.Skill:
    return schema.Skill(
        index=index,
        name=source.get("name", entity),
        tree=source.get("type", entity),
        tier=source.get("level", entity),
        cost=source.get("cost", entity),
        max_level=source.get("max", entity),
        target=source.get("for", entity),
        conditions=read_conditions(source, ids.indexed("registry.skill.requirement", index)),
        bonuses=read_bonuses(source, ids.indexed("registry.skill.bonus", index)),
    )


def _traits(source: Source, kind: str) -> Iterator[schema.Trait]:
    for entity in source.find("id.anchor", ids.hashed("registry.trait.type", kind.upper())):
        stats = {name: source.get(f"stat.{name}", entity)[0] for name in schema.STAT_NAMES}
        yield schema.Trait(
            kind=kind,
            index=source.get(f"index.{kind}", entity),
            name=source.get("name", entity),
            rarity=source.get("rarity", entity),
            affinity=source.get("affiinity", entity),
            stats={name: value for name, value in stats.items() if value},
        )


def _side(source: Source, entity: int) -> schema.Pricing | None:
    return read_pricing(source, entity, source.get("type", entity)) if source.has("type", entity) else None


def _listings(source: Source, npc: int, items: tuple[schema.Item, ...]) -> Iterator[schema.Listing]:
    for item in items:
        entity = ids.listing(npc, item.index)
        if source.has("type.entity", entity):
            yield schema.Listing(
                npc=npc,
                item=item.index,
                currency=source.get("index.currency", entity),
                price=source.get("value", entity),
                buy=_side(source, ids.hashed("listing.buy", entity)),
                sell=_side(source, ids.hashed("listing.sell", entity)),
                conditions=read_conditions(source, ids.hashed("listing.requirement", entity)),
            )


def _pools(source: Source, items: tuple[schema.Item, ...]) -> Iterator[schema.Pool]:
    pairs = {(min(a, b.index), max(a, b.index)) for a in POOL_CURRENCIES for b in items if a != b.index}
    for pair in sorted(pairs):
        entity = ids.pool(*pair)
        if source.has("type.entity", entity):
            disabled = source.has("is.disabled", entity)
            yield schema.Pool(items=pair, fee_bps=source.get("rate", entity), disabled=disabled)
