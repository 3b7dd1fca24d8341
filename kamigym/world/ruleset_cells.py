"""The component values that a ruleset stands for: the reverse of `extract`."""

from collections.abc import Iterable
from typing import Any

from kamigym.ecs import ids
from kamigym.ecs.values import codec
from kamigym.world import ruleset as schema
from kamigym.world.to_cells import Described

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


def _entry(kind: str, name: str, **values: Any) -> dict[str, Any]:
    """Component names with a dot are written with an underscore."""
    return {
        "type.entity": kind,
        "name": name,
        **{key.replace("_", "."): value for key, value in values.items()},
    }


def _condition(condition: schema.Condition) -> dict[str, Any]:
    values = {"type": condition.type, "index": condition.index or None, "value": condition.value or None}
    if condition.type == "GOAL":
        values = {"type": "COMPLETE_COMP", "value": ids.indexed("goal", condition.index)}
    return values | {"logictype": condition.logic, "for": condition.subject or None}


def _conditions(anchor: int, conditions: Iterable[schema.Condition]) -> Described:
    for number, condition in enumerate(conditions):  # on chain their ids come from a counter
        yield (
            "a condition",
            ids.hashed("condition", anchor, number),
            _condition(condition) | {"id.anchor": anchor},
        )


def _bonuses(anchor: int, bonuses: Iterable[schema.Bonus]) -> Described:
    for bonus in bonuses:
        values = {"type.entity": "BONUS", "id.anchor": anchor, "type": bonus.type, "value": bonus.value}
        values |= {"subtype": bonus.ends or None, "Time": bonus.duration_s or None}
        yield "a bonus", ids.hashed("bonus.registry", anchor, bonus.type), values


def _effects(use_case: int, effects: Iterable[schema.Effect]) -> Described:
    anchor = ids.hashed("item.allo", use_case)
    for effect in effects:
        index = 1 if effect.type == "BONUS" else effect.index
        entity = ids.hashed("reward.instance", anchor, effect.type, ids.u32(index))
        value = int.from_bytes(codec("stat.health").encode(effect.stat)) if effect.stat else effect.value
        keys, weights = zip(*effect.drops, strict=True) if effect.drops else (None, None)
        values = {"type.entity": "ALLOCATION", "id.anchor": anchor, "type": effect.type, "index": index}
        yield "an effect", entity, values | {"value": value, "keys": keys, "weights": weights}
        yield from _bonuses(entity, effect.bonuses)


def _room(room: schema.Room) -> Described:
    values = _entry(
        "ROOM", room.name, index_room=room.index, location=room.location, exits=room.exits or None
    )
    yield room.name, ids.indexed("room", room.index), values
    destination = ids.indexed("room.gate.to", room.index)
    for number, gate in enumerate(room.gates):
        ends = {
            "id.to": destination,
            "id.from": gate.from_room and ids.indexed("room.gate.from", gate.from_room),
        }
        yield "a gate", ids.hashed("condition", destination, number), _condition(gate.condition) | ends


def _node(node: schema.Node) -> Described:
    values = _entry("NODE", node.name, index_node=node.index, index_room=node.room, index_item=node.item)
    values |= {"affiinity": node.affinity, "harvest.multiplier": node.multiplier}
    yield node.name, ids.indexed("node", node.index), values
    yield (
        node.name,
        ids.hashed("registry.scavenge", "NODE", ids.u32(node.index)),
        {"value": node.scavenge_cost or None},
    )
    yield from _conditions(ids.indexed("node.requirement", node.index), node.conditions)
    yield from _bonuses(ids.indexed("node.bonus", node.index), node.bonuses)


def _item(item: schema.Item) -> Described:
    entity, use = ids.indexed("registry.item", item.index), ids.item_use(item.index, "USE")
    values = _entry(
        "ITEM", item.name, index_item=item.index, type=item.type, is_disabled=item.disabled or None
    )
    values |= {"for": item.target or None, "token.address": _PLACEHOLDER_TOKEN if item.is_token else None}
    yield item.name, entity, values
    for flag in (item.type, *item.flags):
        kind = ids.hashed("flag.type", "ITEM", flag)
        yield (
            flag,
            ids.flag(entity, flag),
            {"has.flag": 1, "id.flag.owns": entity, "type": flag, "id.type": kind},
        )
    yield from _conditions(ids.hashed("item.requirement", use), item.conditions)
    yield from _effects(use, item.effects)
    if item.worn_bonuses:
        yield from _effects(
            ids.item_use(item.index, "EQUIP"), [schema.Effect(type="BONUS", bonuses=item.worn_bonuses)]
        )


def _skill(skill: schema.Skill) -> Described:
    values = _entry(
        "SKILL", skill.name, index_skill=skill.index, type=skill.tree, level=skill.tier, cost=skill.cost
    )
    yield (
        skill.name,
        ids.indexed("registry.skill", skill.index),
        values | {"max": skill.max_level, "for": skill.target},
    )
    yield from _conditions(ids.indexed("registry.skill.requirement", skill.index), skill.conditions)
    yield from _bonuses(ids.indexed("registry.skill.bonus", skill.index), skill.bonuses)


def _trait(trait: schema.Trait) -> Described:
    kind = trait.kind.upper()
    values = _entry("TRAIT", trait.name, rarity=trait.rarity, affiinity=trait.affinity or None)
    values |= {"id.anchor": ids.hashed("registry.trait.type", kind), f"index.{trait.kind}": trait.index}
    values |= {f"stat.{name}": (points, 0, 0, 0) for name, points in trait.stats.items()}
    yield trait.name, ids.hashed("registry.trait", kind, ids.u32(trait.index)), values


def _markets(ruleset: schema.Ruleset) -> Described:
    for npc in ruleset.shopkeepers:
        yield (
            npc.name,
            ids.indexed("NPC", npc.index),
            _entry("NPC", npc.name, index_npc=npc.index, index_room=npc.room),
        )
    for listing in ruleset.listings:
        entity = ids.listing(listing.npc, listing.item)
        values: dict[str, Any] = {
            "index.npc": listing.npc,
            "index.item": listing.item,
            "index.currency": listing.currency,
        }
        yield "a listing", entity, {"type.entity": "LISTING", "value": listing.price, **values}
        yield from _conditions(ids.hashed("listing.requirement", entity), listing.conditions)
        for side, pricing in (("listing.buy", listing.buy), ("listing.sell", listing.sell)):
            if pricing:
                terms = {
                    "period": pricing.period_s,
                    "decay": pricing.decay,
                    "rate": pricing.rate,
                    "scale": pricing.scale,
                }
                yield (
                    side,
                    ids.hashed(side, entity),
                    {"type": pricing.type, **{k: v or None for k, v in terms.items()}},
                )
    for pool in ruleset.pools:
        values = {
            "type.entity": "POOL",
            "keys": pool.items,
            "rate": pool.fee_bps,
            "is.disabled": pool.disabled or None,
        }
        yield "a pool", ids.pool(*pool.items), values
