"""Constant-product pools. `side` is the position in the pool of a call's first item."""

from kamigym.engine.call import Call
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.inventory import balance, debit, put
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import mul_div
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import ABSENT, NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World

MAX_POOL_AMOUNT = 10**14
"""The most that a swap's 64-bit terms can take, as a reserve or as an input."""


@kernel
def _find_pool(rules: Rules, call: Call) -> tuple[int, int]:
    for row in range(len(rules.pools)):
        items = rules.pools[row].items
        for side in range(2):
            if items[side] == call.items[0] and items[1 - side] == call.items[1]:
                return row, side
    return NONE, 0


@inlined
def scaled_output(reserve_in: int, reserve_out: int, fee_bps: int, amount: int, scale: int) -> int:
    """What a swap pays, times `scale` before it is rounded down."""
    after_fee = min(amount, MAX_POOL_AMOUNT) * (BASIS_POINTS - fee_bps)
    return mul_div(after_fee, reserve_out * scale, BASIS_POINTS * reserve_in + after_fee) if after_fee else 0


@inlined
def swap_output(world: World, rules: Rules, pool: int, side: int, amount: int) -> int:
    reserves = world.pools[pool].reserves
    return scaled_output(reserves[side], reserves[1 - side], rules.pools[pool].fee_bps, amount, 1)


@inlined
def _swap(
    world: World, rules: Rules, pool: int, side: int, amount: int, least_output: int
) -> tuple[int, int, int, int]:
    output, refusal = swap_output(world, rules, pool, side, amount), Refusal.OK
    if amount == 0:
        refusal = Refusal.ZERO_INPUT
    elif output == 0:
        refusal = Refusal.ZERO_OUTPUT
    elif output < least_output:
        refusal = Refusal.SLIPPAGE
    return refusal, amount, -output, 0


@kernel
def _deposit(world: World, call: Call, pool: int, side: int) -> tuple[int, int, int, int]:
    state = world.pools[pool]
    reserve_a, reserve_b = state.reserves[side], state.reserves[1 - side]
    a, b, refusal = call.amounts[0], mul_div(call.amounts[0], reserve_b, reserve_a), Refusal.OK
    if b > call.amounts[1]:
        a, b = mul_div(call.amounts[1], reserve_a, reserve_b), call.amounts[1]
        refusal = Refusal.TOO_LITTLE_A if a < call.amounts[2] else Refusal.OK
    elif b < call.amounts[3]:
        refusal = Refusal.TOO_LITTLE_B
    shares = min(mul_div(a, state.shares, reserve_a), mul_div(b, state.shares, reserve_b))
    return Refusal.NOTHING_MINTED if not refusal and shares == 0 else refusal, a, b, shares


@kernel
def share_of(world: World, pool: int, side: int, shares: int) -> int:
    """What `shares` are worth of one reserve."""
    return mul_div(shares, world.pools[pool].reserves[side], world.pools[pool].shares)


@kernel
def _withdrawal(world: World, call: Call, pool: int, side: int) -> tuple[int, int, int, int]:
    shares = call.amounts[0]
    a, b = share_of(world, pool, side, shares), share_of(world, pool, 1 - side, shares)
    refusal = Refusal.OK
    if shares == 0:
        refusal = Refusal.ZERO_SHARES
    elif a == 0 and b == 0:
        refusal = Refusal.NOTHING_BURNED
    elif a < call.amounts[1] or b < call.amounts[2]:
        refusal = Refusal.SLIPPAGE
    elif world.pool_shares[call.account, pool] < shares:
        refusal = Refusal.NOT_ENOUGH
    return refusal, -a, -b, -shares


@inlined
def _terms(world: World, rules: Rules, call: Call, pool: int, side: int) -> tuple[int, int, int, int]:
    """A refusal, what the pool gains of each item, and the shares that the account gains."""
    if call.verb == Verb.SWAP:
        return _swap(world, rules, pool, side, call.amounts[0], call.amounts[1])
    if call.verb == Verb.ADD_LIQUIDITY:
        return _deposit(world, call, pool, side)
    return _withdrawal(world, call, pool, side)


@kernel
def _check_open(rules: Rules, pool: int) -> int:
    items = rules.pools[pool].items
    if rules.pools[pool].disabled:
        return Refusal.DISABLED
    is_tradable = rules.items[items[0]].tradable and rules.items[items[1]].tradable
    return Refusal.OK if is_tradable else Refusal.UNTRADABLE


@inlined
def _check_funds(world: World, rules: Rules, account: int, pool: int, side: int, a: int, b: int) -> int:
    items, reserves = rules.pools[pool].items, world.pools[pool].reserves
    if balance(world, account, items[side]) < a or (b > 0 and balance(world, account, items[1 - side]) < b):
        return Refusal.NOT_ENOUGH
    fits = max(reserves[side] + a, reserves[1 - side] + b) <= MAX_POOL_AMOUNT
    return Refusal.OK if fits else Refusal.UNMODELLED


@inlined
def check_swap(world: World, rules: Rules, account: int, pool: int, side: int, amount: int) -> int:
    """For any output."""
    refusal, a, b, _ = _swap(world, rules, pool, side, amount, 0)
    return _check_open(rules, pool) or refusal or _check_funds(world, rules, account, pool, side, a, b)


@kernel
def check_pool_call(world: World, rules: Rules, call: Call) -> int:
    pool, side = _find_pool(rules, call)
    if pool == NONE:
        return Refusal.NO_POOL
    closed = Refusal.OK if call.verb == Verb.REMOVE_LIQUIDITY else _check_open(rules, pool)
    refusal, a, b, _ = _terms(world, rules, call, pool, side)
    return closed or refusal or _check_funds(world, rules, call.account, pool, side, a, b)


@kernel
def _pay_in(world: World, rules: Rules, account: int, pool: int, side: int, amount: int) -> None:
    world.pools[pool].reserves[side] += amount
    if amount > 0:
        debit(world, account, rules.pools[pool].items[side], amount)
    else:
        put(world, account, rules.pools[pool].items[side], -amount)


@kernel
def run_pool_call(world: World, rules: Rules, call: Call) -> None:
    pool, side = _find_pool(rules, call)
    _, a, b, shares = _terms(world, rules, call, pool, side)
    account = world.accounts[call.account]
    stock_version = account.stock_version
    _pay_in(world, rules, call.account, pool, side, a)
    _pay_in(world, rules, call.account, pool, 1 - side, b)
    if pool == rules.cash_pool:  # money fills no slot, so no observer has to look through the stock again
        account.stock_version = stock_version
    moved = CounterEvent.ADDED_LIQUIDITY if shares > 0 else CounterEvent.REMOVED_LIQUIDITY
    count(world, rules, call.account, moved if shares else CounterEvent.SWAPPED, 0, 1)
    if shares:
        world.pools[pool].shares += shares
        held = max(world.pool_shares[call.account, pool], 0) + shares
        world.pool_shares[call.account, pool] = held if held else ABSENT
