"""A good player, written by hand. It keeps no memory, and reads only the observation and the mask."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kamigym.agents.simple import table_mask
from kamigym.spaces import table
from kamigym.spaces.layouts import in_units
from kamigym.spaces.outlook import MOVE_DISCOUNT
from kamigym.transactions import StartHarvests, StopHarvests
from kamigym.world.offchain import ITEM_SLOTS_BY_GROUP
from kamigym.world.scenario import GAS_PRICE_WEI, SHARD_WEI

Wishes = Iterator[tuple[Any, ...]]
"""Entries of the action table, best first. The first legal one is played."""

_FOOD_SLOTS = range(ITEM_SLOTS_BY_GROUP[0])
_REVIVE_SLOT = ITEM_SLOTS_BY_GROUP[0]
_SKILL_COLUMNS = (8, 11, 3, 5, 6, 9, 7, 10, 4)  # intensity and bounty first; none of the predator's tree
_LAST_CALL_H = 0.1


@dataclass(frozen=True)
class Scripted:
    safe_health: float = 0.35
    """Stop here even on a quiet node, since a predator can walk in at any time."""
    safety_margin: float = 0.04
    """Stay this far above what the rivals on the node could kill."""
    stop_all_within_h: float = 1
    """When one kami must stop, take all along if they have on average less than this left."""
    start_quorum: float = 0.9
    start_health: float = 0.97
    move_gain: float = 0.02
    shortest_harvest_h: float = 3.5
    cash_out_musu: float = 50_000

    def __call__(self, observation: Any, mask: Any) -> int:
        legal, seen = table_mask(mask), _Seen(in_units(observation), self)
        plans = (
            self._cash_out,
            self._protect,
            self._recover,
            self._train,
            self._travel,
            self._start,
            self._wait,
        )
        wishes = (table.ACTIONS[wish] for plan in plans for wish in plan(seen))
        return next(action for action in wishes if legal[action])

    def _cash_out(self, seen: "_Seen") -> Wishes:
        ending = seen.account["time_left"] < _LAST_CALL_H
        if ending:
            yield from seen.feed(seen.starving)
            yield "batch", "stop_ready"
        worth_it = seen.account["musu"] > (2 * seen.musu_per_shard if ending else self.cash_out_musu)
        if worth_it and not (ending and seen.harvesting.any()):
            yield "swap", "all_musu"

    def _protect(self, seen: "_Seen") -> Wishes:
        """Take a kami off its node, or feed it, before anybody could kill it."""
        yield from seen.moves_toward("party_moves")
        yield from seen.feed(seen.starving)
        due = seen.harvesting & (seen.hours_left < 0.06)
        if not due.any():
            return
        if seen.hours_left[seen.harvesting].mean() < self.stop_all_within_h:
            yield "batch", "stop_ready"
        yield from seen.feed(due & (seen.account["time_left"] > self.shortest_harvest_h))
        weak = seen.harvesting & (seen.party["health"] <= 0.5)
        if (due & weak).any() and seen.hours_left[weak].mean() < self.stop_all_within_h:
            yield "batch", "stop_weak"
        yield from (("stop", slot) for slot in np.flatnonzero(due).tolist())

    def _recover(self, seen: "_Seen") -> Wishes:
        """Revive the dead. Buy what that takes when nothing is left unguarded."""
        yield from (("use_item", slot, _REVIVE_SLOT) for slot in np.flatnonzero(seen.dead).tolist())
        lacks_revives = seen.dead.any() and not seen.inventory["count"][_REVIVE_SLOT]
        lacks_food = seen.starving.any() and not seen.inventory["count"][0]
        can_leave = not (seen.harvesting & ~seen.starving).any() and seen.account["time_left"] > 24
        if (lacks_revives or lacks_food) and can_leave:
            wanted = (
                seen.prices["revives"]
                if lacks_revives
                else seen.prices["health"] * (1 - seen.prices["revives"])
            )
            slot = int(wanted.argmax())
            if wanted[slot] and seen.account["musu"] > 2 * seen.prices["price"][slot]:
                yield from (("buy", slot, amount) for amount in reversed(table.BUY_AMOUNTS))
                yield from seen.moves_toward("shop_moves")
                yield "wait", 600  # for stamina

    def _train(self, seen: "_Seen") -> Wishes:
        if seen.account["time_left"] > 47 and seen.pays:
            for slot in np.flatnonzero(seen.resting).tolist():
                yield "level_up", slot
                if seen.party["skill_points"][slot]:
                    yield from (("upgrade_skill", slot, column) for column in _SKILL_COLUMNS)

    def _travel(self, seen: "_Seen") -> Wishes:
        """While all rest, walk to the node that suits the party's affinities best."""
        scores = seen.nodes["best_rate"] * (1 - MOVE_DISCOUNT * seen.nodes["best_moves"])
        best = int(scores[1:].argmax())
        better = scores[1 + best] > scores[0] * (1 + self.move_gain)
        if better and not seen.harvesting.any() and seen.account["time_left"] > 24 and seen.pays:
            yield "move", best
            yield "wait", 600  # for stamina

    def _start(self, seen: "_Seen") -> Wishes:
        """Start in one batch, once most of the living are rested."""
        rested = seen.resting & (seen.party["health"] >= table.RESTED_HEALTH) & (seen.party["cooldown"] == 0)
        in_time = seen.account["time_left"] > self.shortest_harvest_h
        quorum = rested.sum() >= max(1, self.start_quorum * (seen.resting | seen.harvesting).sum())
        quorum = quorum and seen.party["health"][rested].mean() >= self.start_health
        if in_time and quorum and seen.nodes["pays_musu"][0] and seen.cycle_profit(rested) > 0:
            yield "batch", "start_rested"

    def _wait(self, seen: "_Seen") -> Wishes:
        hours = [seen.account["time_left"] - _LAST_CALL_H / 2, *seen.hours_left[seen.harvesting]]
        if seen.harvesting.any() or seen.pays:
            hours.append(0.5 if seen.resting.any() else 1)  # to notice a predator, and those who have rested
        yield from (("wait", seconds) for seconds in reversed(table.WAITS_S) if seconds <= 3600 * min(hours))
        yield "wait", table.WAITS_S[0]


class _Seen:
    """One observation in game units, and what follows from it for each party slot."""

    def __init__(self, units: np.void, style: Scripted) -> None:
        self.account, self.party = units["account"][0], units["party"]
        self.nodes, self.inventory, self.prices = units["nodes"], units["inventory"], units["prices"]
        self.musu_per_shard = units["pool"]["price"][0]
        party = self.party
        self.resting, self.harvesting = party["resting"] > 0, party["harvesting"] > 0
        self.dead = (party["present"] > 0) & ~self.resting & ~self.harvesting
        self.starving = self.harvesting & (party["health"] == 0)
        line = np.maximum(party["kill_line"] + style.safety_margin, style.safe_health)
        musu_per_health = party["max_health"] / np.maximum(party["strain"], 1e-3)
        self._cycle_bounty = (1 - line) * musu_per_health
        spare, rate = np.maximum(party["health"] - line, 0) * musu_per_health, party["rate"]
        self.hours_left = 2 * spare / (rate + np.sqrt(rate**2 + 2 * party["rate_growth"] * spare) + 1e-6)
        self.pays = party["present"].any() and self.cycle_profit(party["present"] > 0) > 0

    def cycle_profit(self, slots: np.ndarray) -> float:
        """MUSU from one full harvest of these kamis, less Yominet's gas for its start and stop."""
        gas = sum(kind.spec.gas.used + (slots.sum() - 1) * kind.spec.gas.used_per_extra for kind in _CYCLE)
        return float(self._cycle_bounty[slots].sum() - gas * GAS_PRICE_WEI / SHARD_WEI * self.musu_per_shard)

    def feed(self, slots: np.ndarray) -> Wishes:
        """Any food ends starving. Otherwise a meal must restore enough to be worth its gas."""
        for slot in np.flatnonzero(slots).tolist():
            if self.starving[slot]:
                yield from (("use_item", slot, food) for food in reversed(_FOOD_SLOTS))
            elif self.inventory["restores"][0] >= _WORTHWHILE_MEAL:
                yield "use_item", slot, 0

    def moves_toward(self, signpost: str) -> Wishes:
        yield from (("move", door) for door in np.flatnonzero(self.nodes[signpost][1:]).tolist())


_CYCLE = StartHarvests, StopHarvests
_WORTHWHILE_MEAL = 75
