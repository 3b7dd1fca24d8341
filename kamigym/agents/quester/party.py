"""Look after the kamis: get them, train them, feed them, and start and stop their harvests."""

import numpy as np

from kamigym.agents.quester.needs import Needs
from kamigym.agents.quester.prospects import awaits_phase, hours_to_go
from kamigym.agents.quester.sight import FOOD_SLOTS, REVIVE_SLOT, Sight, Wishes, slots_of
from kamigym.spaces import table
from kamigym.world.rules.ruleset import GACHA_TICKET
from kamigym.world.rules.tasks import Task
from kamigym.world.state.offchain import RIVAL_SLOTS

LAST_CALL_H = 0.2
_DUE_H = 0.06
_COOLDOWN_S = 180
_WORTH_A_MEAL_H = 1
_FIT_TO_FIGHT = 0.55
_SOON_SAVED_FOR = 3
"""Tickets that a small party earns early in a life."""
_CHECK_H = 0.5
"""How often it looks for a predator, or for prey."""


def wait(hours: float) -> Wishes:
    yield from (("wait", seconds) for seconds in reversed(table.WAITS_S) if seconds <= 3600 * hours)
    yield "wait", table.WAITS_S[0]


def recruit(sight: Sight, needs: Needs) -> Wishes:
    if not sight.size and not (sight.is_rich and _gacha_gives_more(sight)):
        offers = sight.units["vendor"]
        merits = offers["power"] + offers["harmony"] + offers["max_health"] / 15
        yield from (("buy_first_kami", slot) for slot in np.argsort(-merits, kind="stable").tolist())
    if sight.vacancies:
        yield ("mint",)
        if sight.wants_ticket:
            yield "buy_at_auction", sight.auctions.index(GACHA_TICKET)


def _gacha_gives_more(sight: Sight) -> bool:
    """For the price of the vendor's kami. A pool that will soon be emptied anyway leaves room for both."""
    spare_shards = sight.standing["owner_eth"] - sight.standing["vendor_price"]
    tickets = spare_shards * sight.units["pool"]["price"][0] / sight.ticket_musu
    return sight.wants_ticket and bool(sight.vacancies - tickets > _SOON_SAVED_FOR)


def train(sight: Sight, needs: Needs) -> Wishes:
    """Revive the dead, and turn every experience item and point into skills."""
    yield from (("use_item", slot, REVIVE_SLOT) for slot in slots_of(sight.dead))
    plan, pupils = sight.style.skill_columns, slots_of(sight.resting)
    for slot in sorted(pupils, key=lambda slot: sight.party["level"][slot]):
        yield "level_up", slot
        if points := round(sight.party["skill_points"][slot]):
            spent = max(round(sight.party["level"][slot]) - points, 0)
            yield from (("upgrade_skill", slot, column) for column in dict.fromkeys(plan[spent:] + plan))
        for place, item in sight.usable.items():
            if needs.spare[item] and (item in sight.almanac.lessons or Task.USE_ITEM_ON_KAMI in needs.tasks):
                yield "use_item", slot, place


def _feed(sight: Sight, needs: Needs, slot: int) -> Wishes:
    """The smaller food first: only two have slots, and experience cards wait behind them."""
    kami = sight.party[slot]
    room = (1 - kami["health"]) * kami["max_health"]
    for place in reversed(range(FOOD_SLOTS)):
        item = sight.usable.get(place)
        if (
            item
            and needs.spare[item]
            and room >= min(0.5 * sight.almanac.foods[item], 0.3 * kami["max_health"])
        ):
            yield "use_item", slot, place


def protect(sight: Sight, needs: Needs, node: int) -> Wishes:
    """Take the kamis off this node before anybody could kill them, or once their work is done."""
    for slot in slots_of(sight.starving):
        yield from (("use_item", slot, place) for place in reversed(range(FOOD_SLOTS)))
    due = _due(sight)
    if hours_to_go(sight, needs, node) <= 0 or sight.account["time_left"] < LAST_CALL_H:
        yield "batch", "stop_ready"
    if not due:
        return
    # The sturdiest sets the length of a harvest. Others eat to keep up with it.
    leader = int((sight.party["max_health"] * sight.harvesting).argmax())
    keeps_up = sight.is_fed and sight.hours_left[leader] > _WORTH_A_MEAL_H
    if keeps_up or awaits_phase(sight, needs, node):
        for slot in due:
            yield from _feed(sight, needs, slot)
    is_last = 2 * (sight.harvesting.sum() - len(due)) < sight.size
    if is_last or sight.hours_left[sight.harvesting].mean() < sight.style.stop_all_within_h:
        yield "batch", "stop_ready"
    yield from (("stop", slot) for slot in due)


def _due(sight: Sight) -> list[int]:
    return slots_of(sight.harvesting & (sight.hours_left < _DUE_H))


def needs_relief(sight: Sight) -> bool:
    return bool(sight.resting.any() or _due(sight))


def relieve(sight: Sight, needs: Needs, node: int) -> Wishes:
    """Stop each kami on its own and send it back full, since a meal would reset its intensity anyway."""
    yield from (("stop", slot) for slot in _due(sight))
    team = sight.resting & (np.rint(sight.party["level"]) <= sight.almanac.level_limits[node])
    for slot in slots_of(team):
        if sight.party["health"][slot] < table.RESTED_HEALTH + 1e-3:
            yield from _feed(sight, needs, slot)
    if sight.party["cooldown"][team].any():
        yield "wait", _COOLDOWN_S
    yield "batch", "start_rested"


def hunt(sight: Sight, needs: Needs) -> Wishes:
    """Only for a quest, and only prey that is on the node anyway."""
    if Task.LIQUIDATE in needs.tasks:
        for slot in slots_of(sight.harvesting & (sight.party["health"] > _FIT_TO_FIGHT)):
            yield from (("liquidate", slot, rival) for rival in range(RIVAL_SLOTS))


def watch_h(sight: Sight, needs: Needs, node: int) -> float:
    """How long the harvests on this node can be left alone."""
    ending_h = sight.account["time_left"] - LAST_CALL_H / 2
    safe_h = sight.hours_left[sight.harvesting].min()
    return float(min(_CHECK_H, ending_h, safe_h, hours_to_go(sight, needs, node)))


def start(sight: Sight, needs: Needs, node: int) -> Wishes:
    """Start all that the node admits in one batch, once they are fit."""
    party = sight.party
    team = sight.resting & (np.rint(party["level"]) <= sight.almanac.level_limits[node])
    tired = team & (party["health"] < table.RESTED_HEALTH + 1e-3)
    if sight.is_fed:
        for slot in slots_of(tired):
            yield from _feed(sight, needs, slot)
    if party["cooldown"][team].any():
        yield from wait(0)
    if not tired.any() and sight.account["time_left"] > LAST_CALL_H:
        yield "batch", "start_rested"
    lacking = (
        (table.RESTED_HEALTH - party["health"]) * party["max_health"] / np.maximum(party["rest_rate"], 1)
    )
    yield from wait(max(lacking[tired].max(initial=0), 0.1))
