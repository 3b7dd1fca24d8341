"""The component values that a world's rows stand for."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from kamigym.ecs import ids
from kamigym.ecs.cells import Described, Key
from kamigym.ecs.values import codec
from kamigym.transactions.kami import EQUIPMENT_SLOT
from kamigym.world.cells.entities import ACCOUNT_COUNTER, UNKNOWN_SLOT, Entities, describe_inventory
from kamigym.world.cells.full_rows import describe_full_rows
from kamigym.world.cells.progress import describe_progress
from kamigym.world.rules.codes import ABSENT, NONE, HarvestState, Stat, State
from kamigym.world.rules.ruleset import TRAIT_KINDS
from kamigym.world.state import core_rows
from kamigym.world.state.world import World


def encode(described: Described) -> dict[Key, tuple[bytes, str]]:
    """Each cell's content, with its entity's label."""
    return {
        (component, entity): (codec(component).encode(value), label)
        for label, entity, values in described
        for component, value in values.items()
        if value is not None
    }


def _present(amounts: np.ndarray) -> list[tuple[int, int]]:
    return [(column, int(amounts[column])) for column in np.flatnonzero(amounts != ABSENT).tolist()]


def describe_world(
    world: World, entities: Entities, accounts: Iterable[int], kamis: Iterable[int]
) -> Described:
    """The markets, commits, trades and receipts, and these rows of accounts and kamis."""
    yield from _markets(world, entities)
    yield from describe_full_rows(world, entities)
    for row in accounts:
        yield from _account(world, entities, row)
    for row in kamis:
        if world.kamis[row]["level"]:  # or it is a blank row, for a kami that is yet to be made
            yield from _kami(world, entities, row)


def _sales(state: np.void) -> dict[str, Any]:
    return {"balance": int(state["sold"]), "Time.Start": int(state["started_at"])}


def _markets(world: World, entities: Entities) -> Described:
    ruleset = entities.catalog.ruleset
    yield "the number of accounts", ACCOUNT_COUNTER, {"value": world.accounts_registered or None}
    for listing, state in zip(ruleset.listings, world.listings, strict=True):
        label = f"shop {listing.npc}'s listing of item {listing.item}"
        yield label, ids.listing(listing.npc, listing.item), _sales(state)
    for pool, state in zip(ruleset.pools, world.pools, strict=True):
        label, entity = f"pool {pool.items}", ids.pool(*pool.items)
        yield label, entity, {"value": int(state["shares"])}
        for item, reserve in zip(pool.items, state["reserves"].tolist(), strict=True):
            yield from describe_inventory(label, entity, item, reserve)
    for auction, state in zip(ruleset.auctions, world.auctions, strict=True):
        start, end = state["paused"].tolist()
        label, entity = f"the auction of item {auction.item}", ids.indexed("auction", auction.item)
        yield label, entity, _sales(state) | {"time.pause": start << 64 | end or None}
    states = world.goals[["finished", "progress"]].tolist()
    for goal, (finished, progress) in zip(entities.catalog.clauses.goals, states, strict=True):
        cells = {"is.complete": int(finished) or None, "value": None if progress == ABSENT else progress}
        yield f"goal {goal}", ids.indexed("goal", goal), cells
    if world.vendor_started_at:
        stock = world.vendor["index"][: world.vendor_size].tolist()
        yield "the vendor", ids.VENDOR, {"values": stock, "Time.Start": world.vendor_started_at}


def _account(world: World, entities: Entities, row: int) -> Described:
    account, ruleset, entity = world.accounts[row], entities.catalog.ruleset, world.holder_id(row) or 0
    label = f"account {entity:#x}"
    for item, amount in _present(world.inventory[row]):
        yield from describe_inventory(label, entity, ruleset.items[item].index, amount)
    if not account["registered"]:
        return
    operator = core_rows.from_words(account["operator"])
    yield f"{label}'s operator", operator, {"cache.operator": entity}
    values = {
        "type.entity": "ACCOUNT",
        "index.account": int(account["index"]),
        "address.owner": entity,
        "address.operator": operator,
        "name": core_rows.from_name(account["name"]),
        "index.room": int(account["room"]),
        "stat.stamina": account[core_rows.STAMINA_FIELDS].tolist(),
        "Time.Start": int(account["registered_at"]),
        "Time.LastAction": int(account["stamina_synced_at"]),
        "experience": int(account["xp"]) or None,
    }
    yield label, entity, values
    for node, points in _present(world.scavenge_points[row]):
        bar = ids.scavenge_points(node, entity)
        yield f"{label}'s scavenge points at node {node}", bar, {"value": points}
    for column, shares in _present(world.pool_shares[row]):
        pool = ids.pool(*ruleset.pools[column].items)
        values = {"type.entity": "POOL_SHARE", "id.holder": entity, "id.type": pool, "value": shares}
        yield f"{label}'s pool shares", ids.pool_share(pool, entity), values
    yield from describe_progress(world, entities.catalog, row, entity, label)


def _kami(world: World, entities: Entities, row: int) -> Described:
    kami = world.kamis[row]
    index = int(kami["index"])
    label, entity = f"kami {index}", ids.kami(index)
    stats = dict(zip(Stat, kami["stats"].tolist(), strict=True))
    stats[Stat.HEALTH] = (*stats[Stat.HEALTH][:-1], int(kami["health"]))
    values = {
        "type.entity": "KAMI",
        "index.kami": index,
        "id.kami.owns": world.holder_id(kami["owner"]),
        "state": State(kami["state"]).name,
        "level": int(kami["level"]),
        "experience": int(kami["xp"]),
        "skill.point": int(kami["skill_points"]),
        "Time.Last": int(kami["synced_at"]) or None,
        "Time.Next": int(kami["ready_at"]) or None,
        **{f"stat.{stat.name.lower()}": fields for stat, fields in stats.items()},
        **{f"index.{kind}": trait for kind, trait in zip(TRAIT_KINDS, kami["traits"].tolist(), strict=True)},
    }
    yield label, entity, values
    yield from _extras(world.kami_extras[row], entities, label, entity)
    counts = world.kami_counters[row].tolist()
    for (name, key), count in zip(entities.catalog.clauses.kami_counters, counts, strict=True):
        yield f"{label}'s {name}", ids.counter(entity, key, name), {"value": count or None}
    if kami["harvest_state"] != HarvestState.NEVER_STARTED:
        yield from _harvest(world, kami, label, entity)
    yield from _skills_and_bonuses(world, entities, row, label, entity)
    if len(world.stray_bonuses):
        yield from _stray_bonuses(world.stray_bonuses[row], entities, label, entity)


def _extras(extras: np.void, entities: Entities, label: str, kami_id: int) -> Described:
    name = core_rows.from_name({"words": extras["name_words"], "size_bytes": extras["name_bytes"]})
    yield label, kami_id, {"name": name or None, "reroll": int(extras["rerolls"]) or None}
    if extras["bound_until"]:
        yield f"{label}'s soulbond", ids.soulbond(kami_id), {"value": int(extras["bound_until"])}
    if extras["worn"] != NONE:
        item = entities.catalog.ruleset.items[extras["worn"]].index
        values = {"type.entity": "EQUIPMENT", "id.equipment.owns": kami_id, "index.item": item}
        yield f"{label}'s equipment", ids.equipment(kami_id, EQUIPMENT_SLOT), values | {"for": EQUIPMENT_SLOT}


def _harvest(world: World, kami: np.void, label: str, kami_id: int) -> Described:
    harvest = ids.harvest(kami_id)
    values = {
        "type.entity": "HARVEST",
        "id.holder": kami_id,
        "id.source": ids.indexed("node", int(kami["node"])),
        "state": HarvestState(kami["harvest_state"]).name,
        "Time.Start": int(kami["harvest_started_at"]),
        "Time.Reset": int(kami["harvest_reset_at"]),
        "Time.Last": int(kami["harvest_synced_at"]),
        "value": None if kami["bounty"] == ABSENT else int(kami["bounty"]),
        "harvest.multiplier": int(kami["multiplier"]) or None,
    }
    yield f"{label}'s harvest", harvest, values
    if kami["taxer"] != NONE:
        taxer = world.holder_id(kami["taxer"]) or 0
        values = {
            "type.entity": "TAX",
            "id.tax.owns": harvest,
            "id.target": taxer,
            "value": int(kami["tax_bps"]),
        }
        yield f"{label}'s tax", ids.hashed("tax.instance", harvest, taxer), values


def _skills_and_bonuses(world: World, entities: Entities, row: int, label: str, kami_id: int) -> Described:
    catalog = entities.catalog

    def instance(bonus_row: int, level: int, anchor: int) -> tuple[str, int, dict[str, Any]]:
        registry, origin = entities.bonuses[bonus_row], catalog.clauses.bonus_origins[bonus_row]
        kind = ids.hashed("bonus.type", origin.bonus.type, kami_id)
        values = {"id.source": registry, "level": level, "id.type": kind, "id.anchor": anchor}
        name = f"{label}'s {origin.bonus.type} from {origin.entry}"
        return name, ids.hashed("bonus.instance", registry, kami_id, 0), values

    for skill_row in np.flatnonzero(world.skills[row]).tolist():
        index, level = catalog.ruleset.skills[skill_row].index, int(world.skills[row, skill_row])
        skill = ids.hashed("skill.instance", kami_id, ids.u32(index))
        values = {
            "type.entity": "SKILL",
            "id.skill.owns": kami_id,
            "index.skill": index,
            "skill.point": level,
        }
        yield f"{label}'s skill {index}", skill, values
        for bonus_row in range(*catalog.rules.skills[skill_row]["bonuses"].tolist()):
            yield instance(bonus_row, level, skill)
    for bonus_row in core_rows.from_bits(world.kamis[row]["temporary"]):
        ends = catalog.clauses.bonus_origins[bonus_row].bonus.ends
        yield instance(bonus_row, 1, ids.bonus_ending(ends, kami_id))


def _stray_bonuses(sums: np.ndarray, entities: Entities, label: str, kami_id: int) -> Described:
    """Their sources are not known, so each gets an entry of its own, and lasts as equipment does."""
    for column in np.flatnonzero(sums).tolist():
        kind, anchor = entities.bonus_names[column], ids.bonus_ending(f"UPON_UNEQUIP_{UNKNOWN_SLOT}", kami_id)
        registry = ids.hashed("bonus.registry", kami_id, kind)
        yield f"{label}'s stray {kind}", registry, {"type": kind, "value": int(sums[column])}
        values = {"id.source": registry, "level": 1, "id.anchor": anchor}
        values["id.type"] = ids.hashed("bonus.type", kind, kami_id)
        yield f"{label}'s stray {kind}", ids.hashed("bonus.instance", registry, kami_id, 0), values
        yield f"{label}'s stray slot", ids.equipment(kami_id, UNKNOWN_SLOT), {"for": UNKNOWN_SLOT}
