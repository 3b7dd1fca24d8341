"""A world's rows in game indices and names, so that a file outlives any change of the rows' layout."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from kamigym.ecs import ids
from kamigym.ecs.ids import MAX_KAMI_INDEX
from kamigym.files import Model
from kamigym.jit.wide import LARGEST
from kamigym.units import MAX_POOL_SHARDS
from kamigym.world.rules.catalog import Catalog, affinity_code
from kamigym.world.rules.codes import ABSENT, IN_GACHA, NOBODY, NONE, HarvestState, Stat, State
from kamigym.world.rules.ruleset import TRAIT_KINDS
from kamigym.world.snapshots.full_rows import FullRows, describe_full_rows, restore_full_rows
from kamigym.world.snapshots.progress import Progress, describe_progress, restore_progress
from kamigym.world.snapshots.values import Count, Entity, Time, entries, or_absent, unless_absent
from kamigym.world.state import core_rows
from kamigym.world.state.world import World

_ROWLESS_OWNERS = {hex(ids.GACHA): IN_GACHA, hex(0): NOBODY}
_LISTING_FIELDS = ["sold", "started_at"]
_ACCOUNT_NUMBERS = ("index", "room", "xp", "registered_at", "stamina_synced_at")
_KAMI_NUMBERS = ("index", "level", "xp", "skill_points", "health", "synced_at", "ready_at")
_LISTING_NUMBERS = ("price_wei", "listed_at", "expires_at")
_HARVEST_NUMBERS = {
    "node": "node",
    "started_at": "harvest_started_at",
    "reset_at": "harvest_reset_at",
    "synced_at": "harvest_synced_at",
    "multiplier": "multiplier",
    "tax_bps": "tax_bps",
}


class Account(Model):
    operator: Entity
    name: str
    index: Count
    room: Count
    xp: Count
    registered_at: Time
    stamina: tuple[int, int, int, int]
    stamina_synced_at: Time
    scavenge_points: dict[Count, Count]
    pool_shares: dict[Count, Count]
    """By the position of the pool in the ruleset."""
    quests_done: tuple[int, ...]


class Holder(Model):
    entity: Entity
    items: dict[int, Count]
    account: Account | None = None


class Harvest(Model):
    active: bool
    node: Count
    started_at: Time
    reset_at: Time
    synced_at: Time
    bounty: Count | None = None
    multiplier: Count = 0
    tax_bps: Annotated[int, Field(ge=0, le=10_000)] = 0
    taxer: Entity | None = None


class StoredListing(Model):
    id: Entity
    price_wei: Annotated[int, Field(ge=1, le=LARGEST)]
    listed_at: Annotated[int, Field(ge=0, le=LARGEST)]
    expires_at: Annotated[int, Field(ge=0, le=LARGEST)] = 0


class Kami(Model):
    index: Annotated[int, Field(ge=1, le=MAX_KAMI_INDEX)]
    owner: Entity | None = None
    state: Literal["RESTING", "HARVESTING", "DEAD", "LISTED", "OTHER"]
    traits: tuple[int, int, int, int, int]
    level: Count
    xp: Count
    skill_points: Count
    health: int
    stats: Annotated[tuple[tuple[int, int, int, int], ...], Field(min_length=len(Stat), max_length=len(Stat))]
    synced_at: Time
    ready_at: Time
    harvest: Harvest | None = None
    skills: dict[int, Count] = {}  # noqa: RUF012
    bonuses: tuple[tuple[str, int, str], ...] = ()
    """The temporary ones: the catalog and the entry that each comes from, and its type."""
    stray_bonuses: dict[str, int] = {}  # noqa: RUF012
    counters: tuple[tuple[str, int, Count], ...] = ()
    name: str = ""
    wears: int | None = None
    rerolls: Count = 0
    bound_until: Time = 0
    listing: StoredListing | None = None


class Players(Model):
    now: Time
    accounts_registered: Count
    listings: tuple[tuple[int, Time], ...]
    """Units sold and opening time, in the order of the ruleset."""
    pools: tuple[tuple[tuple[Count, Count], Count], ...]
    """Reserves and shares."""
    holders: Annotated[tuple[Holder, ...], Field(min_length=1, max_length=2**15 - 1)]
    kamis: Annotated[tuple[Kami, ...], Field(max_length=MAX_KAMI_INDEX)]
    progress: Progress = Progress()
    dealings: FullRows | None = None
    """Format 1 has neither."""


def _bonus_keys(catalog: Catalog) -> list[tuple[str, int, str]]:
    origins = catalog.clauses.bonus_origins
    return [
        (origin.catalog, origin.entry, origin.bonus.type) for origin in origins if origin.catalog != "SKILL"
    ]


def describe_players(world: World, catalog: Catalog) -> Players:
    entities = [hex(core_rows.from_words(words)) for words in world.accounts["entity"]]
    items = [item.index for item in catalog.ruleset.items]
    return Players(
        now=world.now,
        accounts_registered=world.accounts_registered,
        listings=world.listings[_LISTING_FIELDS].tolist(),
        pools=tuple((pool["reserves"].tolist(), int(pool["shares"])) for pool in world.pools),
        holders=tuple(
            Holder(
                entity=entity,
                items=entries(world.inventory[row], items, ABSENT),
                account=_describe_account(world, catalog, row) if world.accounts[row]["registered"] else None,
            )
            for row, entity in enumerate(entities)
        ),
        kamis=tuple(_describe_kamis(world, catalog, entities)),
        progress=describe_progress(world, catalog),
        dealings=describe_full_rows(world, catalog),
    )


def _describe_account(world: World, catalog: Catalog, row: int) -> Account:
    account = world.accounts[row]
    return Account(
        operator=hex(core_rows.from_words(account["operator"])),
        name=core_rows.from_name(account["name"]).encode(errors="replace").decode(),
        stamina=account[core_rows.STAMINA_FIELDS].tolist(),
        scavenge_points=entries(world.scavenge_points[row], range(len(world.nodes)), ABSENT),
        pool_shares=entries(world.pool_shares[row], range(len(world.pools)), ABSENT),
        quests_done=tuple(entries(world.quests_done[row], catalog.clauses.quests, 0)),
        **{name: int(account[name]) for name in _ACCOUNT_NUMBERS},
    )


def _describe_kamis(world: World, catalog: Catalog, entities: list[str]) -> list[Kami]:
    skills, bonuses = [skill.index for skill in catalog.ruleset.skills], _bonus_keys(catalog)
    bonus_names, described = catalog.clauses.bonus_names(), []
    for row, kami in enumerate(world.kamis):
        fields: dict[str, Any] = {name: int(kami[name]) for name in _KAMI_NUMBERS}
        if kami["harvest_state"] != HarvestState.NEVER_STARTED:
            fields["harvest"] = {
                "active": bool(kami["harvest_state"] == HarvestState.ACTIVE),
                "bounty": unless_absent(kami["bounty"]),
                "taxer": None if kami["taxer"] == NONE else entities[kami["taxer"]],
                **{name: int(kami[field]) for name, field in _HARVEST_NUMBERS.items()},
            }
        if (listing := world.kami_listings[row])["price_wei"]:
            numbers = {name: int(listing[name]) for name in _LISTING_NUMBERS}
            fields["listing"] = {"id": hex(core_rows.from_words(listing["id"])), **numbers}
        counters = entries(world.kami_counters[row], catalog.clauses.kami_counters, 0)
        fields |= {
            "owner": None if kami["owner"] == NONE else hex(world.holder_id(kami["owner"]) or 0),
            "state": State(kami["state"]).name,
            "traits": kami["traits"].tolist(),
            "stats": kami["stats"].tolist(),
            "skills": entries(world.skills[row], skills, 0),
            "bonuses": [bonuses[bit] for bit in core_rows.from_bits(kami["temporary"])],
            "stray_bonuses": entries(world.stray_bonuses[row], bonus_names, 0),
            "counters": [(*key, count) for key, count in counters.items()],
        }
        described.append(Kami(**fields, **_describe_extras(world.kami_extras[row], catalog)))
    return described


def _describe_extras(extras: np.void, catalog: Catalog) -> dict[str, Any]:
    name = core_rows.from_name({"words": extras["name_words"], "size_bytes": extras["name_bytes"]})
    return {
        "name": name.encode(errors="replace").decode(),
        "wears": None if extras["worn"] == NONE else catalog.ruleset.items[extras["worn"]].index,
        "rerolls": int(extras["rerolls"]),
        "bound_until": int(extras["bound_until"]),
    }


def restore_players(players: Players, catalog: Catalog) -> World:
    """Raises a LookupError, an ArithmeticError or a ValueError for what the catalog or a row cannot hold."""
    world = World.empty(
        catalog, accounts=len(players.holders), kamis=len(players.kamis), agents=1, from_chain=True
    )
    world.now, world.accounts_registered = players.now, players.accounts_registered
    if (len(players.listings), len(players.pools)) != (len(world.listings), len(world.pools)):
        raise ValueError("its shops and pools are not those of its ruleset")
    world.listings[_LISTING_FIELDS][:] = list(players.listings)
    world.pools[["reserves", "shares"]][:] = list(players.pools)
    if catalog.rules.cash_pool != NONE and players.pools[catalog.rules.cash_pool][0][1] > MAX_POOL_SHARDS:
        raise ValueError(f"the pool holds over {MAX_POOL_SHARDS:,} Ether Shards")
    rows = {holder.entity: row for row, holder in enumerate(players.holders)}
    if len(rows) < len(players.holders) or len({kami.index for kami in players.kamis}) < len(players.kamis):
        raise ValueError("an account or a kami is there twice")
    if players.holders[0].account is None:
        raise ValueError("its first holder is not an account")
    for row, holder in enumerate(players.holders):
        world.accounts[row]["entity"] = core_rows.to_words(int(holder.entity, 16))
        for item, amount in holder.items.items():
            world.inventory[row, catalog.item_rows[item]] = amount
        if holder.account:
            _restore_account(world, catalog, row, holder.account)
    bonus_rows = {key: row for row, key in enumerate(_bonus_keys(catalog))}
    for row, kami in enumerate(players.kamis):
        _restore_kami(world, catalog, row, kami, rows)
        world.kamis[row]["temporary"] = core_rows.to_bits(bonus_rows[key] for key in kami.bonuses)
    restore_progress(world, catalog, players.progress)
    pool = world.kamis["index"][world.kamis["owner"] == IN_GACHA].tolist()
    return restore_full_rows(world, catalog, players.dealings or FullRows(gacha=pool), rows)


def _restore_account(world: World, catalog: Catalog, row: int, saved: Account) -> None:
    account = world.accounts[row]
    if not catalog.rules.rooms[saved.room]["exists"]:
        raise KeyError(f"room {saved.room}")
    for name in _ACCOUNT_NUMBERS:
        account[name] = getattr(saved, name)
    for name, value in zip(core_rows.STAMINA_FIELDS, saved.stamina, strict=True):
        account[name] = value
    account["registered"], account["name"] = True, core_rows.to_name(saved.name)
    account["operator"] = core_rows.to_words(int(saved.operator, 16))
    for table in ("scavenge_points", "pool_shares"):
        for column, amount in getattr(saved, table).items():
            getattr(world, table)[row, column] = amount
    world.quests_done[row] = [quest in saved.quests_done for quest in catalog.clauses.quests]


def _restore_kami(world: World, catalog: Catalog, row: int, saved: Kami, holders: dict[str, int]) -> None:
    kami, harvest = world.kamis[row], saved.harvest
    for name in (*_KAMI_NUMBERS, "traits"):
        kami[name] = getattr(saved, name)
    kami["state"], kami["stats"] = State[saved.state], list(saved.stats)
    kami["owner"] = NONE if saved.owner is None else _ROWLESS_OWNERS.get(saved.owner) or holders[saved.owner]
    words, size_bytes = core_rows.to_name(saved.name)
    worn = NONE if saved.wears is None else catalog.item_rows[saved.wears]
    extras, name_bytes = world.kami_extras[row], min(size_bytes, core_rows.MAX_NAME_BYTES)
    extras["name_words"], extras["name_bytes"], extras["worn"] = words, name_bytes, worn
    extras["bound_until"], extras["rerolls"] = saved.bound_until, saved.rerolls
    for part in ("body", "hand"):
        trait = catalog.traits.get((part, saved.traits[TRAIT_KINDS.index(part)]))
        kami[part] = affinity_code(trait.affinity if trait else "")
    if harvest:
        if not catalog.rules.nodes[harvest.node]["exists"]:
            raise KeyError(f"node {harvest.node}")
        for name, field in _HARVEST_NUMBERS.items():
            kami[field] = getattr(harvest, name)
        kami["harvest_state"] = HarvestState.ACTIVE if harvest.active else HarvestState.INACTIVE
        kami["bounty"] = or_absent(harvest.bounty)
        kami["taxer"] = NONE if harvest.taxer is None else holders[harvest.taxer]
    if saved.listing:
        world.kami_listings[row]["id"] = core_rows.to_word(int(saved.listing.id, 16))
        for name in _LISTING_NUMBERS:
            world.kami_listings[row][name] = getattr(saved.listing, name)
    for skill, level in saved.skills.items():
        world.skills[row, catalog.skill_rows[skill]] = level
    for name, value in saved.stray_bonuses.items():
        world.stray_bonuses[row, catalog.clauses.bonus_names().index(name)] = value
    for name, key, count in saved.counters:
        world.kami_counters[row, catalog.clauses.kami_counters.index((name, key))] = count
