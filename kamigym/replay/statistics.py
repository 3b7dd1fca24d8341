"""The cells that replay leaves out, because no rule of the ruleset reads them.

They are recognised by rebuilding their ids. A cell that is not recognised is compared, so a write
that we do not understand is a mismatch and never passes in silence.
"""

import itertools
from collections.abc import Iterator

from kamigym.ecs import ids
from kamigym.ecs.cells import Key
from kamigym.world.cells.entities import Entities
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state import core_rows
from kamigym.world.state.world import World

_TEXT = frozenset({"description", "description.alt", "mediaURI"})
_WORLD_BY_ITEM = ("ITEM_COUNT", "POOL_VOLUME", "TOKEN_SPEND_REVIVE")
_FIRST_VIP_STAGE_AT, _VIP_STAGE_S = 1_745_481_600, 1_209_600
_DROP_LOGS = ("droptable.item.log", "sacrifice.log")
_WORLD_PLAIN = ("KAMI_SACRIFICE_TOTAL", "SACRIFICE_UNCOMMON_PITY_TOTAL", "SACRIFICE_RARE_PITY_TOTAL")
_FACTIONS = range(20)


class Statistics:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, ruleset = catalog, catalog.ruleset
        counted = set(itertools.chain(*catalog.clauses.counters.values()))
        rewards = (reward for goal in ruleset.goals for tier in goal.tiers for reward in tier.rewards)
        counted |= {
            (reward.type, reward.index) for reward in rewards if reward.type.startswith("DISPLAY_ONLY")
        }
        self._counters = counted - {mark[1:] for mark in catalog.clauses.marks if mark.kind == "COUNTER"}
        self._yields = {("ITEM_TOTAL", node.item) for node in ruleset.nodes}
        self._boards = [
            (1, "COLLECT"),
            (0, "LIQUIDATE"),
            *{(x.currency, "TOTAL_SPENT") for x in ruleset.listings},
        ]
        self._drop_tables = Entities(catalog).drop_tables
        self._accounts: set[int] = set()
        self._covered: set[tuple[int, ...]] = set()
        counted |= set(itertools.product(_WORLD_BY_ITEM, catalog.item_rows))
        counted |= set(itertools.product(_WORLD_PLAIN, [0]))
        self._entities = {ids.counter(0, index, name) for name, index in counted}
        boards = [ids.indexed("faction", i) for i in _FACTIONS] + [
            ids.indexed("goal", i) for i in catalog.goal_rows
        ]
        self._entities.update(ids.hashed("score.total", board) for board in boards)

    def cover(self, accounts: dict[int, int], others: list[int], epoch: int, timestamp: int) -> None:
        """Learn the statistics of these accounts (entity to index), and of holders that only get tax."""
        stage = max(0, (timestamp - _FIRST_VIP_STAGE_AT) // _VIP_STAGE_S + 1)
        for account in accounts.keys() - self._accounts:
            self._entities.update(ids.counter(account, index, name) for name, index in self._counters)
            self._entities.update(
                ids.hashed(log, account, table) for log in _DROP_LOGS for table in self._drop_tables
            )
        if not accounts.keys() <= self._accounts:
            self._accounts.update(accounts)
            pairs = itertools.product(accounts, accounts.values())
            self._entities.update(ids.counter(killer, victim, "LIQ_TARGET_ACC") for killer, victim in pairs)
        for holder in others:
            self._entities.update(ids.counter(holder, index, name) for name, index in self._yields)
        for holder in [*accounts, *others]:
            if (holder, epoch, stage) not in self._covered:
                self._covered.add((holder, epoch, stage))
                self._entities.update(self._scores(holder, epoch, stage))

    def cover_trades(self, world: World) -> None:
        """An escrow counts what it has received, as any holder does."""
        for trade in world.trades[world.in_use("trades")]:
            items = self.catalog.rules.items["index"][trade["items"]]
            entity = core_rows.from_words(trade["id"])
            self._entities.update(ids.counter(entity, item, "ITEM_TOTAL") for item in items.tolist())

    def _scores(self, holder: int, epoch: int, stage: int) -> Iterator[int]:
        for period, index, name in [*((epoch, *board) for board in self._boards), (stage, 0, "VIP_SCORE")]:
            yield ids.hashed("is.score", holder, period, ids.u32(index), name)
            yield ids.hashed("score.total", ids.hashed("score.type", period, ids.u32(index), name))

    def __contains__(self, key: Key) -> bool:
        component, entity = key
        last_seen = component == "Time.Last" and entity in self._accounts
        return last_seen or component in _TEXT or entity in self._entities
