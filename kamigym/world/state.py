"""One world: all of its tables in one block of memory."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy import float32, int8, int16, int32, int64

from kamigym.jit.memory import viewer
from kamigym.jit.random import STREAM
from kamigym.jit.store import Store, record
from kamigym.world import layout, offchain
from kamigym.world.catalog import Catalog
from kamigym.world.codes import ABSENT, BONUS_TYPES, NONE

_BY_ACCOUNT = ("inventory", "scavenge_points", "pool_shares")
_OFF_CHAIN = ("ledgers", "wake_ups", "minds", "opening_bounties")


class World(Store):
    SCALARS = {  # noqa: RUF012
        "now": int64,  # the time of the next block
        "size_bytes": int64,
        "ends_at": int64,
        "accounts_registered": int64,
        "rival_transactions": int64,
        "seed": int64,
        "random": STREAM,
    }
    TABLES = {  # noqa: RUF012
        "ledgers": offchain.LEDGER,
        "views": offchain.VIEW,
        "pools": layout.POOL_STATE,
        "pool_shares": int64,  # by account and pool
        "listings": layout.LISTING_STATE,
        "goals": record(finished=np.bool_),
        "wake_ups": offchain.WAKE_UP,  # a binary heap
        "minds": offchain.MIND,
        "nodes": layout.NODE_STATE,
        "accounts": layout.ACCOUNT,
        "kamis": layout.KAMI,
        "party_rates": float32,  # by agent and node: a cache, in which 0 is not known yet
        "inventory": int64,  # by account and item
        "scavenge_points": int32,  # by account and node
        "quests_done": int8,  # by account, for the quests that a condition reads
        "skills": int8,  # by kami and skill
        "kami_counters": int16,
        # These two have rows only in a world that comes from a chain.
        "stray_bonuses": int16,  # by kami and type: what no entry of the ruleset accounts for
        "opening_bounties": record(musu=int64),  # by kami
        "rival_calls": offchain.CALL,  # a log, for sending them to a fork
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
    ) -> Self:
        rules, clauses = catalog.rules, catalog.clauses
        world = cls.allocate(
            ledgers=agents,
            views=agents,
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
        )
        world.size_bytes = world.block.size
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
        return self._remade(catalog, self.TABLES, sizes)

    def under(self, catalog: Catalog) -> Self:
        """A world of the same size for other rules, which keeps only what no chain holds."""
        world = self._remade(catalog, _OFF_CHAIN, {})
        world.minds["supplies"] = NONE  # rows of the old catalog
        return world

    def _remade(self, catalog: Catalog, tables: Iterable[str], sizes: dict[str, Any]) -> Self:
        current: dict[str, Any] = {
            "accounts": len(self.accounts),
            "kamis": len(self.kamis),
            "agents": len(self.ledgers),
            "minds": len(self.minds),
            "from_chain": len(self.stray_bonuses) > 0,
        }
        world = self.empty(catalog, **current | sizes)
        world.adopt(self, tables)
        return world

    def adopt(self, other: Self, tables: Iterable[str] = _OFF_CHAIN) -> None:
        """Copy the clock and these tables, as far as both worlds have rows."""
        for name in self.SCALARS.keys() - {"size_bytes"}:
            setattr(self, name, getattr(other, name))
        for name in tables:
            ours, theirs = getattr(self, name), getattr(other, name)
            ours[: len(theirs)] = theirs[: len(ours)]

    def kami_row(self, index: int) -> int:
        return _first(self.kamis["index"] == index) if index < 2**15 else NONE

    def account_row(self, entity: int) -> int:
        return _first((self.accounts["entity"] == layout.to_words(entity)).all(axis=1))

    def operated_row(self, operator: int) -> int:
        operates = (self.accounts["operator"] == layout.to_words(operator)).all(axis=1)
        return _first(operates & self.accounts["registered"])


def _first(matches: np.ndarray) -> int:
    return int(matches.argmax()) if matches.any() else NONE


as_world = viewer(World)
