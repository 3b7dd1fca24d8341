"""One world: all of its tables in one block of memory."""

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
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import ABSENT, BONUS_TYPES, IN_GACHA, NOBODY, NONE
from kamigym.world.state import core_rows, full_rows, offchain

_BY_ACCOUNT = ("inventory", "scavenge_points", "pool_shares", "marks")
_OFF_CHAIN = ("ledgers", "agents", "wake_ups", "minds", "standings", "opening_bounties")
_OFF_CHAIN_SCALARS = (
    *("now", "ends_at", "rival_transactions", "seed", "random", "chance", "entity_nonce", "block_offset"),
    *("scouted_kamis", "auctions_have_buyers", "fair_price", "era", "next_era_at"),
)
_FIRST_NONCE = 2**40  # far above a chain's, so that a twin never makes an id again
SPARE_ROWS = {"commits": 12, "trades": 10, "receipts": 4}
"""How many of each the accounts that have progress can have open at once, in a simulator."""
_USE_FIELDS = {"commits": "kind", "trades": "state", "receipts": "amount"}
LISTS = (*SPARE_ROWS, "gacha", "vendor", "block_hashes")


class World(Store):
    SCALARS = {  # noqa: RUF012
        "now": int64,  # the time of the next block
        "size_bytes": int64,
        "ends_at": int64,
        "next_era_at": int64,  # when the scenario's next event comes, or 0
        "rules_offset": int64,  # where the rules of this era start, in a block that holds those of all
        "rival_gas": int64,  # what the rival who is acting can still pay for
        "fair_price": float64,  # MUSU a shard, as rivals reckon it. With 0 they neither trade nor learn
        "accounts_registered": int64,
        "rival_transactions": int64,
        "seed": int64,
        "random": STREAM,  # for drawing players, and for the rivals' choices
        "chance": STREAM,  # for block hashes
        "entity_nonce": int64,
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
    }
    TABLES = {  # noqa: RUF012
        "ledgers": offchain.LEDGER,
        "agents": offchain.AGENT,
        "views": offchain.VIEW,
        "pools": core_rows.POOL_STATE,
        "pool_shares": int64,  # by account and pool
        "listings": core_rows.LISTING_STATE,
        "goals": full_rows.GOAL_STATE,
        "wake_ups": offchain.WAKE_UP,  # a binary heap
        "minds": offchain.MIND,
        "nodes": core_rows.NODE_STATE,
        "accounts": core_rows.ACCOUNT,
        "kamis": core_rows.KAMI,
        "standings": offchain.STANDING,  # of the agents, as the rivals see them
        "party_rates": float32,  # by agent and node: a cache, in which 0 is not known yet
        "inventory": int64,  # by account and item
        "scavenge_points": int32,  # by account and node
        "quests_done": int8,  # by account, for the quests that a condition reads
        "skills": int8,  # by kami and skill
        "kami_counters": int16,
        "kami_extras": full_rows.KAMI_EXTRAS,
        "auctions": full_rows.AUCTION_STATE,
        "commits": full_rows.COMMIT,
        "trades": full_rows.TRADE,
        "receipts": full_rows.RECEIPT,
        "gacha": record(index=int16),  # kamis, in the contracts' order
        "vendor": record(index=int16),
        "block_hashes": full_rows.BLOCK_HASH,  # those that a recording gives; any other is drawn
        # Progress is kept only for the first accounts, since rivals never read theirs.
        "marks": int64,  # by account and `Clauses.marks`
        "quest_states": int8,
        "quests_accepted_at": int64,
        "quests_completed_at": int64,
        "objective_starts": int64,
        "quests_rewarded": int8,  # by agent and quest: it has been seen complete
        "boards": offchain.BOARD,
        # These two have rows only in a world that comes from a chain.
        "stray_bonuses": int16,  # by kami and type: what no entry of the ruleset accounts for
        "opening_bounties": record(musu=int64),  # by kami
        "rival_calls": offchain.CALL,  # a ring of the latest, for a fork to send and for an agent to read
    }

    @classmethod
    def empty(
        cls,
        catalog: Catalog,
        *,
        accounts: int,
        kamis: int,
        agents: int = 0,
        minds: int = 0,
        from_chain: bool = False,
        rival_calls: int = 0,
        questers: int = 0,
        **lists: int,
    ) -> Self:
        """`questers` accounts have progress, and at least the agents. `lists` has sizes of `LISTS`."""
        rules, clauses, questers = catalog.rules, catalog.clauses, max(questers, agents)
        world = cls.allocate(
            ledgers=agents,
            agents=agents,
            views=agents,
            standings=agents,
            wake_ups=minds,
            minds=minds,
            pools=len(rules.pools),
            listings=len(rules.listings),
            goals=len(clauses.goals),
            nodes=len(rules.nodes),
            accounts=accounts,
            kamis=kamis,
            party_rates=(agents, len(rules.nodes)),
            inventory=(accounts, len(rules.items)),
            scavenge_points=(accounts, len(rules.nodes)),
            pool_shares=(accounts, len(rules.pools)),
            quests_done=(accounts, len(clauses.quests)),
            skills=(kamis, len(rules.skills)),
            kami_counters=(kamis, len(clauses.kami_counters)),
            stray_bonuses=(kamis * from_chain, BONUS_TYPES),
            opening_bounties=kamis * from_chain,
            rival_calls=rival_calls,
            kami_extras=kamis,
            auctions=len(rules.auctions),
            marks=(questers, len(clauses.marks)),
            quest_states=(questers, len(rules.quests)),
            quests_accepted_at=(questers, len(rules.quests)),
            quests_completed_at=(questers, len(rules.quests)),
            objective_starts=(questers, len(clauses.starts)),
            quests_rewarded=(agents, len(rules.quests)),
            boards=agents,
            **dict.fromkeys(LISTS, 0) | SPARE_ROWS | lists,
        )
        world.size_bytes, world.entity_nonce = world.block.size, _FIRST_NONCE
        world.ledgers["account"] = np.arange(agents)
        world.kami_extras["worn"], world.goals["progress"] = NONE, ABSENT
        for name in _BY_ACCOUNT:
            getattr(world, name)[...] = ABSENT
        world.nodes["first_kami"] = world.accounts["first_kami"] = NONE
        world.kamis["row"] = np.arange(kamis)
        world.kamis["bounty"] = ABSENT
        for name in ("owner", "node", "taxer", "next_on_node", "next_owned"):
            world.kamis[name] = NONE
        world.goals["finished"] = [goal in catalog.ruleset.finished_goals for goal in clauses.goals]
        return world

    def resized(self, catalog: Catalog, **sizes: int) -> Self:
        """A copy with other sizes, which are named as for `empty`."""
        world = self._remade(catalog, self.TABLES, sizes)
        world._copy_scalars(self, self.SCALARS.keys() - {"size_bytes"})
        return world

    def with_spare_rows(self, catalog: Catalog) -> Self:
        """Itself, or a copy in which each list has its spare rows again."""
        self.trades["state"][self.trades["state"] == full_rows.TradeState.CLOSED] = full_rows.TradeState.FREE
        spare = {name: (~self.in_use(name)).sum() for name in SPARE_ROWS}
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
        world.minds["supplies"] = NONE  # rows of the old catalog
        for quest in old.quest_rows.keys() & catalog.quest_rows.keys():
            world.quests_rewarded[:, catalog.quest_rows[quest]] = self.quests_rewarded[
                :, old.quest_rows[quest]
            ]
        return world

    def _remade(self, catalog: Catalog, tables: Iterable[str], sizes: dict[str, Any]) -> Self:
        current: dict[str, Any] = {
            "accounts": len(self.accounts),
            "kamis": len(self.kamis),
            "agents": len(self.ledgers),
            "minds": len(self.minds),
            "from_chain": len(self.stray_bonuses) > 0,
            "questers": len(self.marks),
            **{name: len(getattr(self, name)) for name in LISTS},
        }
        world = self.empty(catalog, **current | sizes)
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

    def row_of(self, table: str, entity: int) -> int:
        """Of the commit, trade or receipt with this id."""
        rows = getattr(self, table)
        return _first((rows["id"]["lanes"] == core_rows.to_words(entity)).all(axis=1) & self.in_use(table))

    def in_use(self, table: str) -> np.ndarray:
        """For each row of commits, trades or receipts."""
        used: np.ndarray = getattr(self, table)[_USE_FIELDS[table]] != 0
        return used

    def with_rows(self, catalog: Catalog, table: str, rows: np.ndarray) -> Self:
        """Itself, or a larger copy, with these rows at the start of one of the `LISTS` and no others."""
        world = (
            self if len(rows) <= len(getattr(self, table)) else self.resized(catalog, **{table: len(rows)})
        )
        getattr(world, table)[:] = 0
        getattr(world, table)[: len(rows)] = rows
        if table in ("gacha", "vendor"):
            setattr(world, f"{table}_size", len(rows))
        return world

    def kami_row(self, index: int) -> int:
        return _first((self.kamis["index"] == index) & (self.kamis["level"] > 0)) if index < 2**15 else NONE

    def account_row(self, entity: int) -> int:
        return _first((self.accounts["entity"] == core_rows.to_words(entity)).all(axis=1))

    def operated_row(self, operator: int) -> int:
        operates = (self.accounts["operator"] == core_rows.to_words(operator)).all(axis=1)
        return _first(operates & self.accounts["registered"])


def _first(matches: np.ndarray) -> int:
    return int(matches.argmax()) if matches.any() else NONE


as_world = viewer(World)
