"""Bringing harvesting kamis to rest, wherever they are. The game stops none that starves or cools down."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from kamigym.care import money
from kamigym.care.hands import Hands, harvesting
from kamigym.engine.figures import shop_price, stamina_of, vitals_of
from kamigym.engine.walking import shortest_path
from kamigym.transactions import Buy, Move, StopHarvest, StopHarvests, Transaction, UseItem, Wait
from kamigym.transactions.harvest import LARGEST_BATCH
from kamigym.world.rules.codes import ItemGroup
from kamigym.world.rules.ruleset import MUSU

_MOST_FAILURES = 3
_PRICE_MARGIN = 1.25  # a shop's price rises with each unit
_LARGEST_ORDER = 50


class _Errand(NamedTuple):
    step: Transaction | str
    """Or why nothing can be done."""
    kamis: list[int]
    """Those that it is for."""


class _Whereabouts:
    """Of the kamis that are wanted home, at one moment. A step that has failed is tried in a smaller form."""

    def __init__(self, hands: Hands, kamis: list[int], failures: Counter[int]) -> None:
        self._hands, self._kamis, self._failures = hands, kamis, failures
        world, catalog = hands.state()
        self._world, self._rules = world, catalog.rules
        rows, rules = [world.kami_row(kami) for kami in kamis], self._rules
        self._rooms = dict(zip(kamis, rules.nodes["room"][world.kamis["node"][rows]].tolist(), strict=True))
        self._cooling = set(np.array(kamis)[world.kamis["ready_at"][rows] > world.now].tolist())
        self._starving = set(np.array(kamis)[vitals_of(world, rules, rows)["health"] == 0].tolist())
        self._foods = rules.grouped_items["row"][slice(*rules.item_groups[ItemGroup.FOOD].tolist())].tolist()

    def _held_foods(self) -> list[int]:
        """What shops sell comes first, and the least of it: one bite is enough to be stopped."""
        items, sold = self._rules.items, set(self._rules.listings["item"].tolist())
        rows = [row for row in self._foods if self._world.inventory[0, row] > 0 and items[row]["health"] > 0]
        rows.sort(key=lambda row: (row not in sold, items[row]["health"]))
        return [
            int(items[row]["index"]) for row in rows if items[row]["modelled"] and not items[row]["disabled"]
        ]

    def _path(self, room: int) -> list[int]:
        return shortest_path(self._world, self._rules, 0, room or int(self._world.accounts[0]["room"]))

    def _walk(self, path: list[int]) -> Transaction | str:
        stamina, most = stamina_of(self._world.block, self._rules.block, 0)
        if not path or most < self._rules.move_stamina:
            return "no way there is open"
        return Wait() if stamina < self._rules.move_stamina else Move(path[1])

    def next_errand(self) -> _Errand:
        foods, room = self._held_foods(), int(self._world.accounts[0]["room"])
        helped = [kami for kami in self._kamis if foods or kami not in self._starving]
        if not helped:
            return _Errand(self._shop(), self._kamis)
        if not (here := [kami for kami in helped if self._rooms[kami] == room]):
            paths = {room: self._path(room) for room in {self._rooms[kami] for kami in helped}}
            goal = min(paths, key=lambda room: (len(paths[room]) or math.inf, room))
            return _Errand(self._walk(paths[goal]), [kami for kami in helped if self._rooms[kami] == goal])
        ready = [kami for kami in here if kami not in self._cooling]
        hungry = [kami for kami in ready if kami in self._starving]
        fit = sorted(set(ready) - self._starving, key=lambda kami: (self._failures[kami], kami))
        if hungry and len(fit) < LARGEST_BATCH:
            return _Errand(UseItem(hungry[0], foods[self._failures[hungry[0]] % len(foods)]), hungry[:1])
        if len(batch := [kami for kami in fit if not self._failures[kami]][:LARGEST_BATCH]) > 1:
            return _Errand(StopHarvests(tuple(batch)), batch)
        return _Errand(StopHarvest(fit[0]), fit[:1]) if fit else _Errand(Wait(), here)

    def _offers(self) -> list[tuple[int, int, int, int]]:
        """Of food for MUSU: the length of the way, the price, the shopkeeper and the item."""
        rules, offers = self._rules, []
        for npc in np.flatnonzero(rules.npcs["exists"]).tolist():
            rooms = len(self._path(int(rules.npcs[npc]["room"])))
            for row in range(*rules.npcs[npc]["listings"].tolist()) if rooms else ():
                listing, price = rules.listings[row], shop_price(self._world.block, rules.block, row, True)
                item, has_conditions = rules.items[listing["item"]], range(*listing["conditions"].tolist())
                is_food = listing["item"] in self._foods and item["modelled"] and item["health"] > 0
                if price and is_food and listing["currency"] == rules.musu and not has_conditions:
                    offers.append((rooms, price, npc, int(item["index"])))
        return offers

    def _shop(self) -> Transaction | str:
        if not (offers := self._offers()):
            return "it starves, and no shop that can be reached sells food"
        rooms, price, npc, item = min(offers)
        if (spendable := self._hands.spendable_musu()) < price:
            return f"it starves, food costs {price:,} MUSU, and the caps leave {spendable:,}; raise them"
        musu, meals = self._hands.held(MUSU), min(len(self._kamis), _LARGEST_ORDER)
        lacking = math.ceil(meals * price * _PRICE_MARGIN) - musu
        has_failed = any(self._failures[kami] for kami in self._kamis)
        can_buy_one = musu >= price
        if (
            lacking > 0
            and not (can_buy_one and has_failed)
            and (sale := money.sale_of_shards(self._hands, lacking))
        ):
            return sale
        if not can_buy_one:
            return (
                money.recall(self._hands)
                or f"it starves, food costs {price:,} MUSU, and {musu:,} are held; send it MUSU or food"
            )
        if rooms > 1:
            return self._walk(self._path(int(self._rules.npcs[npc]["room"])))
        affordable = int(min(musu, spendable) / (price * _PRICE_MARGIN))
        return Buy(npc, (item,), (1 if has_failed else max(1, min(meals, affordable)),))


def bring_home(hands: Hands, wanted: Callable[[], Collection[int]]) -> dict[int, str]:
    """Until none that has been `wanted` harvests. Returns those that had to be left, each with the reason."""
    chosen, failures, left = set[int](), Counter[int](), dict[int, str]()
    while True:
        chosen.update(wanted())
        out = [kami for kami in harvesting(hands.state()[0]) if kami in chosen]
        kamis, standstill = [kami for kami in out if kami not in left], hands.standstill()
        if not kamis or standstill:
            return {kami: left.get(kami, standstill) for kami in out}
        errand = _Whereabouts(hands, kamis, failures).next_errand()
        if isinstance(errand.step, str):
            left |= dict.fromkeys(errand.kamis, errand.step)
        elif reason := hands.attempt(errand.step):
            failures.update(errand.kamis)
            left |= {kami: reason for kami in errand.kamis if failures[kami] >= _MOST_FAILURES}
