"""The facts that actions show. It keeps only sums, so a year takes no more memory than a day."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from kamigym.bench.survey.actions import KAMI_INDICES
from kamigym.bench.survey.harvests import OFF_NODE, UNTOLD, HarvestReplay, is_harvesting
from kamigym.bench.survey.live import live_facts
from kamigym.bench.survey.reactions import ReactionTimer
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE

SHORTEST_DAYS = 10 / 1440
"""Less than this gives no rate."""
Measures = dict[str, float | None]


class Survey(NamedTuple):
    days: float
    facts: dict[str, float]
    """By the names of the live facts, and in their order. One that could not be measured is left out."""

    @classmethod
    def of(cls, days: float, measures: Measures) -> "Survey":
        values = {name: measures.get(name) for name in live_facts()}
        return cls(days, {name: value for name, value in values.items() if value is not None})


def ratio(part: float | np.number, whole: float | np.number) -> float | None:
    return float(part / whole) if whole else None


class Census:
    """Give it the actions in order, and let it `look` at even intervals."""

    def __init__(self, places: np.ndarray | None = None) -> None:
        self.replay, self._reactions = HarvestReplay(places), ReactionTimer()
        self.is_active = np.zeros(KAMI_INDICES, bool)
        self.kills = np.zeros(KAMI_INDICES, np.int64)
        self._owners = np.full(KAMI_INDICES, NONE, np.int32)
        self._transactions = self._actions = self._deaths = self._stops = self._idle_stops = self._looks = 0
        self._by_verb, self._kills_by_account, self._taxes = Counter[int](), Counter[int](), Counter[int]()
        self._seen_harvesting, self._seen_untold = np.zeros((2, KAMI_INDICES), np.int32)
        self._seen_on_nodes = self._seen_on_busiest = 0

    def add(self, sent: np.ndarray, now: int) -> None:
        """`sent` has rows of `ACTION`, up to the time `now`."""
        self._transactions += int(sent["opens_transaction"].sum())
        self._actions += len(sent)
        actions = sent if sent["succeeded"].all() else sent[sent["succeeded"]]
        verbs, kamis, accounts = actions["verb"], actions["kami"], actions["account"]
        is_start, is_stop, is_kill = (verbs == verb for verb in (Verb.START, Verb.STOP, Verb.LIQUIDATE))
        named, victims = kamis != NONE, actions["victim"][actions["victim"] != NONE]
        self._by_verb.update(_counted(verbs))
        self._taxes.update(_counted(actions["tax_bps"][is_start & (actions["tax_bps"] > 0)]))
        self._kills_by_account.update(accounts[is_kill].tolist())
        np.add.at(self.kills, kamis[is_kill & named], 1)
        self._deaths += len(victims)
        self.is_active[kamis[named]] = self.is_active[victims] = True
        self._owners[kamis[named]] = accounts[named]

        before = self.replay.play(actions)
        reverted_stops = int((~sent["succeeded"] & (sent["verb"] == Verb.STOP)).sum())
        self._stops += reverted_stops + int((is_stop & (before != UNTOLD)).sum())
        self._idle_stops += reverted_stops + int((is_stop & (before == OFF_NODE)).sum())
        visits = np.c_[actions["time"], np.where(is_start, actions["node"], before), accounts]
        arrives = is_start & named & (self.kills[kamis] > 0)
        self._reactions.add(visits[arrives], visits[is_stop & (before >= 0)], now)

    def look(self, places: np.ndarray) -> None:
        """`places` are the world's own, or else the replay's."""
        self._looks += 1
        self._seen_harvesting += is_harvesting(places)
        self._seen_untold += places == UNTOLD
        nodes = places[places >= 0]
        # Sums, since a mean of shares would overrate a history's first looks, which know few nodes.
        self._seen_on_nodes += len(nodes)
        self._seen_on_busiest += int(np.bincount(nodes).max(initial=0))

    def measures(self, days: float) -> Measures:
        sizes = sorted(_counted(self._owners[self._owners != NONE]).values(), reverse=True)
        kamis, starts, kills = (
            int(self.is_active.sum()),
            self._by_verb[Verb.START],
            self._by_verb[Verb.LIQUIDATE],
        )
        measures: Measures = {
            "active_accounts": len(sizes),
            "active_kamis": kamis,
            "kamis_per_account": ratio(sum(sizes), len(sizes)),
            "largest_account": max(sizes, default=None),
            "top_five_accounts_share": ratio(sum(sizes[:5]), sum(sizes)),
            "actions_per_transaction": ratio(self._actions, self._transactions),
            "feeds_per_start": ratio(self._by_verb[Verb.USE_ITEM], starts),
            "collects_per_start": ratio(self._by_verb[Verb.COLLECT], starts),
            "idle_stops_share": ratio(self._idle_stops, self._stops),
            "kills_per_100_starts": ratio(100 * kills, starts),
            "top_account_share_of_kills": ratio(max(self._kills_by_account.values(), default=0), kills),
            "fast_defender_reaction": self._reactions.fast_reaction_s(),
            "bot_service_tax": self._taxes.most_common(1)[0][0] / BASIS_POINTS if self._taxes else None,
        }
        if days < SHORTEST_DAYS:
            return measures
        share = self._share_harvesting()
        return measures | {
            "busiest_node_share": ratio(self._seen_on_busiest, self._seen_on_nodes),
            "share_harvesting": share,
            # Unlike a mean of whole harvests, this does not miss the long ones that the window cuts.
            "mean_harvest_length": None if share is None else ratio(24 * share * kamis * days, starts),
            "starts_per_kami_day": ratio(starts, kamis * days),
            "deaths_per_100_kami_days": ratio(100 * self._deaths, kamis * days),
            "transactions_per_day": self._transactions / days,
            "actions_per_day": self._actions / days,
            "starts_per_day": starts / days,
            "moves_per_day": self._by_verb[Verb.MOVE] / days,
            "level_ups_per_day": self._by_verb[Verb.LEVEL_UP] / days,
            "kills_per_day": kills / days,
        }

    def _share_harvesting(self) -> float | None:
        """A kami's time before its first action counts as that action tells, or else not at all."""
        opening, untold = self.replay.opening[self.is_active], self._seen_untold[self.is_active]
        harvesting = self._seen_harvesting[self.is_active].sum() + untold[is_harvesting(opening)].sum()
        return ratio(harvesting, self._looks * len(opening) - untold[opening == UNTOLD].sum())


def _counted(values: np.ndarray) -> dict[int, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))
