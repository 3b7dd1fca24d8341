"""The parts that the catalogs share, from and to component values: conditions, effects, bonuses, prices."""

from collections.abc import Iterable, Sequence
from typing import Any

from kamigym.ecs import ids
from kamigym.ecs.cells import Described, Source
from kamigym.ecs.values import codec, signed, stat_fields
from kamigym.world.rules import ruleset as schema

GOAL_INDICES = range(1, 1024)


def probe(source: Source, label: str, indices: Iterable[int]) -> list[tuple[int, int]]:
    candidates = ((index, ids.indexed(label, index)) for index in indices)
    return [(index, entity) for index, entity in candidates if source.has("type.entity", entity)]


def entry_values(kind: str, name: str, **values: Any) -> dict[str, Any]:
    """Component names with a dot are written with an underscore."""
    return {
        "type.entity": kind,
        "name": name,
        **{key.replace("_", "."): value for key, value in values.items()},
    }


def read_condition(source: Source, entity: int) -> schema.Condition:
    kind, index, value = (source.get(name, entity) for name in ("type", "index", "value"))
    if kind == "COMPLETE_COMP":
        goal = next((i for i in GOAL_INDICES if ids.indexed("goal", i) == value), None)
        if goal is not None:
            kind, index, value = "GOAL", goal, 0
    logic, subject = source.get("logictype", entity), source.get("for", entity)
    return schema.Condition(type=kind, logic=logic, index=index, value=value, subject=subject)


def condition_values(condition: schema.Condition) -> dict[str, Any]:
    values = {"type": condition.type, "index": condition.index or None, "value": condition.value or None}
    if condition.type == "GOAL":
        values = {"type": "COMPLETE_COMP", "value": ids.indexed("goal", condition.index)}
    return values | {"logictype": condition.logic, "for": condition.subject or None}


def read_conditions(source: Source, anchor: int) -> tuple[schema.Condition, ...]:
    return tuple(read_condition(source, entity) for entity in source.find("id.anchor", anchor))


def describe_conditions(anchor: int, conditions: Iterable[schema.Condition]) -> Described:
    for number, condition in enumerate(conditions):  # on chain their ids come from a counter
        yield (
            "a condition",
            ids.hashed("condition", anchor, number),
            condition_values(condition) | {"id.anchor": anchor},
        )


def read_bonuses(source: Source, anchor: int) -> tuple[schema.Bonus, ...]:
    return tuple(
        schema.Bonus(
            type=source.get("type", entity),
            value=signed(source.get("value", entity)),
            ends=source.get("subtype", entity),
            duration_s=source.get("Time", entity),
        )
        for entity in source.find("id.anchor", anchor)
    )


def describe_bonuses(anchor: int, bonuses: Iterable[schema.Bonus]) -> Described:
    for bonus in bonuses:
        values = {"type.entity": "BONUS", "id.anchor": anchor, "type": bonus.type, "value": bonus.value}
        values |= {"subtype": bonus.ends or None, "Time": bonus.duration_s or None}
        yield "a bonus", ids.hashed("bonus.registry", anchor, bonus.type), values


def _effect(source: Source, entity: int) -> schema.Effect:
    kind, index, value = (source.get(name, entity) for name in ("type", "index", "value"))
    if kind == "STAT":
        return schema.Effect(type=kind, index=index, stat=stat_fields(value)[1:])
    if kind == "BONUS":
        return schema.Effect(type=kind, bonuses=read_bonuses(source, entity))
    drops = read_pairs(source, entity, "weights")
    return schema.Effect(type=kind, index=index, value=signed(value), drops=drops)


def read_effects(source: Source, anchor: int) -> tuple[schema.Effect, ...]:
    return tuple(_effect(source, entity) for entity in source.find("id.anchor", anchor))


def describe_effects(anchor: int, effects: Iterable[schema.Effect]) -> Described:
    for effect in effects:
        index = 1 if effect.type == "BONUS" else effect.index
        entity = ids.effect(anchor, effect.type, index)
        value = int.from_bytes(codec("stat.health").encode(effect.stat)) if effect.stat else effect.value
        values = {"type.entity": "ALLOCATION", "id.anchor": anchor, "type": effect.type, "index": index}
        yield "an effect", entity, values | {"value": value} | pair_values(effect.drops, "weights")
        yield from describe_bonuses(entity, effect.bonuses)


def read_pairs(source: Source, entity: int, second: str) -> tuple[tuple[int, int], ...]:
    """Items, each with its entry of the list `second`."""
    return tuple(zip(source.get("keys", entity), source.get(second, entity), strict=False))


def pair_values(pairs: Sequence[tuple[int, int]], second: str) -> dict[str, Any]:
    return {"keys": [key for key, _ in pairs], second: [value for _, value in pairs]} if pairs else {}


def read_pricing(source: Source, entity: int, kind: str) -> schema.Pricing:
    return schema.Pricing(
        type=kind,
        period_s=source.get("period", entity),
        decay=source.get("decay", entity),
        rate=source.get("rate", entity),
        scale=source.get("scale", entity),
    )


def pricing_values(pricing: schema.Pricing) -> dict[str, Any]:
    terms = {"period": pricing.period_s, "decay": pricing.decay, "rate": pricing.rate, "scale": pricing.scale}
    return {component: value or None for component, value in terms.items()}
