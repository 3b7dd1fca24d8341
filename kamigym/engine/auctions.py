"""The auctions of tickets. Unlike a shop's, their price has no floor."""

from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.gacha import free_kamis
from kamigym.engine.inventory import balance, credit, debit
from kamigym.engine.marks import count
from kamigym.engine.prices import moving_price
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import NONE, PriceRule
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World


@kernel
def _find_auction(rules: Rules, item: int) -> int:
    for row in range(len(rules.auctions)):
        if rules.auctions[row].item == item:
            return row
    return NONE


@kernel
def _running_s(world: World, row: int) -> int:
    state = world.auctions[row]
    paused_s = min(max(world.now - state.paused[0], 0), max(state.paused[1] - state.paused[0], 0))
    return world.now - state.started_at - paused_s


@kernel
def _decay_time_s(world: World, rules: Rules, row: int) -> int:
    """Where buyers outside the world are assumed, they take all that goes under the target price."""
    auction, running_s = rules.auctions[row], _running_s(world, row)
    on_schedule_s = world.auctions[row].sold * auction.period_s // auction.rate
    return min(running_s, on_schedule_s) if world.auctions_have_buyers else running_s


@kernel
def auction_price(world: World, rules: Rules, row: int, amount: int) -> int:
    if rules.auctions[row].buy != PriceRule.GDA:
        return 0
    sold = world.auctions[row].sold
    return moving_price(rules, rules.auctions[row], sold, _decay_time_s(world, rules, row), amount)


@kernel
def check_bid(world: World, rules: Rules, call: Call) -> int:
    account, item, amount = call.account, call.items[0], call.amounts[0]
    if amount == 0 or item == NONE:
        return Refusal.NO_AUCTION_ITEM if amount else Refusal.NO_AMOUNT
    row = _find_auction(rules, item)
    if row == NONE:
        return Refusal.NO_AUCTION
    auction = rules.auctions[row]
    if auction.buy != PriceRule.GDA:
        return Refusal.UNMODELLED
    if world.auctions[row].sold + amount > auction.supply:
        return Refusal.SOLD_OUT
    if world.now < world.auctions[row].started_at:
        return Refusal.NOT_STARTED
    refusal = check_conditions(world, rules, auction.conditions, account, NONE, Refusal.AUCTION_CONDITIONS)
    if refusal:
        return refusal
    is_ticket = item == rules.gacha_ticket or item == rules.reroll_ticket
    if is_ticket and not free_kamis(world) + world.kami_room * (item == rules.gacha_ticket):
        return Refusal.GACHA_EXHAUSTED
    price = auction_price(world, rules, row, amount)
    if price <= 0:
        return Refusal.NO_AUCTION_PRICE
    return Refusal.OK if balance(world, account, auction.currency) >= price else Refusal.NOT_ENOUGH


@kernel
def bid(world: World, rules: Rules, call: Call) -> None:
    account, item, amount = call.account, call.items[0], call.amounts[0]
    row = _find_auction(rules, item)
    price, currency = auction_price(world, rules, row, amount), rules.auctions[row].currency
    world.auctions[row].started_at += _running_s(world, row) - _decay_time_s(world, rules, row)
    world.auctions[row].sold += amount
    debit(world, account, currency, price)
    credit(world, rules, account, item, amount)
    count(world, rules, account, CounterEvent.BOUGHT_AT_AUCTION, item, amount)
    count(world, rules, account, CounterEvent.SPENT_AT_AUCTION, currency, price)
