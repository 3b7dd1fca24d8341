"""What the public ruleset says: where items come from, how quests follow each other, and the map."""

import functools
import math
from collections import defaultdict
from typing import NamedTuple

from kamigym.world.rules.codes import Affinity
from kamigym.world.rules.routes import Walk, find_doors, find_walks
from kamigym.world.rules.ruleset import MUSU, RULESETS, Condition, Item, Recipe, Ruleset, bundled_ruleset
from kamigym.world.rules.tasks import Task, task_of


class Objective(NamedTuple):
    task: Task
    subject: int
    left: int


def _has_effect(item: Item, kind: str) -> bool:
    return any(effect.type == kind for effect in item.effects)


class Almanac:
    def __init__(self, ruleset: Ruleset) -> None:
        self._read_quests(ruleset)
        self._read_nodes(ruleset)
        self._read_items(ruleset)
        self._doors, self._finished_goals = find_doors(ruleset), ruleset.finished_goals
        gates = {gate.condition for room in ruleset.rooms for gate in room.gates}
        self._quest_gates = [gate for gate in gates if gate.type == "QUEST"]
        self._item_gates = [gate for gate in gates if gate.type == "ITEM"]
        self.walks = functools.cache(self._walks)
        self.ahead = functools.lru_cache(1024)(self._ahead)

    def _read_quests(self, ruleset: Ruleset) -> None:
        self.quests = [quest.index for quest in ruleset.quests]
        """In the order of the slots of `finished`."""
        self.dailies = {quest.index for quest in ruleset.quests if quest.repeat_s}
        self.local_quests = [
            quest
            for quest in ruleset.quests
            if not quest.disabled
            and {need.type for need in quest.requirements} - {"QUEST", "ITEM"} == {"ROOM"}
        ]
        """Those that are offered in one room only."""
        self.objectives = {
            quest.index: [Objective(*task_of(goal), max(goal.value, 1)) for goal in quest.objectives]
            for quest in ruleset.quests
        }
        self.parents = {
            quest.index: [need.index for need in quest.requirements if need.type == "QUEST"]
            for quest in ruleset.quests
        }
        children = defaultdict(list)
        for quest, parents in self.parents.items():
            for parent in parents:
                children[parent].append(quest)
        self.sequels: dict[int, set[int]] = {}
        for quest in self.parents:
            found, queue = set(), list(children[quest])
            while queue:
                if (later := queue.pop()) not in found:
                    found.add(later)
                    queue += children[later]
            self.sequels[quest] = found

    def _read_nodes(self, ruleset: Ruleset) -> None:
        self.nodes = {node.index: node for node in ruleset.nodes}
        self.affinities = {
            node.index: [Affinity.__members__.get(side, Affinity.NORMAL) for side in node.affinity.split("-")]
            for node in ruleset.nodes
        }
        self.level_limits = {
            node.index: min(
                (rule.value for rule in node.conditions if rule.type == "LEVEL"), default=math.inf
            )
            for node in ruleset.nodes
        }
        self.yields: dict[int, dict[int, float]] = defaultdict(dict)
        """For each item, the nodes that pay in it."""
        self.drops: dict[int, dict[int, float]] = defaultdict(dict)
        """For each item and node, the bounty to harvest there for one, on average."""
        for node in ruleset.nodes:
            self.yields[node.item][node.index] = 1
        for bar in ruleset.scavenge_bars:
            for reward in bar.rewards:
                weights = {item: 2 ** (rarity - 1) for item, rarity in reward.drops if rarity}
                for item, weight in weights.items():
                    rolls = sum(weights.values()) / weight / reward.value
                    self.drops[item][bar.node] = rolls * self.nodes[bar.node].scavenge_cost

    def _read_items(self, ruleset: Ruleset) -> None:
        self.recipes: dict[int, list[Recipe]] = defaultdict(list)
        self.tools: dict[int, list[int]] = {}
        self.craft_rooms: dict[int, list[int]] = {}
        for recipe in ruleset.recipes:
            self.craft_rooms[recipe.index] = [rule.index for rule in recipe.conditions if rule.type == "ROOM"]
            self.tools[recipe.index] = [rule.index for rule in recipe.conditions if rule.type == "ITEM"]
            if all(rule.type in ("ITEM", "ROOM") for rule in recipe.conditions):
                for item, _ in recipe.outputs:
                    self.recipes[item].append(recipe)
        rooms = {npc.index: npc.room for npc in ruleset.shopkeepers}
        self.shops: dict[int, dict[int, int]] = {}
        """For each shop's room, the list price of each item."""
        self.sellers: dict[int, int] = {}
        """For each item, the room of the first shop that sells it."""
        for listing in ruleset.listings:
            if listing.buy and listing.currency == MUSU and not listing.conditions:
                self.shops.setdefault(rooms[listing.npc], {})[listing.item] = listing.price
                self.sellers.setdefault(listing.item, rooms[listing.npc])
        for_kamis = [item for item in ruleset.items if item.target in ("KAMI", "ANY_KAMI")]
        self.revives = {item.index for item in for_kamis if _has_effect(item, "STATE")}
        self.lessons = {item.index for item in for_kamis if _has_effect(item, "XP")}
        health = {item.index: item.restores("health") for item in for_kamis if item.index not in self.revives}
        self.foods = {item: health[item] for item in sorted(health, key=lambda i: -health[i]) if health[item]}
        """In the order in which they fill the slots of `use_item`, as are the boosts."""
        self.boosts = [item for item in health if not health[item]]
        self.boxes = {
            item.index
            for item in ruleset.items
            if item.target == "ACCOUNT" and _has_effect(item, "ITEM_DROPTABLE")
        }

    def _ahead(self, board: tuple[int, ...]) -> dict[int, int]:
        """The quests still to do, each with how many must be done before it. Parents come first.

        No feature lists the finished quests, so these are the board's and all that follow from them.
        """
        known = {quest for quest in board if quest in self.sequels}
        pending, depths = known.union(*(self.sequels[quest] for quest in known)), dict[int, int]()
        for quest in sorted(pending, key=lambda quest: (-len(self.sequels[quest]), quest)):
            depths[quest] = max((depths[p] + 1 for p in self.parents[quest] if p in depths), default=0)
        return depths

    def keys(self, ahead: dict[int, int], stock: dict[int, int]) -> frozenset[Condition]:
        """The personal gates that the account passes."""
        quests = [gate for gate in self._quest_gates if gate.index not in ahead]
        return frozenset(quests + [g for g in self._item_gates if stock.get(g.index, 0) >= g.value])

    def _walks(self, origin: int, keys: frozenset[Condition]) -> dict[int, Walk]:
        def is_open(gate: Condition) -> bool:
            return gate.index in self._finished_goals if gate.type == "GOAL" else gate in keys

        return find_walks(self._doors, origin, is_open)


@functools.cache
def bundled_almanac(name: str) -> Almanac:
    return Almanac(bundled_ruleset(name))


@functools.lru_cache(16)
def ruleset_with(recipes: frozenset[int]) -> str:
    """The bundled ruleset whose recipes are most like these: no other catalog is observed whole."""
    return min(RULESETS, key=lambda name: len(recipes ^ {x.index for x in bundled_ruleset(name).recipes}))
