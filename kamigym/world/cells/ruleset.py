"""A ruleset, from and to component values. Reading asks only what a chain can answer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kamigym.ecs import ids
from kamigym.ecs.cells import Described, Source
from kamigym.ecs.ids import ROOM_INDICES
from kamigym.ecs.memo import Memo
from kamigym.ecs.values import config_slots
from kamigym.world.cells.clauses import (
    GOAL_INDICES,
    condition_values,
    describe_bonuses,
    describe_conditions,
    describe_effects,
    entry_values,
    pricing_values,
    probe,
    read_bonuses,
    read_condition,
    read_conditions,
    read_effects,
    read_pricing,
)
from kamigym.world.cells.full_catalogs import describe_full_catalogs, read_full_catalogs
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
_SALVAGE_SWITCH = "SALVAGE_IN_MUSU"  # a config that only the devnet's contracts read
_PLACEHOLDER_TOKEN = 1  # a ruleset says only that an item is a token, not which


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
        salvage_in_musu=bool(source.get("value", ids.hashed("is.config", _SALVAGE_SWITCH))),
        **read_full_catalogs(source, items, nodes, set(heard_of)),
    )


_memo = Memo(_extract)  # an audit, and a fork for each seed, read the same rules again


def describe_ruleset(ruleset: schema.Ruleset) -> Described:
    for key, slots in ruleset.config.items():
        value = sum(slot << 32 * position for position, slot in enumerate(reversed(slots)))
        yield key, ids.hashed("is.config", key), {"value": value}
    yield (
        _SALVAGE_SWITCH,
        ids.hashed("is.config", _SALVAGE_SWITCH),
        {"value": int(ruleset.salvage_in_musu) or None},
    )
    for goal in ruleset.finished_goals:
        yield f"goal {goal}", ids.indexed("goal", goal), {"is.complete": 1}
    for room in ruleset.rooms:
        yield from _describe_room(room)
    for node in ruleset.nodes:
        yield from _describe_node(node)
    for item in ruleset.items:
        yield from _describe_item(item)
    for skill in ruleset.skills:
        yield from _describe_skill(skill)
    for trait in ruleset.traits:
        yield from _describe_trait(trait)
    yield from _describe_markets(ruleset)
    yield from describe_full_catalogs(ruleset)


def _item_indices(source: Source) -> list[int]:
    flags = (
        flag for kind in ITEM_TYPES for flag in source.find("id.type", ids.hashed("flag.type", "ITEM", kind))
    )
    indices = {source.get("index.item", source.get("id.flag.owns", flag)) for flag in flags}
    # Types are free labels, and old items lack the flag, so the items that we know are probed too.
    known = (item.index for item in schema.bundled_ruleset(schema.RULESETS[-1]).items)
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


def _describe_item(item: schema.Item) -> Described:
    entity, use = ids.indexed("registry.item", item.index), ids.item_use(item.index, "USE")
    values = entry_values(
        "ITEM", item.name, index_item=item.index, type=item.type, is_disabled=item.disabled or None
    )
    values |= {"for": item.target or None, "token.address": _PLACEHOLDER_TOKEN if item.is_token else None}
    yield item.name, entity, values
    for flag in (item.type, *item.flags):
        kind = ids.hashed("flag.type", "ITEM", flag)
        values = {"has.flag": 1, "id.flag.owns": entity, "type": flag, "id.type": kind}
        yield flag, ids.flag(entity, flag), values
    yield from describe_conditions(ids.hashed("item.requirement", use), item.conditions)
    yield from describe_effects(ids.hashed("item.allo", use), item.effects)
    if item.worn_bonuses:
        anchor = ids.hashed("item.allo", ids.item_use(item.index, "EQUIP"))
        yield from describe_effects(anchor, [schema.Effect(type="BONUS", bonuses=item.worn_bonuses)])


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


def _describe_room(room: schema.Room) -> Described:
    values = entry_values(
        "ROOM", room.name, index_room=room.index, location=room.location, exits=room.exits or None
    )
    yield room.name, ids.indexed("room", room.index), values
    destination = ids.indexed("room.gate.to", room.index)
    for number, gate in enumerate(room.gates):
        ends = {
            "id.to": destination,
            "id.from": gate.from_room and ids.indexed("room.gate.from", gate.from_room),
        }
        yield "a gate", ids.hashed("condition", destination, number), condition_values(gate.condition) | ends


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


def _describe_node(node: schema.Node) -> Described:
    values = entry_values(
        "NODE", node.name, index_node=node.index, index_room=node.room, index_item=node.item
    )
    values |= {"affiinity": node.affinity, "harvest.multiplier": node.multiplier}
    yield node.name, ids.indexed("node", node.index), values
    yield node.name, ids.scavenge_bar(node.index), {"value": node.scavenge_cost or None}
    yield from describe_conditions(ids.indexed("node.requirement", node.index), node.conditions)
    yield from describe_bonuses(ids.indexed("node.bonus", node.index), node.bonuses)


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


def _describe_skill(skill: schema.Skill) -> Described:
    values = entry_values(
        "SKILL", skill.name, index_skill=skill.index, type=skill.tree, level=skill.tier, cost=skill.cost
    )
    values |= {"max": skill.max_level, "for": skill.target}
    yield skill.name, ids.indexed("registry.skill", skill.index), values
    yield from describe_conditions(ids.indexed("registry.skill.requirement", skill.index), skill.conditions)
    yield from describe_bonuses(ids.indexed("registry.skill.bonus", skill.index), skill.bonuses)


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


def _describe_trait(trait: schema.Trait) -> Described:
    kind = trait.kind.upper()
    values = entry_values("TRAIT", trait.name, rarity=trait.rarity, affiinity=trait.affinity or None)
    values |= {"id.anchor": ids.hashed("registry.trait.type", kind), f"index.{trait.kind}": trait.index}
    values |= {f"stat.{name}": (points, 0, 0, 0) for name, points in trait.stats.items()}
    yield trait.name, ids.hashed("registry.trait", kind, ids.u32(trait.index)), values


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


def _describe_markets(ruleset: schema.Ruleset) -> Described:
    for npc in ruleset.shopkeepers:
        values = entry_values("NPC", npc.name, index_npc=npc.index, index_room=npc.room)
        yield npc.name, ids.indexed("NPC", npc.index), values
    for listing in ruleset.listings:
        entity = ids.listing(listing.npc, listing.item)
        values = {"index.npc": listing.npc, "index.item": listing.item, "index.currency": listing.currency}
        yield "a listing", entity, {"type.entity": "LISTING", "value": listing.price, **values}
        yield from describe_conditions(ids.hashed("listing.requirement", entity), listing.conditions)
        for side, pricing in (("listing.buy", listing.buy), ("listing.sell", listing.sell)):
            if pricing:
                yield side, ids.hashed(side, entity), {"type": pricing.type, **pricing_values(pricing)}
    for pool in ruleset.pools:
        values = {
            "type.entity": "POOL",
            "keys": pool.items,
            "rate": pool.fee_bps,
            "is.disabled": pool.disabled or None,
        }
        yield "a pool", ids.pool(*pool.items), values
