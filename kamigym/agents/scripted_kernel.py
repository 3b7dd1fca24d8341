"""What `scripted` does, compiled, so that a search or a planner can play it in thousands of worlds.

Each plan gives the first legal action that it wants, or NONE. These play v0: see `scripted_v1` too.
"""

import math
from typing import Annotated, Any

import numpy as np

from kamigym.jit.compile import array_type, entry, kernel, record_type
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.spaces import table
from kamigym.spaces.features import HIGHS, LISTING_SLOTS, OBSERVATION, SIZE, Observation
from kamigym.spaces.mask import Mask
from kamigym.spaces.outlook import MOVE_DISCOUNT
from kamigym.spaces.table import BUY_AMOUNTS, RESTED_HEALTH, SKILL_COLUMNS, WAITS_S, PartyAction
from kamigym.transactions import StartHarvests, StopHarvests
from kamigym.units import GAS_PRICE_WEI, SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.state.offchain import EXIT_SLOTS, ITEM_SLOTS_BY_GROUP, KAMI_ITEM_SLOTS, PARTY_SLOTS

_PARAMETERS = """
    safe_health safety_margin stop_all_within_h start_quorum start_health move_gain shortest_harvest_h
    watch_health watch_h look_h rest_look_h feed_before_h least_cycle_musu cash_out_musu await_kami_h
"""
STYLE = record(**dict.fromkeys(_PARAMETERS.split(), np.float64))
Style = Annotated[Any, record_type(STYLE)]
_SIGHT = record(
    values=(np.float32, SIZE),
    hours_left=(np.float64, PARTY_SLOTS),  # until it must leave its node
    cycle_bounty=(np.float64, PARTY_SLOTS),
    **dict.fromkeys(("harvesting", "resting", "dead", "starving"), np.int64),  # a bit for each slot
)
Sight = Annotated[Any, record_type(_SIGHT)]
new_sight, as_observation = stack_allocator(_SIGHT), viewer(OBSERVATION)

REVIVE_SLOT = ITEM_SLOTS_BY_GROUP[0]
_SKILL_COLUMNS = (8, 11, 3, 5, 6, 9, 7, 10, 4)  # intensity and bounty first; none of the predator's tree
LAST_CALL_H, DUE_H = 0.1, 0.06
WORTHWHILE_MEAL = 75
FOR_STAMINA = table.ACTIONS["wait", 600]
CYCLE_SHARDS, SHARDS_PER_EXTRA = (
    sum(getattr(kind.spec.gas, name) for kind in (StartHarvests, StopHarvests)) * GAS_PRICE_WEI / SHARD_WEI
    for name in ("used", "used_per_extra")
)


@kernel
def look(sight: Sight, seen: Observation, style: Style) -> None:
    sight.harvesting = sight.resting = sight.dead = sight.starving = 0
    for slot in range(PARTY_SLOTS):
        kami = seen.party[slot]
        sight.harvesting |= (kami.harvesting > 0) << slot
        sight.resting |= (kami.resting > 0) << slot
        sight.dead |= (kami.present > kami.resting + kami.harvesting) << slot
        sight.starving |= (kami.harvesting > 0 and kami.health == 0) << slot
        line = max(kami.kill_line + style.safety_margin, style.safe_health)
        musu_per_health = kami.max_health / max(kami.strain, 1e-3)
        sight.cycle_bounty[slot] = (1 - line) * musu_per_health
        spare = max(kami.health - line, 0) * musu_per_health
        root = math.sqrt(kami.rate**2 + 2 * kami.rate_growth * spare)
        sight.hours_left[slot] = 2 * spare / (kami.rate + root + 1e-6)


@kernel
def count_of(slots: int) -> int:
    count = 0
    while slots:
        count, slots = count + 1, slots & (slots - 1)
    return count


@kernel
def mean_hours_left(sight: Sight, slots: int) -> float:
    total = 0.0
    for slot in range(PARTY_SLOTS):
        total += sight.hours_left[slot] * ((slots >> slot) & 1)
    return total / count_of(slots)


@kernel
def _pays(sight: Sight, seen: Observation, style: Style, slots: int) -> bool:
    """Whether one full harvest of these kamis is worth Yominet's gas for its start and stop."""
    profit = -(CYCLE_SHARDS + (count_of(slots) - 1) * SHARDS_PER_EXTRA) * seen.pool[0].price
    for slot in range(PARTY_SLOTS):
        profit += (sight.cycle_bounty[slot] - style.least_cycle_musu) * ((slots >> slot) & 1)
    return slots != 0 and profit > 0


@kernel
def first_legal(legal: Mask, slots: int, first: int, stride: int) -> int:
    for slot in range(PARTY_SLOTS):
        if (slots >> slot) & 1 and legal[first + slot * stride]:
            return first + slot * stride
    return NONE


@kernel
def feed_starving(sight: Sight, legal: Mask) -> int:
    """Any food ends starving, so the poorest will do."""
    for food in range(REVIVE_SLOT - 1, -1, -1):
        action = first_legal(legal, sight.starving, table.USE_ITEM + food, KAMI_ITEM_SLOTS)
        if action != NONE:
            return action
    return NONE


@kernel
def cash_out(sight: Sight, seen: Observation, style: Style, legal: Mask) -> int:
    ending = seen.account[0].time_left < LAST_CALL_H
    if ending and feed_starving(sight, legal) != NONE:
        return feed_starving(sight, legal)
    if ending and legal[table.BATCH + PartyAction.STOP_READY]:
        return table.BATCH + PartyAction.STOP_READY
    worth_it = seen.account[0].musu > (2 * seen.pool[0].price if ending else style.cash_out_musu)
    return table.SWAP if worth_it and not (ending and sight.harvesting) and legal[table.SWAP] else NONE


@kernel
def _protect(sight: Sight, seen: Observation, style: Style, legal: Mask) -> int:
    """Take a kami off its node, or feed it, before anybody could kill it."""
    for door in range(EXIT_SLOTS):
        if seen.nodes[1 + door].party_moves and legal[table.MOVE + door]:
            return table.MOVE + door
    due = weak = 0
    for slot in range(PARTY_SLOTS):
        due |= (sight.hours_left[slot] < DUE_H) << slot
        weak |= (seen.party[slot].health <= 0.5) << slot
    due, weak, action = due & sight.harvesting, weak & sight.harvesting, feed_starving(sight, legal)
    if action != NONE or not due:
        return action
    all_due = mean_hours_left(sight, sight.harvesting) < style.stop_all_within_h
    if all_due and legal[table.BATCH + PartyAction.STOP_READY]:
        return table.BATCH + PartyAction.STOP_READY
    if seen.account[0].time_left > style.feed_before_h and seen.inventory[0].restores >= WORTHWHILE_MEAL:
        action = first_legal(legal, due, table.USE_ITEM, KAMI_ITEM_SLOTS)
    if action != NONE:
        return action
    weak_due = due & weak and mean_hours_left(sight, weak) < style.stop_all_within_h
    if weak_due and legal[table.BATCH + PartyAction.STOP_WEAK]:
        return table.BATCH + PartyAction.STOP_WEAK
    return first_legal(legal, due, table.STOP, 1)


@kernel
def best_offer(seen: Observation, for_revives: bool) -> int:
    best, most = NONE, 0.0
    for slot in range(LISTING_SLOTS):
        offer = seen.prices[slot]
        wanted = offer.revives if for_revives else offer.health * (1 - offer.revives)
        if wanted > most:
            best, most = slot, wanted
    return best


@kernel
def buy(legal: Mask, offer: int) -> int:
    for amount in range(len(BUY_AMOUNTS) - 1, -1, -1):
        if legal[table.BUY + offer * len(BUY_AMOUNTS) + amount]:
            return table.BUY + offer * len(BUY_AMOUNTS) + amount
    return NONE


@kernel
def _shop(seen: Observation, legal: Mask, for_revives: bool) -> int:
    best = best_offer(seen, for_revives)
    if best == NONE or seen.account[0].musu <= 2 * seen.prices[best].price:
        return NONE
    if buy(legal, best) != NONE:
        return buy(legal, best)
    for door in range(EXIT_SLOTS):
        if seen.nodes[1 + door].shop_moves and legal[table.MOVE + door]:
            return table.MOVE + door
    return FOR_STAMINA


@kernel
def _recover(sight: Sight, seen: Observation, legal: Mask) -> int:
    """Revive the dead. Buy what that takes when nothing is left unguarded."""
    action = first_legal(legal, sight.dead, table.USE_ITEM + REVIVE_SLOT, KAMI_ITEM_SLOTS)
    lacks_revives = sight.dead != 0 and not seen.inventory[REVIVE_SLOT].count
    lacks_food = sight.starving != 0 and not seen.inventory[0].count
    can_leave = sight.harvesting == sight.starving and seen.account[0].time_left > 24
    if action == NONE and (lacks_revives or lacks_food) and can_leave:
        return _shop(seen, legal, lacks_revives)
    return action


@kernel
def train(sight: Sight, seen: Observation, legal: Mask) -> int:
    for slot in range(PARTY_SLOTS if seen.account[0].time_left > 47 else 0):
        if (sight.resting >> slot) & 1:
            if legal[table.LEVEL_UP + slot]:
                return table.LEVEL_UP + slot
            for column in _SKILL_COLUMNS:
                if legal[table.UPGRADE_SKILL + slot * SKILL_COLUMNS + column]:
                    return table.UPGRADE_SKILL + slot * SKILL_COLUMNS + column
    return NONE


@kernel
def _travel(sight: Sight, seen: Observation, style: Style, legal: Mask) -> int:
    """While all rest, walk to the node that suits the party's affinities best."""
    best, most = NONE, seen.nodes[0].best_rate * (1 + style.move_gain)
    for door in range(EXIT_SLOTS):
        way = seen.nodes[1 + door]
        if way.best_rate * (1 - MOVE_DISCOUNT * way.best_moves) > most:
            best, most = door, way.best_rate * (1 - MOVE_DISCOUNT * way.best_moves)
    if best == NONE or sight.harvesting or seen.account[0].time_left <= 24:
        return NONE
    return table.MOVE + best if legal[table.MOVE + best] else FOR_STAMINA


@kernel
def _start(sight: Sight, seen: Observation, style: Style, legal: Mask) -> int:
    """Start in one batch, once most of the living are rested."""
    rested, health = 0, 0.0
    for slot in range(PARTY_SLOTS):
        kami = seen.party[slot]
        if kami.resting and kami.health >= RESTED_HEALTH and kami.cooldown == 0:
            rested, health = rested | 1 << slot, health + kami.health
    quorum = count_of(rested) >= max(1, style.start_quorum * count_of(sight.resting | sight.harvesting))
    ready = quorum and health >= style.start_health * count_of(rested) and seen.nodes[0].pays_musu > 0
    worth_it = seen.account[0].time_left > style.shortest_harvest_h and _pays(sight, seen, style, rested)
    action = table.BATCH + PartyAction.START_RESTED
    return action if ready and worth_it and legal[action] else NONE


@kernel
def wait_within(hours: float) -> int:
    action = 0
    while action + 1 < len(WAITS_S) and WAITS_S[action + 1] <= 3600 * hours:
        action += 1
    return action


@kernel
def _wait(sight: Sight, seen: Observation, style: Style, pays: bool) -> int:
    """Look often enough to notice a predator, and those who have rested."""
    hours = seen.account[0].time_left - LAST_CALL_H / 2
    if sight.harvesting or pays:
        hours = min(hours, style.rest_look_h if sight.resting else style.look_h)
    for slot in range(PARTY_SLOTS):
        if (sight.harvesting >> slot) & 1:
            at_risk = seen.party[slot].health < style.watch_health
            hours = min(hours, sight.hours_left[slot], style.watch_h if at_risk else hours)
    return wait_within(hours)


@kernel
def _choose(sight: Sight, seen: Observation, style: Style, legal: Mask) -> int:
    look(sight, seen, style)
    pays = _pays(sight, seen, style, sight.harvesting | sight.resting | sight.dead)
    action = cash_out(sight, seen, style, legal)
    action = _protect(sight, seen, style, legal) if action == NONE else action
    action = _recover(sight, seen, legal) if action == NONE else action
    action = train(sight, seen, legal) if action == NONE and pays else action
    action = _travel(sight, seen, style, legal) if action == NONE and pays else action
    action = _start(sight, seen, style, legal) if action == NONE else action
    return _wait(sight, seen, style, pays) if action == NONE else action


@entry
def choose(
    observations: Annotated[np.ndarray, array_type(np.float32, 2)],
    masks: Annotated[np.ndarray, array_type(np.int8, 2)],
    styles: Annotated[np.ndarray, array_type(STYLE)],
    actions: Annotated[np.ndarray, array_type(np.int64)],
) -> None:
    """Each has a row for each world."""
    sight = new_sight()
    for number in range(len(actions)):
        for position in range(SIZE):
            sight.values[position] = observations[number, position] * HIGHS[position]
        actions[number] = _choose(sight, as_observation(sight.values), styles[number], masks[number])
