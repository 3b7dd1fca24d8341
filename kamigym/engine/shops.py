"""Buying from and selling to shopkeepers."""

from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.inventory import balance, credit, debit
from kamigym.engine.marks import count
from kamigym.engine.prices import moving_price
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.wide import mul_div
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, PriceRule
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World

MAX_DECAY_PERIODS = 3
MAX_ORDER_PERIODS = 100
SELL_SCALE = 10**9


@kernel
def check_shop(world: World, rules: Rules, account: int, npc: int) -> int:
    if npc >= len(rules.npcs) or not rules.npcs[npc].exists:
        return Refusal.NO_SHOP
    room = rules.npcs[npc].room
    return Refusal.OK if room == 0 or room == world.accounts[account].room else Refusal.SHOP_TOO_FAR


@kernel
def find_listing(rules: Rules, npc: int, item: int) -> int:
    for row in range(rules.npcs[npc].listings.start, rules.npcs[npc].listings.stop):
        if rules.listings[row].item == item:
            return row
    return NONE


@kernel
def decay_time_s(world: World, rules: Rules, row: int) -> int:
    """The time that a moving price has decayed for. Its limit gives the price a floor."""
    listing, state = rules.listings[row], world.listings[row]
    longest_s = state.sold * listing.period_s // listing.rate + MAX_DECAY_PERIODS * listing.period_s
    return min(world.now - state.started_at, longest_s)


@kernel
def rough_price(world: World, rules: Rules, row: int) -> float:
    """A moving price of one unit to about four digits, for looking at. It avoids the cost of `exp`."""
    listing, state = rules.listings[row], world.listings[row]
    periods = (world.now - state.started_at) / listing.period_s - state.sold / listing.rate
    step = listing.ln_decay * min(periods, MAX_DECAY_PERIODS) / 64
    factor = 1 + step * (1 + step * (1 / 2 + step * (1 / 6)))
    for _ in range(6):
        factor *= factor
    return listing.price * factor


@kernel
def listing_quote(world: World, rules: Rules, row: int, amount: int, buying: bool) -> tuple[int, int]:
    """A refusal, and the price of the whole amount."""
    listing, sold = rules.listings[row], world.listings[row].sold
    scaled = not buying and listing.sell == PriceRule.SCALED
    rule = listing.buy if buying or scaled else listing.sell
    if rule == PriceRule.NOT_OFFERED or rule == PriceRule.UNMODELLED:
        return Refusal.NOT_OFFERED if rule == PriceRule.NOT_OFFERED else Refusal.UNMODELLED, 0
    price = mul_div(listing.price, amount, 1)
    if rule == PriceRule.GDA and amount > 0:
        if amount > MAX_ORDER_PERIODS * listing.rate:
            return Refusal.ORDER_TOO_LARGE, 0
        if sold < 0 or world.now < world.listings[row].started_at:
            return Refusal.OVERSOLD, 0
        price = max(moving_price(rules, listing, sold, decay_time_s(world, rules, row), amount), amount)
    if scaled:
        price = mul_div(price, listing.sell_scale, SELL_SCALE)
    if price == 0:
        return Refusal.NO_BUY_PRICE if buying else Refusal.NO_SELL_PRICE, 0
    return Refusal.OK, price


@kernel
def check_line(
    world: World, rules: Rules, account: int, row: int, amount: int, buying: bool
) -> tuple[int, int]:
    """A refusal, and the price."""
    listing = rules.listings[row]
    refusal = check_conditions(world, rules, listing.conditions, account, NONE, Refusal.REQUIREMENTS)
    if refusal:
        return refusal, 0
    refusal, price = listing_quote(world, rules, row, amount, buying)
    if refusal:
        return refusal, 0
    if rules.items[listing.item if buying else listing.currency].is_token:
        return Refusal.TOKEN_ITEM, 0
    held = balance(world, account, listing.currency if buying else listing.item)
    return Refusal.NOT_ENOUGH if held < (price if buying else amount) else Refusal.OK, price


@kernel
def _check_entry(world: World, rules: Rules, call: Call, line: int) -> tuple[int, int]:
    row = find_listing(rules, call.index, call.items[line])
    if row == NONE:
        return Refusal.NO_LISTING, 0
    if line >= call.amount_count:
        return Refusal.MISSING_AMOUNT, 0
    return check_line(world, rules, call.account, row, call.amounts[line], call.verb == Verb.BUY)


@kernel
def check_order(world: World, rules: Rules, call: Call) -> int:
    """Only the first line: the price and funds of a later one depend on those before it."""
    refusal = check_shop(world, rules, call.account, call.index)
    return refusal if refusal or call.item_count == 0 else _check_entry(world, rules, call, 0)[0]


@kernel
def run_order(world: World, rules: Rules, call: Call) -> int:
    for line in range(call.item_count):
        refusal, price = _check_entry(world, rules, call, line)
        if refusal:
            return refusal
        row, amount = find_listing(rules, call.index, call.items[line]), call.amounts[line]
        listing, state = rules.listings[row], world.listings[row]
        if call.verb == Verb.BUY:
            count(world, rules, call.account, CounterEvent.BOUGHT, listing.item, amount)
            count(world, rules, call.account, CounterEvent.SPENT, listing.currency, price)
            if listing.buy == PriceRule.GDA:
                state.started_at = world.now - decay_time_s(world, rules, row)
            state.sold += amount
            credit(world, rules, call.account, listing.item, amount)
            debit(world, call.account, listing.currency, price)
        else:
            count(world, rules, call.account, CounterEvent.SOLD, listing.item, amount)
            count(world, rules, call.account, CounterEvent.WAS_PAID, listing.currency, price)
            state.sold -= amount
            debit(world, call.account, listing.item, amount)
            credit(world, rules, call.account, listing.currency, price)
    return Refusal.OK
