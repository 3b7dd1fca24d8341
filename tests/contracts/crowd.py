"""A made-up world of any size, written as cells without the engine."""

import functools

from kamigym.ecs import ids
from kamigym.ecs.values import codec
from kamigym.world.cells.ruleset import describe_ruleset
from kamigym.world.rules.ruleset import TRAIT_KINDS, bundled_ruleset

NOW = 1_800_000_000
ROOM, SHOP_ROOM, PARTY = 1, 13, 10
MUSU, ETHER_SHARD, FOOD = 1, 103, 11301


def account(number):
    """Accounts count from 0, and each has the next `PARTY` kamis."""
    return ids.hashed("owner", number) >> 96


def operator(number):
    return ids.hashed("operator", number) >> 96


def cells_of(entity, values):
    return [(name, entity, codec(name).encode(value)) for name, value in values.items() if value is not None]


@functools.cache
def rule_cells():
    return [
        cell for _, entity, values in describe_ruleset(bundled_ruleset()) for cell in cells_of(entity, values)
    ]


def inventory(holder, item, amount):
    values = {"type.entity": "INVENTORY", "index.item": item, "id.inventory.owns": holder, "value": amount}
    return cells_of(ids.inventory(holder, item), values)


def markets():
    pool = ids.pool(MUSU, ETHER_SHARD)
    yield from cells_of(pool, {"value": 774_596})
    yield from inventory(pool, MUSU, 20_000_000) + inventory(pool, ETHER_SHARD, 30_000)
    for listing in bundled_ruleset().listings:
        yield from cells_of(ids.listing(listing.npc, listing.item), {"balance": 0, "Time.Start": NOW})


def player(number, items):
    entity = account(number)
    values = {"type.entity": "ACCOUNT", "index.account": number + 1, "name": f"player {number}"}
    values |= {"address.owner": entity, "address.operator": operator(number), "index.room": ROOM}
    yield from cells_of(entity, values | {"stat.stamina": (100, 0, 0, 100), "Time.LastAction": NOW})
    yield from cells_of(operator(number), {"cache.operator": entity})
    for item in items:
        yield from inventory(entity, item, 100_000)


def kami(index, skills):
    entity = ids.kami(index)
    values = {"type.entity": "KAMI", "index.kami": index, "id.kami.owns": account((index - 1) // PARTY)}
    values |= {
        "state": "RESTING",
        "level": 10,
        "experience": 5000,
        "skill.point": 5,
        "Time.Last": NOW - index,
    }
    values |= {f"stat.{name}": (15, 0, 0, 0) for name in ("power", "violence", "harmony", "slots")}
    values |= {"stat.health": (100, 0, 0, 100), **{f"index.{kind}": 1 for kind in TRAIT_KINDS}}
    yield from cells_of(entity, values)
    for skill in skills:
        instance = ids.hashed("skill.instance", entity, ids.u32(skill.index))
        values = {
            "type.entity": "SKILL",
            "id.skill.owns": entity,
            "index.skill": skill.index,
            "skill.point": 1,
        }
        yield from cells_of(instance, values)
        for bonus in skill.bonuses:
            entry = ids.hashed("bonus.registry", ids.indexed("registry.skill.bonus", skill.index), bonus.type)
            values = {"id.source": entry, "level": 1, "id.anchor": instance}
            values["id.type"] = ids.hashed("bonus.type", bonus.type, entity)
            yield from cells_of(ids.hashed("bonus.instance", entry, entity, 0), values)


def world(kamis, skills=0, items=(MUSU, FOOD)):
    """Resting kamis in room 1, each with one point in `skills` skills, the lowest tiers first."""
    learnt = sorted(bundled_ruleset().skills, key=lambda skill: skill.tier)[:skills]
    yield from rule_cells()
    yield from markets()
    for number in range(-(-kamis // PARTY)):
        yield from player(number, items)
    for index in range(1, kamis + 1):
        yield from kami(index, learnt)
