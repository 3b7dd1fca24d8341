"""The newcomer vendor, who sells each new account one kami for ETH."""

from kamigym.engine.call import Call
from kamigym.engine.marks import mark_of, raise_mark
from kamigym.engine.refusals import Refusal
from kamigym.engine.roster import hand_over
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World

DISPLAYED = 3
NEWCOMER_S = 86_400
SOULBOUND_S = 3 * 86_400


@kernel
def vendor_price_wei(world: World, rules: Rules) -> int:
    return max(world.market_floor_wei + world.market_floor_wei // 10, rules.vendor_least_wei)


@kernel
def displayed(world: World, rules: Rules, slot: int) -> int:
    """The position in the stock of what is on display in this slot, or NONE."""
    if slot >= min(DISPLAYED, world.vendor_size):
        return NONE
    cycles = max(0, world.now - world.vendor_started_at) // max(rules.vendor_cycle_s, 1)
    return (DISPLAYED * cycles + slot) % world.vendor_size


@kernel
def _position(world: World, rules: Rules, row: int) -> int:
    for slot in range(0 if row == NONE else DISPLAYED):
        position = displayed(world, rules, slot)
        if position != NONE and world.vendor[position].index == world.kamis[row].index:
            return position
    return NONE


@kernel
def check_newcomer(world: World, rules: Rules, account: int) -> int:
    if not rules.vendor_open:
        return Refusal.VENDOR_CLOSED
    if mark_of(world, account, rules.vendor_mark):
        return Refusal.BOUGHT_BEFORE
    return Refusal.TOO_OLD if world.now - world.accounts[account].registered_at > NEWCOMER_S else Refusal.OK


@kernel
def check_purchase(world: World, rules: Rules, call: Call) -> int:
    refusal = check_newcomer(world, rules, call.account)
    if refusal or call.value_wei < vendor_price_wei(world, rules):
        return refusal or Refusal.TOO_LITTLE_ETH
    if _position(world, rules, call.kamis[0]) == NONE:
        return Refusal.NOT_ON_DISPLAY if world.vendor_size else Refusal.NO_STOCK
    return Refusal.OK if world.kamis[call.kamis[0]].state == State.RESTING else Refusal.UNMODELLED


@kernel
def purchase(world: World, rules: Rules, call: Call) -> None:
    row = call.kamis[0]
    position = _position(world, rules, row)
    world.vendor_size -= 1
    world.vendor[position].index = world.vendor[world.vendor_size].index
    raise_mark(world, call.account, rules.vendor_mark, 1)
    hand_over(world, rules, world.kamis[row], call.account)
    world.kami_extras[row].bound_until = world.now + SOULBOUND_S
    call.paid_wei = vendor_price_wei(world, rules)
