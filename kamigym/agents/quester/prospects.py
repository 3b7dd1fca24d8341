"""Choose the node that advances the quests fastest, and say when a harvest has done its work."""

import functools
import math

import numpy as np

from kamigym.agents.quester.almanac import Almanac
from kamigym.agents.quester.needs import Kind, Needs, Want
from kamigym.agents.quester.sight import Sight, whole
from kamigym.world.rules.codes import Affinity
from kamigym.world.rules.ruleset import MUSU
from kamigym.world.rules.tasks import Task

_FERTILITY = 1.5
_BODY, _HAND = (0.65, -0.25), (0.35, -0.1)
"""The change in efficacy for a match with the node, and for a clash."""
_SETUP_H = 1
_PHASE_LEAD_H = 5
"""A harvest that must end in some phase may start this long before it."""
_SAVINGS = 50_000
"""With nothing else to want, it harvests as if it lacked this much MUSU."""


def _efficacy(trait: int, side: int, changes: tuple[float, float]) -> float:
    return 0 if Affinity.NORMAL in (trait, side) else changes[trait != side]


@functools.lru_cache(256)
def _paces(almanac: Almanac, party: tuple[tuple[int, ...], ...]) -> dict[int, tuple[int, float]]:
    """For each node that admits any of the party: how many, and their rough bounty an hour.

    The observed rates are those of the nodes nearby. A choice that rested on them would change on the way.
    """
    paces: dict[int, tuple[int, float]] = {}
    for node, sides in almanac.affinities.items():
        for level, power, body, hand in party:
            if level <= almanac.level_limits[node]:
                first, last = sides[0], sides[-1]
                if body == last or (body != first and hand == first):
                    first, last = last, first
                efficacy = 1 + _efficacy(body, first, _BODY) + _efficacy(hand, last, _HAND)
                intensity = 10 + 2 * level
                count, rate = paces.get(node, (0, 0))
                paces[node] = count + 1, rate + _FERTILITY * power * efficacy + intensity
    return paces


def best_node(sight: Sight, needs: Needs) -> int | None:
    """The most weight for each hour. Each move raises the best score, so a walk never goes in circles."""
    almanac, living = sight.almanac, sight.party[sight.present & ~sight.dead]
    party = tuple(zip(*(whole(living[name]) for name in ("level", "power", "body", "hand")), strict=True))
    paces = _paces(almanac, party)
    setups_h = {
        node: _SETUP_H + sight.style.move_h * sight.walks[almanac.nodes[node].room].moves
        for node in paces
        if almanac.nodes[node].room in sight.walks
    }
    scores = dict.fromkeys(setups_h, 0.0)
    savings = Want(Kind.YIELD, dict.fromkeys(almanac.yields[MUSU], _SAVINGS), Task.OTHER, 0.1, False, 0)
    # Rolls cannot be banked for a later quest on a node where an open one has them claimed.
    claimed = {node for w in needs.wants if w.is_open and w.takes_rolls for node in w.costs}
    for want in [*needs.wants, savings]:
        is_banked = sight.is_revised and not want.is_open and want.kind in (Kind.ROLLS, Kind.FIND)
        if _can_advance(sight, want):
            for node in (want.costs.keys() & scores.keys()) - (claimed if is_banked else set()):
                hours = max(want.costs[node], 0) / paces[node][want.kind != Kind.TIME]
                scores[node] += want.weight / (hours + setups_h[node] + want.delay_h)
    return max(scores, key=scores.__getitem__, default=None)


def _can_advance(sight: Sight, want: Want) -> bool:
    if want.kind != Kind.TIME:
        return want.is_open or min(want.costs.values()) > 0  # otherwise the rolls are banked already
    wait_h = sight.hours_until_counted(want.task)
    too_late = want.task != Task.HARVEST_SECONDS and not wait_h and sight.standing["phase_left"] < 2
    return want.is_open and wait_h <= _PHASE_LEAD_H and not too_late


def hours_to_go(sight: Sight, needs: Needs, node: int) -> float:
    """Until stopping the harvests on this node would meet an open objective."""
    here = sight.harvesting & (np.rint(sight.units["duties"]["node"]) == node)
    bounty, rate = float(sight.party["bounty"][here].sum()), float(sight.party["rate"][here].sum())
    soonest = math.inf
    for want in needs.wants:
        if not want.is_open or node not in want.costs:
            continue
        if want.kind == Kind.TIME:
            hours = (want.costs[node] + 1e-3 - sight.units["duties"]["hours"][here].sum()) / here.sum()
            wait_h = sight.hours_until_counted(want.task)
            if want.task != Task.HARVEST_SECONDS and not wait_h:
                hours = min(hours, sight.standing["phase_left"] - 0.1)
            soonest = min(soonest, max(hours, wait_h))
        elif want.kind == Kind.ROLLS or (want.kind == Kind.YIELD and want.task == Task.GAIN_ITEM):
            soonest = min(soonest, (want.costs[node] + 0.5 - bounty) / max(rate, 1))
    return soonest


def awaits_phase(sight: Sight, needs: Needs, node: int) -> bool:
    """True if the time on this node would count only at a later stop."""
    return any(
        want.is_open and node in want.costs and 0 < sight.hours_until_counted(want.task) <= _PHASE_LEAD_H
        for want in needs.wants
    )
