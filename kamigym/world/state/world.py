"""One world: all of its tables in one block of memory."""

import functools
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy import float32, float64, int8, int16, int32, int64

from kamigym.ecs import ids
from kamigym.jit.memory import viewer
from kamigym.jit.pcg import PCG
from kamigym.jit.random import STREAM
from kamigym.jit.store import Store, record
from kamigym.transactions.account import BLOCK_S
from kamigym.world.fields import Leaf, field, leaves, notes, table
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import ABSENT, BONUS_TYPES, IN_GACHA, NOBODY, NONE
from kamigym.world.state import core_rows, full_rows, offchain

INTENTIONS = ("wake_ups", "minds", "chores", "guilds", "standings")
"""The tables that say what the rivals know and mean to do."""
_OFF_CHAIN = ("ledgers", "agents", "transaction_counts", *INTENTIONS, "opening_bounties")
_OFF_CHAIN_SCALARS = (
    *("now", "ends_at", "rival_transactions", "seed", "random", "chance", "entity_nonce", "block_offset"),
    *(
        "scouted_kamis",
        "auctions_have_buyers",
        "fair_price",
        "price_drift",
        "drift_hour",
        "drift_key",
        "era",
        "next_era_at",
        "rich_node",
        "rich_multiplier",
        "drift",
    ),
)
_FIRST_NONCE = 2**40  # far above a chain's, so that a twin never makes an id again
SPARE_ROWS = {"commits": 12, "trades": 10, "receipts": 4}
"""How many of each the accounts that have progress can have open at once, in a simulator."""
_USE_FIELDS = {"commits": "kind", "trades": "state", "receipts": "amount"}
LISTS = (*SPARE_ROWS, "gacha", "vendor", "block_hashes")
SIZED_BY = {"agents": "ledgers", "questers": "marks"} | {
    name: name
    for name in ("accounts", "kamis", "minds", "chores", "members", "graves", "rival_calls", "kills", *LISTS)
}
"""The sizes that a world's maker chooses, each with a table that has so many rows."""


def _catalog_sizes(catalog: Catalog) -> dict[str, int]:
    from_rules = "pools", "npcs", "listings", "nodes", "items", "skills", "auctions", "quests"
    return {
        **{name: len(getattr(catalog.rules, name)) for name in from_rules},
        **{
            name: len(getattr(catalog.clauses, name))
            for name in ("goals", "kami_counters", "marks", "starts")
        },
        "gate_quests": len(catalog.clauses.quests),
        "bonus_types": BONUS_TYPES,
        "verbs": 96,  # room to grow, so that a new verb changes no stored shape
    }


class World(Store):
    SCALARS = {  # noqa: RUF012
        "now": int64,  # the time of the next block
        "size_bytes": field(int64, cache=True),
        "ends_at": int64,
        "next_era_at": int64,  # when the scenario's next event or hidden change comes, or 0
        "floor_expires_at": int64,  # when `market_floor_wei` stops being true, or 0
        "dealers_due_at": int64,  # when the kami market's dealers next act, or 0
        "rich_node": field(int32, default=NONE),  # which has the next multiplier in place of the rules'
        "rich_multiplier": int32,
        "rules_offset": field(int64, cache=True),  # where this era's rules start, among those of all eras
        "rival_gas": int64,  # what the rival who is acting can still pay for
        "fair_price": float64,  # MUSU a shard, as rivals reckon it. With 0 they neither trade nor learn
        "accounts_registered": int64,
        "rival_transactions": int64,
        "kills_logged": field(int64, cache=True),
        "seed": int64,
        "random": STREAM,  # for drawing players, and for the rivals' choices
        "chance": STREAM,  # for block hashes
        "entity_nonce": field(int64, default=_FIRST_NONCE),
        "block_offset": int64,  # the next block's number, less the number of block times in `now`
        "gacha_size": int64,
        "gacha_pending": int64,
        "kami_room": int64,  # how many kamis can still be made, counted up to `MOST_MINTS`
        "vendor_size": int64,
        "vendor_started_at": int64,
        "market_floor_wei": int64,
        "era": int64,  # how many of the scenario's events have come
        "scouted_kamis": int64,  # the rows that predators look through, if not all
        "auctions_have_buyers": int64,  # outside the world, who keep each price from falling below its target
        "turn_order": PCG,  # for the order of the agents in a block, and the seeds of their later episodes
        "price_drift": float64,  # the log of the traders' price over `fair_price`, as of `drift_hour`
        "drift_hour": int64,
        "drift_key": int64,  # which the steps of the drift are drawn from
        "drift": offchain.DRIFT,
        "first_dealer": int64,  # the row of the first of the kami market's dealers
        "dealers": int64,
        "dealing": STREAM,  # for their choices
    }
    TABLES = {  # noqa: RUF012
        "ledgers": table(offchain.LEDGER, "agents"),
        "agents": table(offchain.AGENT, "agents"),
        "views": table(offchain.VIEW, "agents", cache=True),
        "pools": table(core_rows.POOL_STATE, "pools"),
        "pool_shares": table(int64, "accounts", "pools", default=ABSENT),
        "listings": table(core_rows.LISTING_STATE, "listings"),
        "goals": table(full_rows.GOAL_STATE, "goals"),
        "wake_ups": table(offchain.WAKE_UP, "minds"),  # a binary heap
        "minds": table(offchain.MIND, "minds"),
        "chores": table(offchain.CHORE, "chores"),  # a row for each kami, if there are farmers
        "guilds": table(record(number=int8), "accounts"),  # 0 is none
        "nodes": table(core_rows.NODE_STATE, "nodes"),
        "accounts": table(core_rows.ACCOUNT, "accounts"),
        "kamis": table(core_rows.KAMI, "kamis"),
        "standings": table(offchain.STANDING, "agents"),  # as the rivals see them
        # These two have rows only if there are several agents, who then need not each work them out.
        "rankings": table(offchain.RANKING, "shared_nodes", cache=True),
        "price_lists": table(record(at=int64, list=offchain.PRICE_LIST), "shared_npcs", cache=True),
        # These two have rows only in a simulator of the v1 spaces, where they save time.
        "members": table(
            offchain.MEMBER, "members", cache=True
        ),  # for a large party, by row modulo their number
        "graves": table(record(latest_at=field(int64, default=2**62)), "graves", cache=True),  # none is later
        "party_rates": table(float32, "agents", "nodes", cache=True),  # 0 is not known yet
        "inventory": table(int64, "accounts", "items", default=ABSENT),
        "scavenge_points": table(int32, "accounts", "nodes", default=ABSENT),
        "quests_done": table(int8, "accounts", "gate_quests"),  # the quests that a condition reads
        "skills": table(int8, "kamis", "skills"),
        "kami_counters": table(int16, "kamis", "kami_counters"),
        "kami_extras": table(full_rows.KAMI_EXTRAS, "kamis"),
        "auctions": table(full_rows.AUCTION_STATE, "auctions"),
        "commits": table(full_rows.COMMIT, "commits"),
        "trades": table(full_rows.TRADE, "trades"),
        "receipts": table(full_rows.RECEIPT, "receipts"),
        "gacha": table(record(index=int16), "gacha"),  # kamis, in the contracts' order
        "vendor": table(record(index=int16), "vendor"),
        "block_hashes": table(full_rows.BLOCK_HASH, "block_hashes"),  # a recording's; any other is drawn
        # Progress is kept only for the first accounts, since rivals never read theirs.
        "marks": table(int64, "questers", "marks", default=ABSENT),
        "quest_states": table(int8, "questers", "quests"),
        "quests_accepted_at": table(int64, "questers", "quests"),
        "quests_completed_at": table(int64, "questers", "quests"),
        "objective_starts": table(int64, "questers", "starts"),
        "quests_rewarded": table(int8, "agents", "quests"),  # it has been seen complete
        "transaction_counts": table(int32, "agents", "verbs"),  # of those that succeeded
        "boards": table(offchain.BOARD, "agents", cache=True),
        "kami_listings": table(full_rows.KAMI_LISTING, "kamis"),
        # These two have rows only in a world that comes from a chain.
        "stray_bonuses": table(int16, "chain_kamis", "bonus_types"),  # what no entry of the ruleset explains
        "opening_bounties": table(record(musu=int64), "chain_kamis"),
        # A ring of the latest, for a fork to send and for an agent to read.
        "rival_calls": table(offchain.CALL, "rival_calls"),
        "kills": table(offchain.KILL, "kills", cache=True),  # a ring too, which only a lens reads
        "claimed": table(record(amount=int64), "logged_accounts", cache=True),  # from harvests, likewise
    }

    @classmethod
    def empty(cls, catalog: Catalog, *, from_chain: bool = False, **given: int) -> Self:
        """`given` has some of `SIZED_BY`. `questers` accounts have progress, and at least the agents."""
        sizes = dict.fromkeys(SIZED_BY, 0) | SPARE_ROWS | given | _catalog_sizes(catalog)
        sizes["questers"] = max(sizes["questers"], sizes["agents"])
        sizes["logged_accounts"] = sizes["accounts"] * (sizes["kills"] > 0)
        sizes["chain_kamis"] = sizes["kamis"] * from_chain
        sizes |= {f"shared_{name}": sizes[name] * (sizes["agents"] > 1) for name in ("nodes", "npcs")}
        world = cls.allocate(
            **{name: tuple(sizes[size] for size in notes(kind)["sizes"]) for name, kind in cls.TABLES.items()}
        )
        for leaf in cls._leaves():
            if leaf.default:
                world._array(leaf)[...] = leaf.default
        world.size_bytes = world.block.size
        world.ledgers["account"], world.kamis["row"] = np.arange(sizes["agents"]), np.arange(sizes["kamis"])
        world.goals["finished"] = [goal in catalog.ruleset.finished_goals for goal in catalog.clauses.goals]
        return world

    @classmethod
    @functools.cache
    def _leaves(cls) -> list[Leaf]:
        return [leaf for name, kind in (cls.SCALARS | cls.TABLES).items() for leaf in leaves((name,), kind)]

    def _array(self, leaf: Leaf) -> np.ndarray:
        if leaf.path[0] in self.TABLES:
            return leaf.within(vars(self))
        return leaf.within(self.block[: self.header_dtype.itemsize].view(self.header_dtype))

    def arrays(self, *, caches: bool = False) -> dict[str, np.ndarray]:
        """Views of the state, or else of the caches, by names that outlive the layout in memory."""
        return {".".join(leaf.path): self._array(leaf) for leaf in self._leaves() if leaf.is_cache == caches}

    def clear(self, *names: str) -> None:
        """Give these scalars and tables their defaults again."""
        for leaf in self._leaves():
            if leaf.path[0] in names:
                self._array(leaf)[...] = leaf.default

    def resized(self, catalog: Catalog, **sizes: int) -> Self:
        """A copy with other sizes, which are named as for `empty`."""
        world = self._remade(catalog, self.TABLES, sizes)
        world._copy_scalars(self, self.SCALARS.keys() - {"size_bytes"})
        return world

    def with_spare_rows(self, catalog: Catalog, lists: Iterable[str] = SPARE_ROWS) -> Self:
        """Itself, or a copy in which the gacha and each of these lists has its spare rows again."""
        self.trades["state"][self.trades["state"] == full_rows.TradeState.CLOSED] = full_rows.TradeState.FREE
        spare = {name: (~self.in_use(name)).sum() for name in lists}
        spare["gacha"] = len(self.gacha) - self.gacha_size
        wanted = SPARE_ROWS | {"gacha": offchain.MAX_ENTRIES}
        sizes = {
            name: len(getattr(self, name)) + 2 * wanted[name] for name in spare if spare[name] < wanted[name]
        }
        return self.resized(catalog, **sizes) if sizes else self

    def set_block(self, number: int) -> None:
        """Make this the number of the block at `now`. From there on, one comes every two seconds."""
        self.block_offset = number - self.now // BLOCK_S

    def under(self, catalog: Catalog, old: Catalog) -> Self:
        """A world of the same size for other rules, which keeps only what no chain holds."""
        world = self._remade(catalog, _OFF_CHAIN, {})
        world.minds["supplies"] = world.minds["shop_food"] = NONE  # rows of the old catalog
        for quest in old.quest_rows.keys() & catalog.quest_rows.keys():
            world.quests_rewarded[:, catalog.quest_rows[quest]] = self.quests_rewarded[
                :, old.quest_rows[quest]
            ]
        return world

    def _remade(self, catalog: Catalog, tables: Iterable[str], sizes: dict[str, Any]) -> Self:
        current = {size: len(getattr(self, name)) for size, name in SIZED_BY.items()}
        sizes = current | {"rival_calls": 0, "kills": 0, "from_chain": len(self.stray_bonuses) > 0} | sizes
        world = self.empty(catalog, **sizes)
        world.adopt(self, tables)
        return world

    def adopt(self, other: Self, tables: Iterable[str] = (*_OFF_CHAIN, "quests_rewarded")) -> None:
        """Copy the clock and these tables, as far as both worlds have rows."""
        self._copy_scalars(other, _OFF_CHAIN_SCALARS)
        for name in tables:
            ours, theirs = getattr(self, name), getattr(other, name)
            ours[: len(theirs)] = theirs[: len(ours)]

    def _copy_scalars(self, other: Self, names: Iterable[str]) -> None:
        for name in names:
            setattr(self, name, getattr(other, name))

    def holder_id(self, row: int) -> int | None:
        """The entity of an account's row, or of an owner that has none."""
        if row < 0:
            return {IN_GACHA: ids.GACHA, NOBODY: 0}.get(int(row))
        return core_rows.from_words(self.accounts[row]["entity"])

    def row_of(self, name: str, entity: int) -> int:
        """Of the commit, trade or receipt with this id."""
        rows = getattr(self, name)
        return _first((rows["id"]["lanes"] == core_rows.to_words(entity)).all(axis=1) & self.in_use(name))

    def in_use(self, name: str) -> np.ndarray:
        """For each row of commits, trades or receipts."""
        used: np.ndarray = getattr(self, name)[_USE_FIELDS[name]] != 0
        return used

    def with_rows(self, catalog: Catalog, name: str, rows: np.ndarray) -> Self:
        """Itself, or a larger copy, with these rows at the start of one of the `LISTS` and no others."""
        world = self if len(rows) <= len(getattr(self, name)) else self.resized(catalog, **{name: len(rows)})
        world.clear(name)
        getattr(world, name)[: len(rows)] = rows
        if name in ("gacha", "vendor"):
            setattr(world, f"{name}_size", len(rows))
        return world

    def kami_row(self, index: int) -> int:
        return _first((self.kamis["index"] == index) & (self.kamis["level"] > 0)) if index < 2**15 else NONE

    def listing_row(self, entity: int) -> int:
        """That of the kami which the listing with this id is for."""
        rows = np.flatnonzero(self.kami_listings["price_wei"])
        found = _first((self.kami_listings["id"]["lanes"][rows] == core_rows.to_words(entity)).all(axis=1))
        return NONE if found == NONE else int(rows[found])

    def account_row(self, entity: int) -> int:
        return _first((self.accounts["entity"] == core_rows.to_words(entity)).all(axis=1))

    def operated_row(self, operator: int) -> int:
        operates = (self.accounts["operator"] == core_rows.to_words(operator)).all(axis=1)
        return _first(operates & self.accounts["registered"])


def _first(matches: np.ndarray) -> int:
    return int(matches.argmax()) if matches.any() else NONE


as_world = viewer(World)
