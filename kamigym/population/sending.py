"""How a rival sends a transaction: by the engine's own checks and rules, at the agent's gas.

The five that rivals send all day skip the dispatcher, and become a `Call` only in a world that logs them.
"""

import numpy as np

from kamigym.engine import accounts, dispatch, harvest, items
from kamigym.engine.call import Call, add_item, add_kami, begin, new_call
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import never_inline
from kamigym.meter.tariff import charged_gas, gas_table, names_harvester
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World

_GAS = gas_table()
_LIMIT = _GAS["limit"].copy()
_CHARGED = np.vectorize(charged_gas)(_LIMIT[:, None], np.c_[_GAS["used"], _GAS["used_if_harvesting"]])
_EXTRA_LIMIT = _GAS["limit_per_extra"].copy()
_EXTRA_CHARGED = np.vectorize(charged_gas)(_EXTRA_LIMIT, _GAS["used_per_extra"])


@kernel
def _log(world: World, call: Call) -> None:
    call.sent_at = world.now
    world.rival_calls[world.rival_transactions % len(world.rival_calls)] = call


@kernel
def _log_parts(world: World, verb: int, account: int, index: int, kami: int, item: int) -> None:
    never_inline()
    call = new_call()
    begin(call, verb, account, index)
    if kami != NONE:
        add_kami(call, kami)
    if item != NONE:
        add_item(call, item)
    _log(world, call)


@inlined
def _pay(world: World, verb: int, names_harvester: bool) -> None:
    world.rival_gas -= _CHARGED[verb, int(names_harvester)]
    world.rival_transactions += 1


@inlined
def _can_send(world: World, verb: int, account: int) -> bool:
    return _LIMIT[verb] <= world.rival_gas and account >= 0 and world.accounts[account].registered


@inlined
def _book(world: World, verb: int, kami: Kami, index: int, item: int) -> None:
    if len(world.rival_calls):
        _log_parts(world, verb, kami.owner, index, kami.row, item)
    _pay(world, verb, kami.state == State.HARVESTING)


@kernel
def send(world: World, rules: Rules, call: Call) -> bool:
    """Any call with one entry, or an order whose lines the caller has checked."""
    lines = call.item_count - 1 if call.verb == Verb.BUY else 0
    if _LIMIT[call.verb] + lines * _EXTRA_LIMIT[call.verb] > world.rival_gas or dispatch.check(
        world, rules, call
    ):
        return False
    world.rival_gas -= lines * _EXTRA_CHARGED[call.verb]
    if len(world.rival_calls):
        _log(world, call)
    _pay(world, call.verb, names_harvester(world, call))
    dispatch.apply(world, rules, call)
    return True


@kernel
def send_start(world: World, rules: Rules, kami: Kami, health: int, node: int) -> bool:
    if not (_can_send(world, Verb.START, kami.owner) and harvest.node_exists(rules, node)):
        return False
    if harvest.check_start(world, rules, kami.owner, kami, health, node):
        return False
    _book(world, Verb.START, kami, node, NONE)
    harvest.start(world, rules, kami, node, NONE, 0)
    return True


@kernel
def send_claim(world: World, rules: Rules, kami: Kami, verb: int) -> None:
    """`verb` is COLLECT or STOP."""
    health = health_now(world, rules, kami)
    if _can_send(world, verb, kami.owner) and not harvest.check_claim(world, rules, kami.owner, kami, health):
        _book(world, verb, kami, NONE, NONE)
        harvest.claim(world, rules, kami, verb == Verb.STOP)


@inlined
def _can_add(world: World, call: Call) -> bool:
    gas_limit = _LIMIT[call.verb] + call.kami_count * _EXTRA_LIMIT[call.verb]
    return gas_limit <= world.rival_gas and world.accounts[call.account].registered


@inlined
def add_start(world: World, rules: Rules, call: Call, kami: Kami, health: int) -> bool:
    """An entry of a batch takes effect as it is added. Nothing else may touch the kami until it is sent."""
    if not (_can_add(world, call) and harvest.node_exists(rules, call.index)):
        return False
    if harvest.check_start(world, rules, call.account, kami, health, call.index):
        return False
    add_kami(call, kami.row)
    harvest.start(world, rules, kami, call.index, call.holder, call.amounts[0])
    return True


@inlined
def add_claim(world: World, rules: Rules, call: Call, kami: Kami, health: int) -> bool:
    if not _can_add(world, call) or harvest.check_claim(world, rules, call.account, kami, health):
        return False
    add_kami(call, kami.row)
    harvest.claim(world, rules, kami, call.verb == Verb.STOP)
    return True


@inlined
def send_batch(world: World, call: Call, times: int) -> None:
    """Pay for it, and empty it. A copy that is sent again may fail, and so does nothing."""
    for copy in range(times if call.kami_count else 0):
        call.allow_failure = copy > 0
        if len(world.rival_calls):
            _log(world, call)
        world.rival_gas -= (call.kami_count - 1) * _EXTRA_CHARGED[call.verb]
        _pay(world, call.verb, call.verb != Verb.START)
    call.kami_count = 0


@kernel
def send_use_item(world: World, rules: Rules, kami: Kami, item: int) -> bool:
    if not _can_send(world, Verb.USE_ITEM, kami.owner) or items.check_use_item(
        world, rules, kami.owner, kami, item
    ):
        return False
    _book(world, Verb.USE_ITEM, kami, NONE, item)
    items.use_item(world, rules, kami, item)
    return True


@kernel
def send_move(world: World, rules: Rules, account: int, door: int) -> bool:
    """Through a door of the account's room."""
    if not _can_send(world, Verb.MOVE, account) or accounts.check_door(world, rules, account, door):
        return False
    if len(world.rival_calls):
        _log_parts(world, Verb.MOVE, account, rules.doors[door].room, NONE, NONE)
    _pay(world, Verb.MOVE, False)
    accounts.move(world, rules, account, rules.doors[door].room)
    return True
