"""Fill a world's rows from component values. Derived fields are left to `engine.derive`."""

from kamigym.ecs import ids
from kamigym.ecs.cells import Source
from kamigym.world import layout
from kamigym.world.catalog import Catalog, affinity_code
from kamigym.world.codes import ABSENT, NONE, Affinity, HarvestState, Stat, State
from kamigym.world.entities import ACCOUNT_COUNTER, Entities
from kamigym.world.ruleset import TRAIT_KINDS
from kamigym.world.state import World


def _amount(source: Source, entity: int) -> int:
    return source.get("value", entity) if source.has("value", entity) else ABSENT


def read_markets(source: Source, world: World, catalog: Catalog) -> None:
    """All that belongs to no player."""
    world.accounts_registered = source.get("value", ACCOUNT_COUNTER)
    for row, listing in enumerate(catalog.ruleset.listings):
        entity = ids.listing(listing.npc, listing.item)
        world.listings[row] = source.get("balance", entity), source.get("Time.Start", entity)
    for row, pool in enumerate(catalog.ruleset.pools):
        entity = ids.pool(*pool.items)
        reserves = [source.get("value", ids.inventory(entity, item)) for item in pool.items]
        world.pools[row] = reserves, source.get("value", entity)
    world.goals["finished"] = [
        source.has("is.complete", ids.indexed("goal", i)) for i in catalog.clauses.goals
    ]


def read_account(source: Source, world: World, catalog: Catalog, row: int) -> None:
    """The row's `entity` says whose it is."""
    account = world.accounts[row]
    entity = layout.from_words(account["entity"])
    world.inventory[row] = ABSENT
    for inventory in source.find("id.inventory.owns", entity):
        item = catalog.item_rows.get(source.get("index.item", inventory))
        if item is not None:
            world.inventory[row, item] = source.get("value", inventory)
    account["registered"] = source.get("type.entity", entity) == "ACCOUNT"
    if not account["registered"]:
        return
    stamina_fields = ("stamina_base", "stamina_shift", "stamina_boost", "stamina")
    fields = {
        **dict(zip(stamina_fields, source.get("stat.stamina", entity), strict=True)),
        "room": source.get("index.room", entity),
        "stamina_synced_at": source.get("Time.LastAction", entity),
        "xp": source.get("experience", entity),
        "index": source.get("index.account", entity),
        "registered_at": source.get("Time.Start", entity),
        "operator": layout.to_words(source.get("address.operator", entity)),
        "name": layout.to_name(source.get("name", entity)),
    }
    for name, value in fields.items():
        account[name] = value
    for node in catalog.ruleset.nodes:
        world.scavenge_points[row, node.index] = _amount(source, ids.scavenge_points(node.index, entity))
    for column, pool in enumerate(catalog.ruleset.pools):
        world.pool_shares[row, column] = _amount(source, ids.pool_share(ids.pool(*pool.items), entity))
    world.quests_done[row] = [
        source.has("is.complete", ids.quest_instance(quest, entity)) for quest in catalog.clauses.quests
    ]


def holders_named_by(source: Source, kami_index: int) -> list[int]:
    """The kami's owner and its harvest's taxer, which need rows before `read_kami`."""
    kami = ids.kami(kami_index)
    taxers = [source.get("id.target", tax) for tax in source.find("id.tax.owns", ids.harvest(kami))]
    return [source.get("id.kami.owns", kami), *taxers]


def read_kami(source: Source, world: World, entities: Entities, row: int) -> None:
    """The row's `index` says which kami it is."""
    kami, catalog = world.kamis[row], entities.catalog
    entity = ids.kami(int(kami["index"]))
    traits = {kind: source.get(f"index.{kind}", entity) for kind in TRAIT_KINDS}
    fields = {
        "owner": world.account_row(source.get("id.kami.owns", entity)),
        "state": State.__members__.get(source.get("state", entity), State.OTHER),
        "traits": list(traits.values()),
        "level": source.get("level", entity),
        "xp": source.get("experience", entity),
        "skill_points": source.get("skill.point", entity),
        "synced_at": source.get("Time.Last", entity),
        "ready_at": source.get("Time.Next", entity),
        "health": source.get("stat.health", entity)[-1],
        "stats": [source.get(f"stat.{stat.name.lower()}", entity) for stat in Stat],
        "temporary": _temporary_bonuses(source, entities, entity),
        **_harvest(source, world, entities, ids.harvest(entity)),
    }
    for part in ("body", "hand"):
        trait = catalog.traits.get((part, traits[part]))
        fields[part] = affinity_code(trait.affinity) if trait else Affinity.EMPTY
    for name, value in fields.items():
        kami[name] = value
    kami["stats"][Stat.HEALTH]["current"] = 0  # `health` holds it
    world.skills[row] = 0
    for instance in source.find("id.skill.owns", entity):
        skill = catalog.skill_rows.get(source.get("index.skill", instance))
        if skill is not None:
            world.skills[row, skill] = source.get("skill.point", instance)
    world.kami_counters[row] = [
        source.get("value", ids.counter(entity, index, name)) for name, index in catalog.clauses.kami_counters
    ]


def _temporary_bonuses(source: Source, entities: Entities, kami: int) -> list[int]:
    bits = 0
    for ending in entities.endings:
        for instance in source.find("id.anchor", ids.bonus_ending(ending, kami)):
            row = entities.bonus_rows.get(source.get("id.source", instance))
            bits |= 0 if row is None else 1 << row
    raw = bits.to_bytes(layout.KAMI["temporary"].itemsize, "little")
    return [int.from_bytes(raw[start : start + 8], "little", signed=True) for start in range(0, len(raw), 8)]


def _harvest(source: Source, world: World, entities: Entities, harvest: int) -> dict[str, int]:
    taxes = source.find("id.tax.owns", harvest)
    return {
        "harvest_state": HarvestState.__members__.get(
            source.get("state", harvest), HarvestState.NEVER_STARTED
        ),
        "node": entities.nodes.get(source.get("id.source", harvest), NONE),
        "harvest_started_at": source.get("Time.Start", harvest),
        "harvest_reset_at": source.get("Time.Reset", harvest),
        "harvest_synced_at": source.get("Time.Last", harvest),
        "bounty": _amount(source, harvest),
        "multiplier": source.get("harvest.multiplier", harvest) & 0xFFFF,
        "taxer": world.account_row(source.get("id.target", taxes[0])) if taxes else NONE,
        "tax_bps": source.get("value", taxes[0]) if taxes else 0,
    }
