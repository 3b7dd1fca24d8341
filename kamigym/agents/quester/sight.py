"""One observation in game units and indices, and what follows from it directly."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from kamigym.agents.quester.almanac import Objective, bundled_almanac, ruleset_with
from kamigym.agents.quester.style import Style
from kamigym.spaces.systems.quests import OBJECTIVE_SLOTS
from kamigym.world.rules.routes import Walk
from kamigym.world.rules.ruleset import GACHA_TICKET, MUSU, RULESETS
from kamigym.world.rules.tasks import Task
from kamigym.world.state.offchain import ITEM_SLOTS_BY_GROUP, PARTY_SLOTS

Wishes = Iterator[tuple[Any, ...]]
"""Entries of the action table, best first. The first legal one is played."""

FOOD_SLOTS, _, _BOOST_SLOTS, _ = ITEM_SLOTS_BY_GROUP
REVIVE_SLOT = FOOD_SLOTS
_PHASES = {
    Task.HARVEST_SECONDS_DAYLIGHT: "daylight",
    Task.HARVEST_SECONDS_EVENFALL: "evenfall",
    Task.HARVEST_SECONDS_MOONSIDE: "moonside",
}
_PHASE_H = 12
_ENDING_H = 47
"""The time left is observed only up to 48 hours."""
_TASKS = list(Task)


def whole(values: np.ndarray) -> list[int]:
    numbers: list[int] = np.rint(values).astype(int).tolist()
    return numbers


def slots_of(chosen: np.ndarray) -> list[int]:
    slots: list[int] = np.flatnonzero(chosen).tolist()
    return slots


class Sight:
    def __init__(self, units: np.void, style: Style) -> None:
        self.recipes = whole(units["recipes"]["recipe"])
        ruleset = ruleset_with(frozenset(self.recipes) - {0})
        self.units, self.almanac, self.style = units, bundled_almanac(ruleset), style
        self.account, self.standing = units["account"][0], units["standing"][0]
        self.room, self.musu = round(self.standing["room"]), round(self.account["musu"])
        self.is_ending = bool(self.account["time_left"] < _ENDING_H)
        self.party = party = units["party"]
        self.present, self.resting = party["present"] > 0, party["resting"] > 0
        self.harvesting = party["harvesting"] > 0
        self.dead = self.present & ~self.resting & ~self.harvesting
        self.starving = self.harvesting & (party["health"] == 0)
        self.size, self.is_out = int(self.present.sum()), bool(self.harvesting.any())
        self.quests = tuple(quest for quest in whole(units["quests"]["quest"]) if quest)
        wallets_shards = self.standing["operator_eth"] + self.standing["owner_eth"]
        self.is_revised = ruleset != RULESETS[0]
        """Seeded episodes of the first ruleset are frozen, so newer habits apply only under later ones."""
        self.is_rich = self.is_revised and bool(wallets_shards > style.rich_shards)
        self.is_fed = self.is_rich or self.size <= style.fed_party

    @cached_property
    def vacancies(self) -> int:
        """How many more kamis it means to get."""
        if self.is_ending:
            return 0
        if self.is_rich:
            return min(PARTY_SLOTS - self.size, round(self.standing["gacha_kamis"]))
        return max(self.style.party - self.size, 0)

    @cached_property
    def auctions(self) -> list[int]:
        return whole(self.units["auctions"]["item"])

    @property
    def ticket_musu(self) -> float:
        if GACHA_TICKET not in self.auctions:
            return math.inf
        return float(self.units["auctions"]["price"][self.auctions.index(GACHA_TICKET)])

    @property
    def wants_ticket(self) -> bool:
        return (
            self.vacancies > 0
            and self.ticket_musu <= self.style.ticket_musu
            and GACHA_TICKET not in self.stock
        )

    @cached_property
    def finished(self) -> set[int] | None:
        """None if the board contradicts the flags, as when a chain's further quests shift their slots."""
        quests, parents = self.almanac.quests, self.almanac.parents
        finished = {quests[slot] for slot in slots_of(self.units["finished"]["complete"][: len(quests)])}
        if all(quest in parents and finished.issuperset(parents[quest]) for quest in self.quests):
            return None if finished.intersection(self.quests) - self.almanac.dailies else finished
        return None

    @cached_property
    def repeats(self) -> frozenset[int]:
        """The daily quests that have been done. Only a first completion counts."""
        return frozenset(self.almanac.dailies and self.almanac.dailies & (self.finished or set()))

    @cached_property
    def invitations(self) -> tuple[tuple[int, int], ...]:
        """The quests that it could accept elsewhere, with their rooms. Only the rich walk that far."""
        if not self.is_rich or (finished := self.finished) is None:
            return ()
        return tuple(
            (quest.index, need.index)
            for quest in self.almanac.local_quests
            if quest.index not in finished
            and quest.index not in self.quests
            and finished.issuperset(self.almanac.parents[quest.index])
            and all(self.stock.get(x.index, 0) >= x.value for x in quest.requirements if x.type == "ITEM")
            for need in quest.requirements
            if need.type == "ROOM"
        )

    @cached_property
    def board(self) -> tuple[tuple[int, tuple[Objective, ...]], ...]:
        """The quests on the board, with what is left of each objective."""
        shown = self.units["objectives"][: len(self.quests) * OBJECTIVE_SLOTS]
        rows = zip(*(whole(shown[name]) for name in ("task", "subject", "left")), strict=True)
        board: list[list[Objective]] = [[] for _ in self.quests]
        for row, (task, subject, left) in enumerate(rows):
            if task or left:
                left = min(left, 1) if task == Task.MOVE else left  # so that a move changes no plan
                board[row // OBJECTIVE_SLOTS].append(Objective(_TASKS[task], subject, left))
        return tuple(zip(self.quests, map(tuple, board), strict=True))

    @cached_property
    def held(self) -> list[int]:
        return whole(self.units["held"]["item"])

    @cached_property
    def stock(self) -> dict[int, int]:
        stock = dict(zip(self.held, whole(self.units["held"]["count"]), strict=True))
        for slot in slots_of(self.units["recipes"]["allowed"]):  # a tool may lie beyond the last slot
            for tool in self.almanac.tools.get(self.recipes[slot], ()):
                stock.setdefault(tool, 1)
        return stock | {MUSU: self.musu}

    @cached_property
    def usable(self) -> dict[int, int]:
        """The item in each slot of `use_item` for food and boosts. The observation does not name them."""
        foods = [item for item in self.almanac.foods if item in self.stock][:FOOD_SLOTS]
        boosts = [item for item in self.almanac.boosts if item in self.stock][:_BOOST_SLOTS]
        return dict(enumerate(foods)) | dict(enumerate(boosts, REVIVE_SLOT + 1))

    @cached_property
    def bars(self) -> dict[int, float]:
        """The unclaimed rolls at each node, in the order of their slots."""
        bars = self.units["scavenging"]
        return {
            n: round(rolls, 4)
            for n, rolls in zip(whole(bars["node"]), bars["rolls"].tolist(), strict=True)
            if n
        }

    @cached_property
    def ahead(self) -> dict[int, int]:
        return self.almanac.ahead(self.quests)

    @cached_property
    def walks(self) -> dict[int, Walk]:
        return self.almanac.walks(self.room, self.almanac.keys(self.ahead, self.stock))

    @cached_property
    def hours_left(self) -> np.ndarray:
        """Until each harvesting kami is as weak as it may get."""
        party, style = self.party, self.style
        floor = style.safe_health if self.is_fed else style.safe_health_in_herd
        line = np.maximum(party["kill_line"] + style.safety_margin, floor)
        spare = (
            np.maximum(party["health"] - line, 0) * party["max_health"] / np.maximum(party["strain"], 1e-3)
        )
        rate = party["rate"]
        hours: np.ndarray = 2 * spare / (rate + np.sqrt(rate**2 + 2 * party["rate_growth"] * spare) + 1e-6)
        return hours

    def hours_until_counted(self, task: Task) -> float:
        """Until the phase of the day in which a stop counts for this task. 0 if it would now."""
        if task not in _PHASES or self.account[_PHASES[task]]:
            return 0
        names = list(_PHASES.values())
        is_next = self.account[names[names.index(_PHASES[task]) - 1]]
        return float(self.standing["phase_left"]) + (0 if is_next else _PHASE_H)

    def nearest(self, rooms: Iterable[int]) -> int | None:
        """Of those that the account can walk to."""
        reachable = (room for room in rooms if room in self.walks)
        return min(reachable, key=lambda room: self.walks[room].moves, default=None)

    def walks_back(self, room: int) -> bool:
        """Some doors lead one way only."""
        back = self.almanac.walks(room, self.almanac.keys(self.ahead, self.stock)).get(self.room)
        return back is not None and back.moves == 1
