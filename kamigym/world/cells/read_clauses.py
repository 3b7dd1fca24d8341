"""Read the parts that the catalogs share: conditions, effects, bonuses and prices."""

from collections.abc import Iterable

from kamigym.ecs import ids
from kamigym.ecs.cells import Source
from kamigym.ecs.values import signed, stat_fields
from kamigym.world.rules import ruleset as schema

GOAL_INDICES = range(1, 1024)


def probe(source: Source, label: str, indices: Iterable[int]) -> list[tuple[int, int]]:
    candidates = ((index, ids.indexed(label, index)) for index in indices)
    return [(index, entity) for index, entity in candidates if source.has("type.entity", entity)]


def read_condition(source: Source, entity: int) -> schema.Condition:
    kind, index, value = (source.get(name, entity) for name in ("type", "index", "value"))
    if kind == "COMPLETE_COMP":
        goal = next((i for i in GOAL_INDICES if ids.indexed("goal", i) == value), None)
        if goal is not None:
            kind, index, value = "GOAL", goal, 0
    logic, subject = source.get("logictype", entity), source.get("for", entity)
    return schema.Condition(type=kind, logic=logic, index=index, value=value, subject=subject)


def read_conditions(source: Source, anchor: int) -> tuple[schema.Condition, ...]:
    return tuple(read_condition(source, entity) for entity in source.find("id.anchor", anchor))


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


def read_pairs(source: Source, entity: int, second: str) -> tuple[tuple[int, int], ...]:
    """Items, each with its entry of the list `second`."""
    return tuple(zip(source.get("keys", entity), source.get(second, entity), strict=False))


def read_pricing(source: Source, entity: int, kind: str) -> schema.Pricing:
    return schema.Pricing(
        type=kind,
        period_s=source.get("period", entity),
        decay=source.get("decay", entity),
        rate=source.get("rate", entity),
        scale=source.get("scale", entity),
    )
