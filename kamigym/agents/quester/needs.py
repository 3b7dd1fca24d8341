"""Work back from the quests, open and to come, to what must be harvested, bought, crafted and given."""

import functools
import math
from collections import Counter
from enum import Enum, auto
from typing import NamedTuple

from kamigym.agents.quester.almanac import Almanac, Objective
from kamigym.agents.quester.sight import Sight
from kamigym.agents.quester.style import Style
from kamigym.world.rules.ruleset import HOLY_DUST, MUSU, OBOL, Recipe
from kamigym.world.rules.tasks import NAMING_ROOM, Task

_HOUR_S = 3600
_SIDE_SEQUELS = 1
"""A quest that leads to no more than this is a side quest."""
_LAST_LOOKAHEAD = 3
_VISIT_H = 12.0
_TRADE_MUSU = 300
_ANY_PURCHASE_MUSU = 200
_TYPICAL_RATE = 50
"""Bounty an hour for one kami. It only tells how far off a later quest is."""


class Kind(Enum):
    TIME = auto()  # hours on the node, summed over kamis
    YIELD = auto()  # the node's own item
    ROLLS = auto()  # rolls claimed while the quest is open
    FIND = auto()  # a drop revealed while the quest is open
    ITEM = auto()  # a drop, whenever it was found


class Want(NamedTuple):
    """Something that only harvesting brings."""

    kind: Kind
    costs: dict[int, float]
    """For each node that serves, the bounty (for `TIME`, the hours) that it takes there."""
    task: Task
    weight: float
    is_open: bool
    delay_h: float
    """The work that comes before its quest opens."""

    @property
    def takes_rolls(self) -> bool:
        return self.kind not in (Kind.TIME, Kind.YIELD)


class Position(NamedTuple):
    """All that the needs depend on. It stays the same through most waits and moves."""

    board: tuple[tuple[int, tuple[Objective, ...]], ...]
    stock: tuple[tuple[int, int], ...]
    bars: frozenset[tuple[int, float]]
    rooms: frozenset[int]
    party_size: int
    is_ending: bool
    is_saving: bool = False
    repeats: frozenset[int] = frozenset()
    invitations: tuple[tuple[int, int], ...] = ()


def needs_of(sight: Sight) -> "Needs":
    bars = frozenset((node, rolls) for node, rolls in sight.bars.items() if rolls)
    stock, rooms = tuple(sight.stock.items()), frozenset(sight.walks)
    plans = bool(sight.vacancies), sight.repeats, sight.invitations
    position = Position(sight.board, stock, bars, rooms, sight.size, sight.is_ending, *plans)
    return _cached_needs(position, sight.almanac, sight.style)


class Needs:
    """The quests share out the stock in order of weight, so that none spends what a greater one needs."""

    def __init__(self, position: Position, almanac: Almanac, style: Style) -> None:
        self._position, self._almanac = position, almanac
        self._board, self._stock, self._bars = dict(position.board), dict(position.stock), dict(position.bars)
        self.spare = Counter(self._stock)
        self.wants: list[Want] = []
        self.gifts: list[tuple[int, int]] = []
        """The slots of a quest and of its objective."""
        self.crafts: list[Recipe] = []
        self.purchases: dict[int, bool] = {}
        """Items that can be paid for, and whether an open quest waits for them."""
        self.rooms: list[int] = []
        self.tasks: dict[Task, int] = {}
        """What else can be done for open quests now, with the amount left."""
        self.urgent_moves = False
        self._tools: set[int] = set()
        ends_h: dict[int, float] = {}
        lookahead = _LAST_LOOKAHEAD if position.is_ending else style.lookahead
        for quest, depth in almanac.ahead(tuple(self._board)).items():
            if depth <= lookahead and quest not in position.repeats:
                if len(almanac.sequels[quest]) <= _SIDE_SEQUELS and position.is_saving:
                    self.spare[MUSU] = 0  # side quests pay only after the party is whole
                self._weight = (1 + len(almanac.sequels[quest])) ** style.unlock_power
                self._is_open, self._hours = quest in self._board, 0.0
                self._delay_h = max((ends_h.get(p, 0) for p in self._almanac.parents[quest]), default=0)
                self._plan(quest)
                ends_h[quest] = self._delay_h + self._hours + 1
        for quest, room in position.invitations:  # as a harvest there, to be weighed against the others
            visits = {index: _VISIT_H for index, node in almanac.nodes.items() if node.room == room}
            weight = (1 + len(almanac.sequels[quest])) ** style.unlock_power
            self.wants += [Want(Kind.TIME, visits, Task.HARVEST_SECONDS, weight, True, 0)] if visits else []

    def _plan(self, quest: int) -> None:
        objectives = self._board.get(quest, self._almanac.objectives[quest])
        unmet = [objective for objective in objectives if objective.left]
        for number, objective in enumerate(objectives):
            task, subject, left = objective
            self._task = task
            if not left:
                continue
            if task == Task.BURN_ITEM:
                if self._obtain(subject, left) and self._is_open:
                    self.gifts.append((list(self._board).index(quest), number))
            elif task == Task.BE_IN_ROOM:
                if self._is_open and len(unmet) == 1:
                    self.rooms.append(subject)
            elif task == Task.CRAFT_ITEM:
                self._craft(subject, left)
                self.spare[subject] += left
            elif task == Task.HOLD_ITEM:
                self._obtain(subject, left)
            elif Task.HARVEST_SECONDS <= task <= Task.GAIN_ITEM:
                self._harvest(objective)
            elif self._can_afford(objective) and self._is_open:
                self.tasks[task] = left
                self.rooms += [NAMING_ROOM] if task == Task.NAME_KAMI else []
                self.urgent_moves |= task == Task.MOVE and len(self._almanac.sequels[quest]) > _SIDE_SEQUELS

    def _can_afford(self, objective: Objective) -> bool:
        price = {
            Task.SPEND_IN_SHOPS: (MUSU, objective.left + _ANY_PURCHASE_MUSU),
            Task.BUY_ANYTHING: (MUSU, _ANY_PURCHASE_MUSU),
            Task.EXECUTE_TRADE: (MUSU, _TRADE_MUSU),
            Task.NAME_KAMI: (HOLY_DUST, 1),
        }.get(objective.task)
        return price is None or self._obtain(*price)

    def _harvest(self, objective: Objective) -> None:
        task, subject, left = objective
        almanac = self._almanac
        if task == Task.GAIN_ITEM and subject in almanac.yields:
            self._want(Kind.YIELD, dict.fromkeys(almanac.yields[subject], left))
        elif task in (Task.FIND_ITEM, Task.GAIN_ITEM):
            self._want(Kind.FIND, self._foraging(subject, left))
            self.spare[subject] += 0 if self._is_open else left
        elif task == Task.SCAVENGE_AFFINITY:
            self._rolls([node for node, sides in almanac.affinities.items() if sides == [subject]], left)
        elif task == Task.SCAVENGE_NODE:
            self._rolls([node for node in almanac.nodes if subject in (0, node)], left)
        else:
            self._want(Kind.TIME, {node: left / _HOUR_S for node in almanac.nodes if subject in (0, node)})

    def _rolls(self, nodes: list[int], rolls: int) -> None:
        bars, known = self._bars, self._almanac.nodes
        self._want(Kind.ROLLS, {n: (rolls - bars.get(n, 0)) * known[n].scavenge_cost for n in nodes})

    def _foraging(self, item: int, amount: int) -> dict[int, float]:
        bars, nodes = self._bars, self._almanac.nodes
        return {
            node: amount * bounty - bars.get(node, 0) * nodes[node].scavenge_cost
            for node, bounty in self._almanac.drops.get(item, {}).items()
        }

    def _want(self, kind: Kind, costs: dict[int, float]) -> None:
        if costs:
            self.wants.append(Want(kind, costs, self._task, self._weight, self._is_open, self._delay_h))
            pace = max(self._position.party_size, 1) * (1 if kind == Kind.TIME else _TYPICAL_RATE)
            self._hours += max(min(costs.values()), 0) / pace

    def _obtain(self, item: int, amount: int) -> bool:
        """Set the items aside, and plan for those that lack. True if all are at hand."""
        almanac, taken = self._almanac, min(self.spare[item], amount)
        self.spare[item] -= taken
        if not (lacking := amount - taken):
            return True
        if item in almanac.yields:
            self._task = Task.OTHER  # a shortfall is no reason to stop a harvest early
            self._want(Kind.YIELD, dict.fromkeys(almanac.yields[item], lacking))
        elif item in almanac.sellers:
            if self._obtain(MUSU, almanac.shops[almanac.sellers[item]][item] * lacking):
                self.purchases[item] = self.purchases.get(item, False) or self._is_open
        elif item in almanac.recipes:
            self._craft(item, lacking)
        elif item == OBOL and self._is_open:
            self.tasks[Task.LIQUIDATE] = lacking
        else:
            self._want(Kind.ITEM, self._foraging(item, lacking))
        return False

    def _craft(self, item: int, amount: int) -> None:
        if item not in self._almanac.recipes:
            return
        recipe = min(self._almanac.recipes[item], key=lambda recipe: self._recipe_cost(recipe, item, amount))
        batches = math.ceil(amount / dict(recipe.outputs)[item])
        ready = True
        for tool in self._almanac.tools[recipe.index]:
            if tool not in self._stock:
                ready = False
                if tool not in self._tools:  # one serves every quest
                    self._tools.add(tool)
                    self._obtain(tool, 1)
                elif tool in self.purchases:
                    self.purchases[tool] |= self._is_open
        for part, count in recipe.inputs:
            ready &= self._obtain(part, count * batches)
        self.spare[item] += batches * dict(recipe.outputs)[item] - amount
        if ready and self._is_open:
            self.crafts.append(recipe)
            self.rooms += self._almanac.craft_rooms[recipe.index]

    def _recipe_cost(self, recipe: Recipe, item: int, amount: int) -> float:
        batches = math.ceil(amount / dict(recipe.outputs)[item])
        return sum(self._cost(part, count * batches) for part, count in recipe.inputs)

    def _cost(self, item: int, amount: int) -> float:
        """The bounty that it takes to get what the spare stock lacks, at nodes within reach."""
        almanac, lacking = self._almanac, amount - self.spare[item]
        if lacking <= 0:
            return 0
        drops = almanac.drops.get(item, {})
        costs = [lacking * drops[node] for node in drops if almanac.nodes[node].room in self._position.rooms]
        costs += [self._recipe_cost(recipe, item, lacking) for recipe in almanac.recipes.get(item, ())]
        return min(costs, default=math.inf)


_cached_needs = functools.lru_cache(16)(Needs)
