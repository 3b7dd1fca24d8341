"""Fill a world's rows from component values. Derived fields are left to `engine.derive`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kamigym.ecs import ids
from kamigym.ecs.cells import Source
from kamigym.jit.wide import LARGEST
from kamigym.transactions.kami import EQUIPMENT_SLOT
from kamigym.units import MAX_POOL_SHARDS
from kamigym.world.cells.bonuses import read_bonuses
from kamigym.world.cells.entities import ACCOUNT_COUNTER, Entities
from kamigym.world.cells.full_rows import LISTING_CELLS, FullRowReader
from kamigym.world.cells.progress import read_quests
from kamigym.world.rules.catalog import affinity_code
from kamigym.world.rules.codes import ABSENT, IN_GACHA, NOBODY, NONE, Affinity, HarvestState, Stat, State
from kamigym.world.rules.ruleset import TRAIT_KINDS
from kamigym.world.rules.tables import Row
from kamigym.world.state import core_rows
from kamigym.world.state.full_rows import MOST_MINTS
from kamigym.world.state.world import World

OVERSIZED = "is too large for the simulator"
_STAT_COMPONENTS = [f"stat.{stat.name.lower()}" for stat in Stat]
_ROWLESS_OWNERS = {ids.GACHA: IN_GACHA, 0: NOBODY}
_UNPLAYABLE_STATES = ("721_EXTERNAL", "")


@dataclass(frozen=True)
class RowReader:
    source: Source
    world: World
    entities: Entities
    holder_row: Callable[[int], int]
    """Gives the row of a kami's owner, or of a harvest's taxer."""
    notify: Callable[[str], None]
    """Is told of content that the ruleset does not know."""
    lists: dict[str, dict[int, list[Row]]] = field(default_factory=dict)
    """The rows read for each of the world's `LISTS`, by holder. The caller makes room, and stores them."""

    def _list(self, table: str, holder: int, rows: Iterable[Row]) -> None:
        self.lists.setdefault(table, {})[holder] = list(rows)

    @property
    def _full_rows(self) -> FullRowReader:
        return FullRowReader(self.source, self.entities, self.holder_row)

    def _amount(self, entity: int) -> int:
        content = self.source.raw("value", entity)
        return int.from_bytes(content) if content else ABSENT

    def _store(self, row: Any, what: str, values: dict[Any, Any]) -> None:
        """`row` is a record, or a row of numbers. A number that does not fit is cut down, and reported."""
        for key, value in values.items():
            try:
                row[key] = value
            except OverflowError:
                self.notify(f"A number in {what} ({key}) {OVERSIZED}, and is cut down.")
                if isinstance(value, int):
                    row[key] = np.iinfo(row[key].dtype).max // 2

    def read_markets(self) -> None:
        """All that belongs to no player."""
        source, world, catalog = self.source, self.world, self.entities.catalog
        world.accounts_registered = min(source.get("value", ACCOUNT_COUNTER), 2**62)
        for row, listing in enumerate(catalog.ruleset.listings):
            entity = ids.listing(listing.npc, listing.item)
            values = {"sold": source.get("balance", entity), "started_at": source.get("Time.Start", entity)}
            self._store(world.listings[row], "a listing", values)
        for row, pool in enumerate(catalog.ruleset.pools):
            entity = ids.pool(*pool.items)
            reserves = [source.get("value", ids.inventory(entity, item)) for item in pool.items]
            if row == catalog.rules.cash_pool and reserves[1] > MAX_POOL_SHARDS:
                self.notify(f"The pool's reserve of Ether Shards {OVERSIZED}, and is cut down.")
                reserves = [reserves[0] * MAX_POOL_SHARDS // reserves[1], MAX_POOL_SHARDS]
            self._store(world.pools[row]["reserves"], "a pool", dict(enumerate(reserves)))
            self._store(world.pools[row], "a pool", {"shares": source.get("value", entity)})
        for row, goal in enumerate(ids.indexed("goal", index) for index in catalog.clauses.goals):
            values = {"finished": source.has("is.complete", goal), "progress": self._amount(goal)}
            self._store(world.goals[row], "a goal", values)
        for row, entity in enumerate(ids.indexed("auction", a.item) for a in catalog.ruleset.auctions):
            values = {"sold": source.get("balance", entity), "started_at": source.get("Time.Start", entity)}
            paused = divmod(source.get("time.pause", entity), 2**64)
            self._store(world.auctions[row], "an auction", values | {"paused": paused})

    def read_roster(self) -> list[int]:
        """The gacha, the vendor and the market's floor. Returns the indices of the kamis for sale."""
        source, world = self.source, self.world
        pool = (kami for kami in source.find("id.kami.owns", ids.GACHA) if source.has("id.kami.owns", kami))
        self._list("gacha", NONE, ({"index": index} for index in map(ids.kami_index, pool) if index))
        world.gacha_pending = min(source.get("value", ids.counter(0, 0, "GACHA_COMMITS_PENDING")), 2**62)
        last = range(ids.MAX_KAMI_INDEX - MOST_MINTS + 1, ids.MAX_KAMI_INDEX + 1)
        world.kami_room = sum(not source.has("index.kami", ids.kami(index)) for index in last)
        stock = [index for index in source.get("values", ids.VENDOR) if 0 < index <= ids.MAX_KAMI_INDEX]
        self._list("vendor", NONE, ({"index": index} for index in stock))
        world.vendor_started_at = min(source.get("Time.Start", ids.VENDOR), 2**62)
        listings = [
            [source.get(name, listing) for name in ("state", "value", "Time.End", "index.kami.listing")]
            for listing in source.get("values", ids.LISTING_INDEX)
        ]
        active = [fields for state, *fields in listings if state == "ACTIVE"]
        floor = min(((wei, end) for wei, end, _ in active if not 0 < end < world.now), default=(0, 0))
        world.market_floor_wei, world.floor_expires_at = (min(number, 2**61) for number in floor)
        return stock + [index for *_, index in active if 0 < index <= ids.MAX_KAMI_INDEX]

    def read_commits(self, commits: Iterable[int], holders: Mapping[int, int]) -> list[int]:
        """Of these ids, those of `holders`, which gives their rows. Returns the ids of the others."""
        found = {commit: holders.get(self.source.get("id.holder", commit)) for commit in commits}
        rows = (self._full_rows.commit(commit, row) for commit, row in found.items() if row is not None)
        self._list("commits", NONE, rows)
        return [commit for commit, row in found.items() if row is None]

    def read_account(self, row: int, entity: int) -> None:
        source, world, catalog = self.source, self.world, self.entities.catalog
        world.inventory[row] = ABSENT
        self._store(world.inventory[row], "an inventory", self._inventory(entity))
        fields = {
            **dict(zip(core_rows.STAMINA_FIELDS, source.get("stat.stamina", entity), strict=True)),
            "registered": source.get("type.entity", entity) == "ACCOUNT",
            "room": source.get("index.room", entity),
            "stamina_synced_at": source.get("Time.LastAction", entity),
            "xp": source.get("experience", entity),
            "index": source.get("index.account", entity),
            "registered_at": source.get("Time.Start", entity),
            "operator": core_rows.to_words(source.get("address.operator", entity)),
            "name": core_rows.to_name(source.get("name", entity)),
        }
        if fields["registered"] and fields["room"] not in self.entities.rooms:
            self.notify(f"An account is in room {fields['room']}, which the ruleset lacks. It cannot play.")
            fields["registered"] = False
        if not fields["registered"]:
            world.accounts[row]["registered"] = False
            return
        self._store(world.accounts[row], "an account", fields)
        points = {
            node: self._amount(ids.scavenge_points(node, entity)) for node in self.entities.nodes.values()
        }
        self._store(world.scavenge_points[row], "scavenge points", points)
        shares = (
            self._amount(ids.pool_share(ids.pool(*pool.items), entity)) for pool in catalog.ruleset.pools
        )
        self._store(world.pool_shares[row], "pool shares", dict(enumerate(shares)))
        world.quests_done[row] = [
            source.has("is.complete", ids.quest_instance(quest, entity)) for quest in catalog.clauses.quests
        ]
        self._list("trades", row, self._full_rows.trades(row, entity))
        if row < len(world.marks):
            read_quests(source, world, catalog, row, entity, self.notify)
            self._list("receipts", row, self._full_rows.receipts(row, entity))

    def _inventory(self, holder: int) -> dict[int, int]:
        amounts, rows = {}, self.entities.catalog.item_rows
        for inventory in self.source.find("id.inventory.owns", holder):
            item, amount = self.source.get("index.item", inventory), self.source.get("value", inventory)
            if item in rows:
                amounts[rows[item]] = amount
            elif item:
                name = self.source.get("name", ids.indexed("registry.item", item))
                self.notify(
                    f"An account holds item {item} ({name!r}), which the ruleset lacks. It is left out."
                )
        return amounts

    def read_kami(self, row: int, index: int) -> None:
        source, world, entity = self.source, self.world, ids.kami(index)
        traits = {kind: source.get(f"index.{kind}", entity) for kind in TRAIT_KINDS}
        stats = [source.get(component, entity) for component in _STAT_COMPONENTS]
        owner = source.raw("id.kami.owns", entity)
        fields = {
            "owner": self._owner_row(int.from_bytes(owner)) if owner else NONE,
            "traits": list(traits.values()),
            "body": self._affinity("body", traits["body"], entity),
            "hand": self._affinity("hand", traits["hand"], entity),
            "level": source.get("level", entity),
            "xp": source.get("experience", entity),
            "skill_points": source.get("skill.point", entity),
            "synced_at": source.get("Time.Last", entity),
            "ready_at": source.get("Time.Next", entity),
            "health": stats[Stat.HEALTH][-1],
            "stats": [(*stats[Stat.HEALTH][:-1], 0), *stats[1:]],  # `health` holds the current amount
            **self._state_and_harvest(entity),
        }
        self._store(world.kamis[row], "a kami", fields)
        counters = self.entities.catalog.clauses.kami_counters
        counts = (source.get("value", ids.counter(entity, key, name)) for name, key in counters)
        self._store(world.kami_counters[row], "a kami's counters", dict(enumerate(counts)))
        self._read_bonuses(row, entity, thorough=fields["owner"] in world.ledgers["account"].tolist())
        self._read_extras(row, entity, is_played=0 <= fields["owner"] < len(world.marks))
        self._read_listing(row, index, is_listed=fields["state"] is State.LISTED and fields["owner"] >= 0)

    def _read_listing(self, row: int, index: int, is_listed: bool) -> None:
        source, listing = self.source, self.world.kami_listings[row]
        listing["price_wei"] = 0
        for entity in source.find("index.kami.listing", index) if is_listed else ():
            numbers = {field: min(source.get(name, entity), LARGEST) for field, name in LISTING_CELLS.items()}
            if source.get("state", entity) == "ACTIVE":
                self._store(listing, "a listing", numbers | {"id": core_rows.to_word(entity)})

    def _owner_row(self, owner: int) -> int:
        return _ROWLESS_OWNERS[owner] if owner in _ROWLESS_OWNERS else self.holder_row(owner)

    def _read_extras(self, row: int, entity: int, is_played: bool) -> None:
        """Only the owner's verbs read its rerolls and its soulbond."""
        source, equipment = self.source, ids.equipment(entity, EQUIPMENT_SLOT)
        words, size_bytes = core_rows.to_name(source.get("name", entity))
        worn = source.get("index.item", equipment) if is_played or source.has("for", equipment) else 0
        extras = {
            "name_words": words,
            "name_bytes": min(size_bytes, core_rows.MAX_NAME_BYTES),
            "worn": self.entities.catalog.item_rows.get(worn, NONE),
            "rerolls": is_played and source.get("reroll", entity),
            "bound_until": is_played and source.get("value", ids.soulbond(entity)),
        }
        self._store(self.world.kami_extras[row], "a kami", extras)

    def _read_bonuses(self, row: int, entity: int, thorough: bool) -> None:
        world = self.world
        skills, temporary, stray = read_bonuses(self.source, self.entities, entity, thorough, self.notify)
        world.skills[row], world.kamis[row]["temporary"] = 0, core_rows.to_bits(temporary)
        self._store(world.skills[row], "a kami's skills", skills)
        if len(world.stray_bonuses):
            world.stray_bonuses[row] = 0
            self._store(world.stray_bonuses[row], "a kami's bonuses", stray)

    def _affinity(self, part: str, index: int, kami: int) -> Affinity:
        trait = self.entities.catalog.traits.get((part, index))
        is_unknown = trait is None or (trait.affinity and trait.affinity not in Affinity.__members__)
        if is_unknown and self.source.has("level", kami):
            self.notify(
                f"A kami has {part} trait {index}, whose affinity is unknown. It counts as having none."
            )
        return affinity_code(trait.affinity if trait else "")

    def _state_and_harvest(self, kami: int) -> dict[str, int]:
        source, harvest = self.source, ids.harvest(kami)
        name = source.get("state", kami)
        node = self.entities.nodes.get(source.get("id.source", harvest), NONE)
        state = State.__members__.get(name, State.OTHER)
        harvest_state = HarvestState.__members__.get(source.get("state", harvest), HarvestState.NEVER_STARTED)
        if state is State.OTHER and name not in _UNPLAYABLE_STATES:
            self.notify(f"A kami is in the unknown state {name!r}. It cannot play.")
        if node == NONE:
            harvest_state = HarvestState.NEVER_STARTED
        if state is State.HARVESTING and harvest_state is not HarvestState.ACTIVE:
            self.notify("A kami harvests on a node that the ruleset lacks. It cannot play.")
            state = State.OTHER
        taxes = source.find("id.tax.owns", harvest)
        taxer = source.raw("id.target", taxes[0]) if taxes else b""
        return {
            "state": state,
            "harvest_state": harvest_state,
            "node": node,
            "harvest_started_at": source.get("Time.Start", harvest),
            "harvest_reset_at": source.get("Time.Reset", harvest),
            "harvest_synced_at": source.get("Time.Last", harvest),
            "bounty": self._amount(harvest),
            "multiplier": source.get("harvest.multiplier", harvest) & 0xFFFF,
            "tax_bps": source.get("value", taxes[0]) if taxes else 0,
            "taxer": self.holder_row(int.from_bytes(taxer)) if taxer else NONE,
        }
