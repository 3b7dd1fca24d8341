"""A rival's money: its gas, and its swaps in the pool."""

from kamigym.engine.call import add_amount, add_item, begin, new_call
from kamigym.engine.inventory import balance
from kamigym.engine.pools import swap_output
from kamigym.jit.compile import kernel
from kamigym.jit.random import uniform
from kamigym.jit.wide import never_inline
from kamigym.population.crowd import Crowd, Group
from kamigym.population.sending import send
from kamigym.transactions.base import Verb
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

LOT_MUSU = 12_000  # the one swap on record from Yominet
_KEPT_MUSU = 4000  # for a visit to the shop
_RESERVE_WEI = 2 * 10**15
_BARGAIN = 0.02
_PLENTY_GAS = 2**40


@kernel
def pool_price(world: World, rules: Rules) -> float:
    """MUSU for a shard. 1 where there is no pool, which then only scales what rivals compare."""
    if rules.cash_pool == NONE:
        return 1
    reserves = world.pools[rules.cash_pool].reserves
    return max(reserves[0], 1) / max(reserves[1], 1)


@kernel
def funds_wei(world: World, rules: Rules, mind: Mind) -> int:
    if mind.purse_wei >= _RESERVE_WEI:  # enough for any visit, so the shards need not be read
        return mind.purse_wei
    return mind.purse_wei + min(balance(world, mind.account, rules.ether_shard), 10**5) * SHARD_WEI


@kernel
def open_purse(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> int:
    """Returns the gas that this visit can pay for."""
    if crowd.groups[mind.group].refuels:
        mind.purse_wei = crowd.groups[mind.group].stake_wei
    world.rival_gas = int(min(funds_wei(world, rules, mind) / max(crowd.gas_price_wei, 1e-9), _PLENTY_GAS))
    return world.rival_gas


@kernel
def close_purse(world: World, crowd: Crowd, mind: Mind, opening_gas: int) -> None:
    fees_wei = (opening_gas - world.rival_gas) * crowd.gas_price_wei
    mind.purse_wei -= fees_wei
    mind.standing.break_even += fees_wei * world.fair_price * (1 / SHARD_WEI)


@kernel
def swap(world: World, rules: Rules, mind: Mind, side: int, amount: int) -> None:
    never_inline()
    items, call = rules.pools[rules.cash_pool].items, new_call()
    begin(call, Verb.SWAP, mind.account, NONE)
    add_item(call, items[side])
    add_item(call, items[1 - side])
    add_amount(call, amount)
    add_amount(call, swap_output(world, rules, rules.cash_pool, side, amount))
    if send(world, rules, call):
        mind.standing.break_even += call.amounts[1] if side else -amount


@kernel
def trade(world: World, rules: Rules, group: Group, mind: Mind) -> None:
    """Sell spare MUSU unless it has fallen further than the rival's patience, and buy when it falls more."""
    if not group.trade_chance or rules.cash_pool == NONE or uniform(world.random) >= group.trade_chance:
        return
    fall = 1 - world.fair_price / pool_price(world, rules)
    shards = min(balance(world, mind.account, rules.ether_shard), 10**5)
    spare_wei = mind.purse_wei + shards * SHARD_WEI - _RESERVE_WEI
    spare_musu = balance(world, mind.account, rules.musu) - _KEPT_MUSU
    if spare_musu >= LOT_MUSU and (fall <= group.patience or spare_wei < 0):
        swap(world, rules, mind, 0, min(spare_musu, 2 * LOT_MUSU))
    elif fall > group.patience + _BARGAIN:
        halfway = int(world.pools[rules.cash_pool].reserves[1] * (fall - group.patience) / 4)
        amount = min(halfway, shards, spare_wei // SHARD_WEI)
        if amount > 0:
            swap(world, rules, mind, 1, amount)
