"""Read a kami's skills and bonuses, those that the ruleset does not know included."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from kamigym.ecs import ids
from kamigym.ecs.cells import Source
from kamigym.ecs.values import signed
from kamigym.world.cells.entities import Entities


class Bonuses(NamedTuple):
    skills: dict[int, int]
    """Levels by row of the catalog."""
    temporary: list[int]
    """Rows of the catalog's bonus table."""
    stray: Counter[int]
    """By type, what those two do not account for."""


def read_bonuses(
    source: Source, entities: Entities, kami: int, thorough: bool, notify: Callable[[str], None]
) -> Bonuses:
    """A `thorough` reading asks for every type too, which finds a bonus of any origin, at 30 more calls."""
    catalog, origins = entities.catalog, entities.catalog.clauses.bonus_origins
    found = Bonuses({}, [], Counter())
    anchors = [ids.bonus_ending(ending, kami) for ending in _endings(source, entities, kami)]
    for instance in source.find("id.skill.owns", kami):
        index, level = source.get("index.skill", instance), source.get("skill.point", instance)
        if index in catalog.skill_rows:
            found.skills[catalog.skill_rows[index]] = level
        elif index:
            notify(f"A kami has skill {index}, which the ruleset lacks. Its bonuses are counted.")
            anchors.append(instance)
    instances = [instance for anchor in anchors for instance in source.find("id.anchor", anchor)]
    if thorough:
        for name in entities.bonus_names:
            instances += source.find("id.type", ids.hashed("bonus.type", name, kami))
        for skill, level in found.skills.items():  # each is added again below, from its instance
            for row in range(*catalog.rules.skills[skill]["bonuses"].tolist()):
                found.stray[entities.bonus_types[row]] -= origins[row].bonus.value * level
    for instance in dict.fromkeys(instances):
        registry, level = source.get("id.source", instance), source.get("level", instance)
        known = entities.bonus_rows.get(registry)
        if known is None:
            _add_stray(source, entities, registry, level, found.stray, notify)
        elif origins[known].catalog == "SKILL":
            found.stray[entities.bonus_types[known]] += origins[known].bonus.value * level
        else:
            found.temporary.append(known)
    return found


def _endings(source: Source, entities: Entities, kami: int) -> list[str]:
    worn = [slot for slot in entities.slots if source.has("for", ids.equipment(kami, slot))]
    return entities.endings + [f"{when}_UNEQUIP_{slot}" for slot in worn for when in ("UPON", "ON")]


def _add_stray(
    source: Source,
    entities: Entities,
    registry: int,
    level: int,
    stray: Counter[int],
    notify: Callable[[str], None],
) -> None:
    if not registry:
        return
    name, value = source.get("type", registry), signed(source.get("value", registry))
    kind = entities.catalog.clauses.bonus_type(name)
    if kind is None:
        notify(f"A kami has a bonus of the unknown type {name!r}. Its effect is not modelled.")
    else:
        notify(
            f"A kami has a bonus {name!r} from outside the ruleset. It is counted, and never ends in a twin."
        )
        stray[kind] += value * level
