"""The cells that replay leaves out, because no modelled rule reads them.

They are recognised by rebuilding their ids from the names below. A cell that is not recognised is
compared, so a write that we do not understand is a mismatch and never passes in silence.
"""

import itertools
from collections.abc import Iterator

from kamigym.ecs import ids
from kamigym.ecs.cells import Key
from kamigym.world.ruleset import Ruleset

_TEXT = frozenset({"description", "description.alt", "mediaURI"})
_PHASES = ("DAYLIGHT", "EVENFALL", "MOONSIDE")
_BY_ITEM = [
    "ITEM_TOTAL",
    "ITEM_COUNT",
    "ITEM_USE",
    "ITEM_BURN",
    "ITEM_SPEND",
    "ITEM_REVENUE",
    "LISTING_BUY",
    "LISTING_SELL",
    "POOL_VOLUME",
    "TOKEN_SPEND",
    "TOKEN_SPEND_REVIVE",
]
_BY_NODE = ["HARVEST_AT_NODE", "HARVEST_TIME", "LIQUIDATE_AT_NODE", *(f"HARVEST_TIME_{p}" for p in _PHASES)]
_PLAIN = [
    "MOVE",
    "LIQUIDATE_TOTAL",
    "LIQUIDATED_VICTIM",
    "KAMI_ITEM_USE",
    "ACCOUNT_ITEM_USE",
    "KAMI_LEVELS_TOTAL",
    "SKILL_POINTS_USE",
    "LISTING_BUY_TOTAL",
    "LISTING_SELL_TOTAL",
    "POOL_SWAP_TOTAL",
    "POOL_LIQUIDITY_ADD",
    "POOL_LIQUIDITY_REMOVE",
] + [f"LIQ_WHEN_{phase}" for phase in _PHASES]
_FIRST_VIP_STAGE_AT, _VIP_STAGE_S = 1_745_481_600, 1_209_600


class Statistics:
    def __init__(self, ruleset: Ruleset) -> None:
        items = [0, *(item.index for item in ruleset.items)]
        harvests = [f"HARVEST_WHEN_{phase}" for phase in _PHASES]
        harvests += {f"HARVEST_AFFINITY_{node.affinity}" for node in ruleset.nodes}
        self._counters = [
            *itertools.product(items, _BY_ITEM),
            *itertools.product([0, *(node.index for node in ruleset.nodes)], _BY_NODE),
            *itertools.product([0], _PLAIN),
            *itertools.product([1], harvests),
        ]
        self._yields = [(node.item, "ITEM_TOTAL") for node in ruleset.nodes]
        self._boards = [
            (1, "COLLECT"),
            (0, "LIQUIDATE"),
            *{(x.currency, "TOTAL_SPENT") for x in ruleset.listings},
        ]
        self._entities: set[int] = set()
        self._accounts: set[int] = set()
        self._covered: set[tuple[int, ...]] = set()
        self._entities.update(ids.counter(0, index, name) for index, name in self._counters)

    def cover(self, accounts: dict[int, int], others: list[int], epoch: int, timestamp: int) -> None:
        """Learn the statistics of these accounts (entity to index), and of holders that only get tax."""
        stage = max(0, (timestamp - _FIRST_VIP_STAGE_AT) // _VIP_STAGE_S + 1)
        for account in accounts.keys() - self._accounts:
            self._entities.update(ids.counter(account, index, name) for index, name in self._counters)
        if not accounts.keys() <= self._accounts:
            self._accounts.update(accounts)
            pairs = itertools.product(accounts, accounts.values())
            self._entities.update(ids.counter(killer, victim, "LIQ_TARGET_ACC") for killer, victim in pairs)
        for holder in [*accounts, *others]:
            if (holder, epoch, stage) not in self._covered:
                self._covered.add((holder, epoch, stage))
                self._entities.update(ids.counter(holder, index, name) for index, name in self._yields)
                self._entities.update(self._scores(holder, epoch, stage))

    def _scores(self, holder: int, epoch: int, stage: int) -> Iterator[int]:
        for period, index, name in [*((epoch, *board) for board in self._boards), (stage, 0, "VIP_SCORE")]:
            yield ids.hashed("is.score", holder, period, ids.u32(index), name)
            yield ids.hashed("score.total", ids.hashed("score.type", period, ids.u32(index), name))

    def __contains__(self, key: Key) -> bool:
        component, entity = key
        last_seen = component == "Time.Last" and entity in self._accounts
        return last_seen or component in _TEXT or entity in self._entities
