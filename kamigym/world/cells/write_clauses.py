"""The cells of the parts that the catalogs share: the reverse of `read_clauses`."""

from collections.abc import Iterable, Sequence
from typing import Any

from kamigym.ecs import ids
from kamigym.ecs.cells import Described
from kamigym.ecs.values import codec
from kamigym.world.rules import ruleset as schema


def entry_values(kind: str, name: str, **values: Any) -> dict[str, Any]:
    """Component names with a dot are written with an underscore."""
    return {
        "type.entity": kind,
        "name": name,
        **{key.replace("_", "."): value for key, value in values.items()},
    }


def condition_values(condition: schema.Condition) -> dict[str, Any]:
    values = {"type": condition.type, "index": condition.index or None, "value": condition.value or None}
    if condition.type == "GOAL":
        values = {"type": "COMPLETE_COMP", "value": ids.indexed("goal", condition.index)}
    return values | {"logictype": condition.logic, "for": condition.subject or None}


def describe_conditions(anchor: int, conditions: Iterable[schema.Condition]) -> Described:
    for number, condition in enumerate(conditions):  # on chain their ids come from a counter
        yield (
            "a condition",
            ids.hashed("condition", anchor, number),
            condition_values(condition) | {"id.anchor": anchor},
        )


def describe_bonuses(anchor: int, bonuses: Iterable[schema.Bonus]) -> Described:
    for bonus in bonuses:
        values = {"type.entity": "BONUS", "id.anchor": anchor, "type": bonus.type, "value": bonus.value}
        values |= {"subtype": bonus.ends or None, "Time": bonus.duration_s or None}
        yield "a bonus", ids.hashed("bonus.registry", anchor, bonus.type), values


def describe_effects(anchor: int, effects: Iterable[schema.Effect]) -> Described:
    for effect in effects:
        index = 1 if effect.type == "BONUS" else effect.index
        entity = ids.effect(anchor, effect.type, index)
        value = int.from_bytes(codec("stat.health").encode(effect.stat)) if effect.stat else effect.value
        values = {"type.entity": "ALLOCATION", "id.anchor": anchor, "type": effect.type, "index": index}
        yield "an effect", entity, values | {"value": value} | pair_values(effect.drops, "weights")
        yield from describe_bonuses(entity, effect.bonuses)


def pair_values(pairs: Sequence[tuple[int, int]], second: str) -> dict[str, Any]:
    return {"keys": [key for key, _ in pairs], second: [value for _, value in pairs]} if pairs else {}


def pricing_values(pricing: schema.Pricing) -> dict[str, Any]:
    terms = {"period": pricing.period_s, "decay": pricing.decay, "rate": pricing.rate, "scale": pricing.scale}
    return {component: value or None for component, value in terms.items()}
