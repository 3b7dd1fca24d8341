"""The component values that a ruleset stands for: the reverse of `read_ruleset`."""

from kamigym.ecs import ids
from kamigym.ecs.cells import Described
from kamigym.world.cells.write_clauses import (
    condition_values,
    describe_bonuses,
    describe_conditions,
    describe_effects,
    entry_values,
    pricing_values,
)
from kamigym.world.cells.write_full_catalogs import describe_full_catalogs
from kamigym.world.rules import ruleset as schema

_PLACEHOLDER_TOKEN = 1  # a ruleset says only that an item is a token, not which


def describe_ruleset(ruleset: schema.Ruleset) -> Described:
    for key, slots in ruleset.config.items():
        value = sum(slot << 32 * position for position, slot in enumerate(reversed(slots)))
        yield key, ids.hashed("is.config", key), {"value": value}
    for goal in ruleset.finished_goals:
        yield f"goal {goal}", ids.indexed("goal", goal), {"is.complete": 1}
    for room in ruleset.rooms:
        yield from _room(room)
    for node in ruleset.nodes:
        yield from _node(node)
    for item in ruleset.items:
        yield from _item(item)
    for skill in ruleset.skills:
        yield from _skill(skill)
    for trait in ruleset.traits:
        yield from _trait(trait)
    yield from _markets(ruleset)
    yield from describe_full_catalogs(ruleset)


def _room(room: schema.Room) -> Described:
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


def _node(node: schema.Node) -> Described:
    values = entry_values(
        "NODE", node.name, index_node=node.index, index_room=node.room, index_item=node.item
    )
    values |= {"affiinity": node.affinity, "harvest.multiplier": node.multiplier}
    yield node.name, ids.indexed("node", node.index), values
    yield node.name, ids.scavenge_bar(node.index), {"value": node.scavenge_cost or None}
    yield from describe_conditions(ids.indexed("node.requirement", node.index), node.conditions)
    yield from describe_bonuses(ids.indexed("node.bonus", node.index), node.bonuses)


def _item(item: schema.Item) -> Described:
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


def _skill(skill: schema.Skill) -> Described:
    values = entry_values(
        "SKILL", skill.name, index_skill=skill.index, type=skill.tree, level=skill.tier, cost=skill.cost
    )
    values |= {"max": skill.max_level, "for": skill.target}
    yield skill.name, ids.indexed("registry.skill", skill.index), values
    yield from describe_conditions(ids.indexed("registry.skill.requirement", skill.index), skill.conditions)
    yield from describe_bonuses(ids.indexed("registry.skill.bonus", skill.index), skill.bonuses)


def _trait(trait: schema.Trait) -> Described:
    kind = trait.kind.upper()
    values = entry_values("TRAIT", trait.name, rarity=trait.rarity, affiinity=trait.affinity or None)
    values |= {"id.anchor": ids.hashed("registry.trait.type", kind), f"index.{trait.kind}": trait.index}
    values |= {f"stat.{name}": (points, 0, 0, 0) for name, points in trait.stats.items()}
    yield trait.name, ids.hashed("registry.trait", kind, ids.u32(trait.index)), values


def _markets(ruleset: schema.Ruleset) -> Described:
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
