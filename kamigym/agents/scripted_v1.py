"""What `scripted` does in the v1 spaces, with a party of any size.

The slots show those who most need attention. What it knows of the others comes from `totals` and `herd`.
"""

import math
from typing import Annotated, Any

import numpy as np

from kamigym.agents.scripted_kernel import (
    CYCLE_SHARDS,
    DUE_H,
    FOR_STAMINA,
    LAST_CALL_H,
    REVIVE_SLOT,
    SHARDS_PER_EXTRA,
    STYLE,
    WORTHWHILE_MEAL,
    Sight,
    Style,
    as_observation,
    best_offer,
    buy,
    cash_out,
    count_of,
    feed_starving,
    first_legal,
    look,
    mean_hours_left,
    new_sight,
    train,
    wait_within,
)
from kamigym.jit.compile import array_type, entry, kernel, record_type
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.spaces import features, table, v1
from kamigym.spaces.encoder import unscale
from kamigym.spaces.features import Observation
from kamigym.spaces.mask import Mask
from kamigym.spaces.outlook import MOVE_DISCOUNT
from kamigym.spaces.sight import SECTIONS, SIGHT
from kamigym.spaces.table import DANGER_MARGIN, RESTED_HEALTH
from kamigym.spaces.watching import RISK_MARGIN
from kamigym.transactions.harvest import LARGEST_BATCH
from kamigym.world.rules.codes import NONE
from kamigym.world.state.offchain import KAMI_ITEM_SLOTS, PARTY_SLOTS

_READ = {name: section for name, section in SECTIONS.items() if name != "map"}  # which comes last
_More = Annotated[Any, record_type(features.record_of(_READ))]
_as_more = viewer(features.record_of(_READ))
_MORE_HIGHS, _MORE_FROM_END = features.highs_of(_READ), SIGHT.itemsize // 4
_new_more = stack_allocator(record(values=(np.float32, len(_MORE_HIGHS))))
_HIGHS, _SOFTNESS = features.HIGHS, features.amounts_of(features.SECTIONS)
_MORE_SOFTNESS = features.amounts_of(_READ)

# Counted from the end of the table, where they lie with either set of verbs.
_WATCH, _REFUEL, _TO_SHOP, _TO_PARTY, _TO_BEST = (
    v1.ENTRIES.index(name) - len(v1.ENTRIES)
    for name in (("watch", v1.WATCHES_S[0]), ("refuel",), *(("travel", place) for place in v1.PLACES))
)
_WATCHES_S = v1.WATCHES_S
_STOP_ALL, _STOP_WEAK, _STOP_ENDANGERED, _START = (
    table.ACTIONS["batch", name] for name in ("stop_ready", "stop_weak", "stop_endangered", "start_rested")
)
_SELL_SHARDS = table.ACTIONS["swap", "half_shards"]

_KAMI_HOUR_SHARDS = 0.05  # about what one earns
_CYCLE_DECISIONS = 12
_RESERVE_CYCLES = 12  # of gas and decisions, to keep in the wallets
_SPARE_SHARDS = 20
_LEAST_REFUEL_SHARDS = 8  # the portal's flat tax and the gas would take much of less


@kernel
def _size(more: _More) -> int:
    return round(more.herd[0].kamis)


@kernel
def _patience_h(more: _More) -> float:
    """The delay that costs as much as the decisions that would avoid it."""
    return math.sqrt(2 * more.fuel[0].decision_price / (_KAMI_HOUR_SHARDS * max(_size(more), 1)))


@kernel
def _cycle_shards(more: _More, kamis: int) -> float:
    """What it costs to start and stop this many."""
    batches = (kamis + LARGEST_BATCH - 1) // LARGEST_BATCH
    gas = batches * CYCLE_SHARDS + (kamis - batches) * SHARDS_PER_EXTRA
    return gas * more.fuel[0].gas_price + _CYCLE_DECISIONS * more.fuel[0].decision_price


@kernel
def _pays(sight: Sight, seen: Observation, more: _More, style: Style, slots: int, kamis: int) -> bool:
    """Whether one full harvest of this many pays, if they are like those in `slots`."""
    bounty = 0.0
    for slot in range(PARTY_SLOTS):
        bounty += sight.cycle_bounty[slot] * ((slots >> slot) & 1)
    gain = kamis * (bounty / max(count_of(slots), 1) - style.least_cycle_musu)
    return slots != 0 and gain > _cycle_shards(more, kamis) * seen.pool[0].price


@kernel
def _spendable_shards(more: _More) -> float:
    return more.fuel[0].operator + min(more.fuel[0].owner - more.fuel[0].bills, 0)


@kernel
def _refuel(seen: Observation, more: _More, legal: Mask) -> int:
    """Claim what is due. Withdraw once the wallets are low, and in large sums unless they are nearly dry."""
    cycle, fuel = _cycle_shards(more, _size(more)), more.fuel[0]
    reserve, coming = _SPARE_SHARDS + _RESERVE_CYCLES * cycle, _spendable_shards(more) + fuel.in_portal
    held = seen.account[0].shards + seen.account[0].musu / max(seen.pool[0].price, 1)
    enough = _LEAST_REFUEL_SHARDS + (4 * cycle if 3 * coming > reserve else 0)
    is_wanted = coming < reserve and held > enough and seen.account[0].time_left > 24
    return len(legal) + _REFUEL if (fuel.due > 0 or is_wanted) and legal[_REFUEL] else NONE


@kernel
def _wanted_offer(seen: Observation) -> int:
    """What the dead or the starving need, and the inventory lacks."""
    lacks_revives = seen.totals[0].dead > 0 and not seen.inventory[REVIVE_SLOT].count
    lacks_food = seen.totals[0].starving > 0 and not seen.inventory[0].count
    offer = best_offer(seen, not lacks_food)
    if offer == NONE or not (lacks_revives or lacks_food) or seen.account[0].time_left <= 24:
        return NONE
    wealth = seen.account[0].musu + seen.account[0].shards // 2 * seen.pool[0].price
    return offer if wealth > 2 * seen.prices[offer].price else NONE


@kernel
def _go(legal: Mask, place: int) -> int:
    return len(legal) + place if legal[place] else FOR_STAMINA


@kernel
def _shop(seen: Observation, legal: Mask, offer: int) -> int:
    """It leaves the node only when nothing there needs guarding."""
    if offer != NONE and buy(legal, offer) != NONE:
        return buy(legal, offer)
    if offer == NONE or seen.totals[0].harvesting - seen.totals[0].starving > 0.5:
        return NONE
    if seen.account[0].musu <= 2 * seen.prices[offer].price:
        return _SELL_SHARDS if legal[_SELL_SHARDS] else NONE
    return NONE if seen.account[0].at_shop else _go(legal, _TO_SHOP)


@kernel
def _protect(sight: Sight, seen: Observation, more: _More, style: Style, legal: Mask, gathers: bool) -> int:
    """Take kamis off their node, or feed one, before anybody could kill them."""
    if legal[_TO_PARTY]:
        return len(legal) + _TO_PARTY
    due, weak, endangered, soon_h = 0, 0, 0, max(DUE_H, _patience_h(more))
    out, action = sight.harvesting & ~sight.starving, feed_starving(sight, legal)
    for slot in range(PARTY_SLOTS):
        kami, bit = seen.party[slot], out & (1 << slot)
        due |= bit * (sight.hours_left[slot] < soon_h)
        weak |= bit * (kami.health <= 0.5)
        endangered |= bit * (kami.health - kami.kill_line < DANGER_MARGIN)
    if action != NONE or not due:
        return action
    sees_all = seen.totals[0].harvesting < count_of(sight.harvesting) + 0.5
    within_h = style.stop_all_within_h + _patience_h(more)
    mean_left_h = mean_hours_left(sight, out) if sees_all else more.herd[0].mean_time_left
    if (gathers or mean_left_h < within_h) and legal[_STOP_ALL]:
        return _STOP_ALL
    if seen.account[0].time_left > style.feed_before_h and seen.inventory[0].restores > WORTHWHILE_MEAL - 0.5:
        action = first_legal(legal, due, table.USE_ITEM, KAMI_ITEM_SLOTS)
    if action != NONE:
        return action
    if sees_all and due & weak and mean_hours_left(sight, weak) < within_h and legal[_STOP_WEAK]:
        return _STOP_WEAK
    if due & endangered and mean_hours_left(sight, endangered) < within_h and legal[_STOP_ENDANGERED]:
        return _STOP_ENDANGERED
    return first_legal(legal, due, table.STOP, 1)


@kernel
def _travel(seen: Observation, more: _More, style: Style, legal: Mask) -> int:
    """While all rest, go to the node that suits the party's affinities best."""
    here = seen.nodes[0].rate * seen.nodes[0].pays_musu
    there = more.here[0].best_rate * (1 - MOVE_DISCOUNT * more.here[0].best_moves)
    if there <= here * (1 + style.move_gain) or seen.totals[0].harvesting or seen.account[0].time_left <= 24:
        return NONE
    return _go(legal, _TO_BEST) if legal[_TO_BEST] or seen.account[0].stamina < 50 else NONE


@kernel
def _start(sight: Sight, seen: Observation, more: _More, style: Style, legal: Mask) -> int:
    """Start those who are rested together, once there are enough of them."""
    totals, count, rested, health = seen.totals[0], round(more.herd[0].rested), 0, 0.0
    for slot in range(PARTY_SLOTS):
        kami = seen.party[slot]
        lacking = (RESTED_HEALTH - kami.health) * kami.max_health
        if kami.resting and kami.health >= RESTED_HEALTH:
            rested, health = rested | 1 << slot, health + kami.health
        elif kami.resting and count < LARGEST_BATCH and count * lacking < style.await_kami_h * kami.rest_rate:
            return NONE
    if count == count_of(rested):
        is_fit = health >= style.start_health * count
    else:
        is_fit = totals.resting > count + 0.5 or totals.resting_health >= style.start_health
    quorum = max(1, min(style.start_quorum * (totals.resting + totals.harvesting), LARGEST_BATCH))
    ready = count >= quorum and is_fit and seen.nodes[0].pays_musu > 0
    like = rested if count == count_of(rested) else sight.harvesting | sight.resting | sight.dead
    pays = seen.account[0].time_left > style.shortest_harvest_h and _pays(
        sight, seen, more, style, like, count
    )
    needed = _SPARE_SHARDS / 2 + _cycle_shards(more, count + round(totals.harvesting))
    awaits_gas = more.fuel[0].in_portal > 0 and _spendable_shards(more) < needed
    return _START if ready and pays and not awaits_gas and legal[_START] else NONE


@kernel
def _rest_left_h(sight: Sight, seen: Observation, more: _More, style: Style) -> float:
    """Until it is worth asking again whether to start."""
    hours = style.look_h if more.here[0].killers or not sight.harvesting else math.inf
    if seen.totals[0].resting > count_of(sight.resting) + 0.5:
        return min(hours, style.rest_look_h)
    next_h = math.inf
    for slot in range(PARTY_SLOTS):
        kami = seen.party[slot]
        left_h = (style.start_health - kami.health) * kami.max_health / max(kami.rest_rate, 1)
        left_h = max(left_h, kami.cooldown / 3600)
        if kami.resting and left_h > 0:
            next_h = min(next_h, left_h)
    return next_h if next_h < math.inf else hours


@kernel
def _wait(sight: Sight, seen: Observation, more: _More, style: Style, legal: Mask, pays: bool) -> int:
    """Sleep until something is due. A watch ends by itself at a danger; without one, it looks often."""
    hours, keeps_watch = math.inf, legal[_WATCH] and seen.totals[0].harvesting > 0
    if seen.totals[0].resting and (pays or more.here[0].killers):
        hours = _rest_left_h(sight, seen, more, style) + _patience_h(more)
    if more.fuel[0].next_due_in:
        hours = min(hours, more.fuel[0].next_due_in + 1)
    for slot in range(PARTY_SLOTS):
        kami = seen.party[slot]
        if not kami.harvesting or kami.health == 0:
            continue
        line = max(kami.kill_line + style.safety_margin, style.safe_health)
        if not keeps_watch:
            hours = min(hours, style.watch_h if kami.health < style.watch_health else style.look_h)
        if not (keeps_watch and line <= kami.kill_line + RISK_MARGIN < kami.health - 0.01):
            hours = min(hours, sight.hours_left[slot])
    if seen.account[0].time_left >= LAST_CALL_H or seen.totals[0].harvesting:
        hours = min(hours, seen.account[0].time_left - LAST_CALL_H / 2)
    for watch in range(len(_WATCHES_S) - 1, -1, -1):
        if keeps_watch and _WATCHES_S[watch] <= 3600 * hours:
            return len(legal) + _WATCH + watch
    return wait_within(hours)


@kernel
def _choose(sight: Sight, seen: Observation, more: _More, style: Style, legal: Mask) -> int:
    look(sight, seen, style)
    pays = _pays(sight, seen, more, style, sight.harvesting | sight.resting | sight.dead, _size(more))
    offer, totals = _wanted_offer(seen), seen.totals[0]
    # A large party is never all at rest by chance, so it gathers for the shop once a tenth need it.
    gathers = (
        offer != NONE and _size(more) > PARTY_SLOTS and 10 * (totals.dead + totals.starving) > _size(more)
    )
    action = _shop(seen, legal, offer)
    if action == NONE and (offer == NONE or seen.account[0].time_left < LAST_CALL_H):
        action = cash_out(sight, seen, style, legal)
    action = _protect(sight, seen, more, style, legal, gathers) if action == NONE else action
    if action == NONE:
        action = first_legal(legal, sight.dead, table.USE_ITEM + REVIVE_SLOT, KAMI_ITEM_SLOTS)
    action = _refuel(seen, more, legal) if action == NONE else action
    action = train(sight, seen, legal) if action == NONE and pays else action
    action = _travel(seen, more, style, legal) if action == NONE and pays else action
    action = _start(sight, seen, more, style, legal) if action == NONE and not gathers else action
    return _wait(sight, seen, more, style, legal, pays) if action == NONE else action


@entry
def choose(
    observations: Annotated[np.ndarray, array_type(np.float32, 2)],
    masks: Annotated[np.ndarray, array_type(np.int8, 2)],
    styles: Annotated[np.ndarray, array_type(STYLE)],
    actions: Annotated[np.ndarray, array_type(np.int64)],
) -> None:
    """Each has a row for each world."""
    sight, more, first = new_sight(), _new_more().values, observations.shape[1] - _MORE_FROM_END
    for number in range(len(actions)):
        row = observations[number]
        for at in range(len(_HIGHS)):
            sight.values[at] = unscale(row[at], _HIGHS[at], _SOFTNESS[at])
        for at in range(len(_MORE_HIGHS)):
            more[at] = unscale(row[first + at], _MORE_HIGHS[at], _MORE_SOFTNESS[at])
        seen = as_observation(sight.values)
        actions[number] = _choose(sight, seen, _as_more(more), styles[number], masks[number])
