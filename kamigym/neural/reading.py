"""From an observation to the network's inputs, and from a mask to its menu."""

import math
from typing import Annotated, Any

import numpy as np

from kamigym.jit.compile import array_type, entry, inlined, kernel, record_type
from kamigym.jit.lanes import LANES, Matrix, larger, load, smaller, store
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.neural.decisions import GUIDED, LISTED, Choices, Menus
from kamigym.neural.passes import KAMI_COLUMNS, SLOTS
from kamigym.spaces import features, sight, table, v1
from kamigym.spaces.encoder import unscale
from kamigym.spaces.outlook import MOVE_DISCOUNT
from kamigym.world.state.offchain import EXIT_SLOTS, ITEM_SLOTS_BY_GROUP

DERIVED = 25
"""The inputs after the kamis' that are worked out here. Features that are taken as they are follow them."""
PAUSE, TO_SHOP, TO_PARTY, TO_BEST, REFUEL = range(GUIDED)
TYPICAL_PRICE = 600  # MUSU for a shard
LOW_FUEL_SHARDS, _WORTH_WITHDRAWING_SHARDS = 500, 20
_LARGEST_INPUT, _WEEK_H = 5, 168
_REVIVE_SLOT, _LITTLE_FOOD = ITEM_SLOTS_BY_GROUP[0], 40  # points of health for each kami
_SECTIONS = features.SECTIONS | {name: part for name, part in sight.SECTIONS.items() if name != "map"}
_UNITS, _HIGHS = features.record_of(_SECTIONS), features.highs_of(_SECTIONS)
_SOFT, _CORE, _ALL, _ONE = features.amounts_of(_SECTIONS), features.SIZE, len(_HIGHS), np.float32(1)
_KAMI_FEATURES, _FIRST_KAMI = len(features.SECTIONS["party"].features), features.SECTIONS["account"].size
_LOOK, _LAST_LOOK = table.ACTIONS["wait", 180], table.ACTIONS["wait", 60]
_SHORT_WATCH, _WATCH, _LONG_WATCH = (v1.ENTRIES.index(("watch", seconds)) for seconds in (300, 1200, 3600))
_REFUEL, _TRAVEL = v1.ENTRIES.index(("refuel",)), v1.ENTRIES.index(("travel", "shop"))
_DEAR_DECISION_SHARDS = 0.008
_new_units, _as_units = stack_allocator(record(values=(np.float32, _ALL))), viewer(_UNITS)

_Units = Annotated[Any, record_type(_UNITS)]
_Row = Annotated[np.ndarray, array_type(np.float32)]
_Mask = Annotated[np.ndarray, array_type(np.int8)]
_Menu = Annotated[np.ndarray, array_type(np.int16)]
_Single = Annotated[Any, record_type(np.dtype(np.float32))]


@inlined
def _steep(value: _Single) -> _Single:
    return min(max(value, -_ONE), _ONE)


@inlined
def _read_kami(seen: _Units, slot: int, out: _Row, at: int) -> None:
    """A few features that magnify the small differences which matter."""
    kami = seen.party[slot]
    is_out, margin, missing = kami.harvesting, kami.health - kami.kill_line, _ONE - kami.health
    drain = kami.rate * kami.strain / max(kami.max_health, _ONE)  # of its health, in an hour
    out[at] = is_out * (1 - _steep(4 * margin)) / 2
    out[at + 1] = is_out * (1 - _steep(25 * margin)) / 2
    out[at + 2] = is_out * (1 - _steep(15 * kami.health))
    out[at + 3] = is_out * (1 - _steep(margin / (drain + np.float32(1e-3)))) / 2
    out[at + 4] = is_out * (kami.kill_line > 0)
    out[at + 5] = kami.resting * (1 - _steep(8 * missing))
    out[at + 6] = _ONE - kami.resting - is_out
    out[at + 7] = _steep(missing * kami.max_health / np.float32(160))
    out[at + 8] = _steep(kami.cooldown)
    out[at + 9] = _steep(3 * drain)
    out[at + 10] = _steep(kami.max_health / np.float32(400))


@kernel
def _best_door(seen: _Units) -> tuple[int, float]:
    """The way to the best node nearby, or -1, and that node's rate."""
    best, most = -1, 1.0 * seen.nodes[0].best_rate
    for door in range(EXIT_SLOTS):
        way = seen.nodes[1 + door]
        if way.best_rate * (1 - MOVE_DISCOUNT * way.best_moves) > most:
            best, most = door, way.best_rate * (1 - MOVE_DISCOUNT * way.best_moves)
    return best, most


@kernel
def _read_whole(seen: _Units, is_v1: bool, out: _Row) -> None:
    """Amounts are for each kami, so that what is learned holds for a party of another size."""
    account, totals, herd, food = seen.account[0], seen.totals[0], seen.herd[0], seen.inventory[0]
    kamis, at = max(totals.resting + totals.harvesting + totals.dead, 1), KAMI_COLUMNS
    each, price, shop_moves = 1 / kamis, max(seen.pool[0].price, 1), 0.0
    for way in seen.nodes:
        shop_moves += way.shop_moves
    best_rate = seen.here[0].best_rate if is_v1 else _best_door(seen)[1]
    angle = np.float32(seen.clock[0].hour * math.pi / 12)
    derived = (
        1.0,
        totals.resting * each,
        totals.harvesting * each,
        totals.dead * each,
        totals.away * each,
        totals.starving * each,
        herd.rested * each,
        herd.weak * each,
        herd.endangered * each,
        totals.bounty * each / 5000,
        math.log(kamis / SLOTS) / 2,
        min(account.time_left / _WEEK_H, 1.0),
        min(account.time_left / 48, 1.0),
        1 - min(account.time_left / 8, 1.0),
        1 - min(account.time_left / 0.75, 1.0),
        min(account.musu * each / 500, 1.0),
        min(food.count * food.restores * each / 40, 1.0),
        min(food.count * food.restores * each / 1500, 2.0),
        min(shop_moves / 10, 2.0),
        min(max(5 * (best_rate / (seen.nodes[0].best_rate + 1) - 1), 0.0), 1.0),
        math.log(price / TYPICAL_PRICE) / 2,
        min(seen.fuel[0].gas_price / 2, 2.0),
        min(seen.fuel[0].decision_price * price / 12, 2.0),
        math.sin(angle) / 4,
        math.cos(angle) / 4,
    )
    for number in range(DERIVED):
        out[at + number] = derived[number]


@kernel
def _guide(seen: _Units, v1_actions: int, menu: _Menu) -> None:
    """The action that each guided choice stands for, or -1."""
    hours, fuel, account = seen.account[0].time_left, seen.fuel[0], seen.account[0]
    for choice in range(GUIDED):
        menu[1 + choice] = -1
    menu[1 + PAUSE] = _LOOK if hours > 0.12 else _LAST_LOOK
    if not v1_actions:  # one move at a time
        for door in range(EXIT_SLOTS):
            if seen.nodes[1 + door].shop_moves:
                menu[1 + TO_SHOP] = table.MOVE + door
            if seen.nodes[1 + door].party_moves:
                menu[1 + TO_PARTY] = table.MOVE + door
        if _best_door(seen)[0] >= 0:
            menu[1 + TO_BEST] = table.MOVE + _best_door(seen)[0]
        return
    if hours > 0.15:
        menu[1 + PAUSE] = v1_actions + (_WATCH if hours > 0.45 else _SHORT_WATCH)
    if hours > 1.2 and fuel.decision_price > _DEAR_DECISION_SHARDS:
        menu[1 + PAUSE] = v1_actions + _LONG_WATCH
    for place in range(3):
        menu[1 + TO_SHOP + place] = v1_actions + _TRAVEL + place
    can_withdraw = account.shards + account.musu / max(seen.pool[0].price, 1) > _WORTH_WITHDRAWING_SHARDS
    if fuel.due or (fuel.operator < LOW_FUEL_SHARDS and can_withdraw and not fuel.receipts and hours > 24):
        menu[1 + REFUEL] = v1_actions + _REFUEL


@kernel
def _drop_aimless_trips(seen: _Units, menu: _Menu) -> None:
    """Else the learner finds that most trips are a waste, and stops trying any."""
    totals, food = seen.totals[0], seen.inventory[0]
    if totals.harvesting:
        menu[1 + TO_BEST] = -1
        lacks_revives = totals.dead and not seen.inventory[_REVIVE_SLOT].count
        if (
            food.count * food.restores > _LITTLE_FOOD * (totals.harvesting + totals.resting)
            and not lacks_revives
        ):
            menu[1 + TO_SHOP] = -1


@kernel
def _fill_menu(mask: _Mask, choices: Choices, menu: _Menu) -> None:
    if menu[1 + REFUEL] >= 0 and mask[menu[1 + REFUEL]]:  # an episode is too short to teach this
        menu[0], menu[LISTED] = 1, REFUEL
        return
    end = np.uint64(LISTED)
    for choice in range(REFUEL):
        menu[end] = choice
        end += np.uint64(choice == PAUSE or (menu[1 + choice] >= 0 and mask[menu[1 + choice]] != 0))
    for choice in range(GUIDED, len(choices)):
        menu[end] = choice
        end += np.uint64(mask[np.uint64(choices[np.uint64(choice)].action)] != 0)
    menu[0] = end - np.uint64(LISTED)


@entry
def read(
    observations: Annotated[np.ndarray, array_type(np.float32, 2)],
    masks: Annotated[np.ndarray, array_type(np.int8, 2)],
    v1_features: int,
    v1_actions: int,
    columns: Annotated[np.ndarray, array_type(np.int64)],
    choices: Choices,
    scaling: Matrix,
    inputs: Annotated[np.ndarray, array_type(np.float32, 2)],
    menus: Menus,
) -> None:
    """`v1_features` and `v1_actions` say where these begin, or are 0. `columns` has -1 for a zero.

    `scaling` holds a mean and a factor for each input of a kami, and then for each of the others.
    """
    values, softness = _new_units().values, np.float32(v1_features > 0)
    seen = _as_units(values)
    for row in range(len(observations)):
        shown, out = observations[row], inputs[row]
        for at in range(_CORE):
            values[at] = unscale(shown[at], _HIGHS[at], softness * _SOFT[at])
        for at in range(_CORE, _ALL if v1_features else 0):
            values[at] = unscale(shown[v1_features + at - _CORE], _HIGHS[at], _SOFT[at])
        for slot in range(SLOTS):
            store(inputs, row, slot * LANES, load(observations, row, _FIRST_KAMI + slot * _KAMI_FEATURES))
            _read_kami(seen, slot, out, slot * LANES + _KAMI_FEATURES)
        _read_whole(seen, v1_features > 0, out)
        for at in range(len(columns)):
            out[KAMI_COLUMNS + DERIVED + at] = shown[columns[at]] * (columns[at] >= 0)
        for at in range(0, KAMI_COLUMNS + DERIVED + len(columns), LANES):
            own = max(at - KAMI_COLUMNS + LANES, 0)
            scaled = (load(inputs, row, at) - load(scaling, 0, own)) * load(scaling, 1, own)
            is_there = seen.party[at // LANES].present if at < KAMI_COLUMNS else _ONE
            store(inputs, row, at, smaller(larger(scaled, -_LARGEST_INPUT), _LARGEST_INPUT) * is_there)
        _guide(seen, v1_actions, menus[row])
        _drop_aimless_trips(seen, menus[row])
        _fill_menu(masks[row], choices, menus[row])
