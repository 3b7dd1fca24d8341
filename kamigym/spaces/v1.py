"""The part with which a v1 layout ends: `travel`, `watch`, `refuel` and the features of `sight`."""

import numpy as np

from kamigym import transactions as tx
from kamigym.engine import dispatch
from kamigym.engine.accounts import check_door
from kamigym.engine.call import Call, add_amount, begin, new_call
from kamigym.jit.compile import kernel
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.meter.tariff import MAX_TRANSACTION_GAS, Tariff, check_sendable
from kamigym.spaces import table
from kamigym.spaces.encoder import Values, scale
from kamigym.spaces.features import highs_of
from kamigym.spaces.mask import Mask
from kamigym.spaces.parts import Form, Part
from kamigym.spaces.plans import refuel, step_toward
from kamigym.spaces.sight import NODE_SLOTS, SECTIONS, SIGHT, describe
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import UNREACHABLE, Rules
from kamigym.world.state.offchain import Plan
from kamigym.world.state.world import World

WATCHES_S = (300, 600, 1200, 3600, 7200, 14_400, 28_800)
PLACES = ("shop", "party", "best")
ENTRIES = table.entries_of(
    {"watch": (WATCHES_S,), "refuel": (), "travel": ((*PLACES, *range(1, NODE_SLOTS)),)}
)
_REFUEL, _TO_SHOP, _TO_PARTY, _TO_BEST = range(len(WATCHES_S), len(WATCHES_S) + 4)
_COUNT, _SCALES = len(ENTRIES), 1 / highs_of(SECTIONS)
_new_values, _as_sight = stack_allocator(record(values=(np.float32, len(_SCALES)))), viewer(SIGHT)


@kernel
def _nearest_away(world: World, rules: Rules, agent: int) -> int:
    here, nearest, least = world.accounts[agent].room, NONE, UNREACHABLE
    row = world.accounts[agent].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.state == State.HARVESTING and 0 < rules.moves[here, rules.nodes[kami.node].room] < least:
            nearest = rules.nodes[kami.node].room
            least = rules.moves[here, nearest]
        row = kami.next_owned
    return nearest


@kernel
def _destination(world: World, rules: Rules, agent: int, action: int) -> int:
    if action == _TO_SHOP:
        npc = rules.rooms[world.accounts[agent].room].nearest_shop
        return NONE if npc == NONE else rules.npcs[npc].room
    if action <= _TO_BEST:
        return _nearest_away(world, rules, agent) if action == _TO_PARTY else world.views[agent].best_room
    node = action - _TO_BEST
    return rules.nodes[node].room if node < len(rules.nodes) and rules.nodes[node].exists else NONE


@kernel
def _decode(world: World, rules: Rules, agent: int, action: int, call: Call) -> bool:
    if action < _REFUEL:
        begin(call, Verb.WAIT, agent, NONE)
        add_amount(call, WATCHES_S[action])
        call.plan = Plan.WATCH
        return True
    if action == _REFUEL:
        return refuel(world, rules, agent, call)
    return step_toward(world, rules, agent, _destination(world, rules, agent, action), call)


@kernel
def _fill_mask(world: World, rules: Rules, tariff: Tariff, agent: int, mask: Mask) -> None:
    """An action is legal if its first transaction would succeed."""
    here, ledger, call = world.accounts[agent].room, world.ledgers[agent], new_call()
    for action in range(_COUNT):
        mask[action] = action < _REFUEL
    if not world.accounts[agent].registered:
        return
    if refuel(world, rules, agent, call) and not dispatch.check(world, rules, call):
        mask[_REFUEL] = not check_sendable(world, rules, tariff, ledger, call)
    begin(call, Verb.MOVE, agent, here)
    is_poor = ledger.operator_wei <= MAX_TRANSACTION_GAS * tariff.gas_price_wei
    if is_poor and check_sendable(world, rules, tariff, ledger, call):
        return
    doors, open_bits = rules.rooms[here].doors, 0  # bit 0 is for no door
    for door in range(min(doors.stop - doors.start, 62)):
        open_bits |= (not check_door(world, rules, agent, doors.start + door)) << (1 + door)
    for action in range(_TO_SHOP, _TO_BEST + 1):
        room = _destination(world, rules, agent, action)
        mask[action] = room != NONE and (open_bits >> (1 + rules.first_door[here, room])) & 1
    for node in rules.nearby_nodes[here]:
        if 0 < node < NODE_SLOTS:
            mask[_TO_BEST + node] = (open_bits >> (1 + rules.first_door[here, rules.nodes[node].room])) & 1


@kernel
def _observe(world: World, rules: Rules, tariff: Tariff, agent: int, values: Values, mask: Mask) -> None:
    raw = _new_values().values
    describe(world, rules, tariff, agent, _as_sight(raw))
    _fill_mask(world, rules, tariff, agent, mask)
    for position in range(len(_SCALES)):
        values[position] = scale(raw[position], _SCALES[position])


_KINDS: dict[str, type[tx.Transaction]] = {
    "watch": tx.Wait,
    "refuel": tx.WithdrawToOperator,
    "travel": tx.Move,
}
_FORMS = {
    "batch": Form(tx.StartHarvests, ["group"], by_entry=True),
    "watch": Form(_KINDS["watch"], ["span"], by_entry=True),
    "refuel": Form(_KINDS["refuel"], [], by_entry=True),
    "travel": Form(_KINDS["travel"], ["place"], by_entry=True),
}
PART = Part(SECTIONS, ENTRIES, [_KINDS[name].spec.verb for name, *_ in ENTRIES], _FORMS, _decode, _observe)
