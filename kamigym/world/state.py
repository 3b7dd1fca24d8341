"""One world: all of its tables in one block of memory."""

from typing import Self

import numpy as np
from numpy import float32, int8, int16, int32, int64

from kamigym.jit.memory import viewer
from kamigym.jit.random import STREAM
from kamigym.jit.store import Store, record
from kamigym.world import layout, offchain
from kamigym.world.catalog import Catalog
from kamigym.world.codes import ABSENT, NONE

_BY_ACCOUNT = ("inventory", "scavenge_points", "pool_shares")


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
    }

    @classmethod
    def empty(cls, catalog: Catalog, *, accounts: int, kamis: int, agents: int = 0, minds: int = 0) -> Self:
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

    def grown(self, catalog: Catalog, *, accounts: int = 0, kamis: int = 0) -> Self:
        """A copy with this many more empty rows."""
        larger = self.empty(
            catalog,
            accounts=len(self.accounts) + accounts,
            kamis=len(self.kamis) + kamis,
            agents=len(self.ledgers),
            minds=len(self.minds),
        )
        for name in self.SCALARS.keys() - {"size_bytes"}:
            setattr(larger, name, getattr(self, name))
        for name in self.TABLES:
            table = getattr(self, name)
            getattr(larger, name)[: len(table)] = table
        return larger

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
