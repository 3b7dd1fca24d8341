"""Trades between players: one item against MUSU, through an escrow. Whoever gets the MUSU is taxed."""

from kamigym.engine.call import Call
from kamigym.engine.commits import fresh_id
from kamigym.engine.inventory import balance, credit, debit, note_gift
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.wide import LARGEST, mul_div
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import ABSENT, NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.full_rows import Side, Trade, TradeState
from kamigym.world.state.world import World

TRADING_ROOM = 66
"""Where no delivery fee is due."""


@kernel
def is_open(trade: Trade) -> bool:
    return trade.state == TradeState.PENDING or trade.state == TradeState.EXECUTED


@kernel
def payout(rules: Rules, trade: Trade, side: int) -> int:
    """What the receiver of one side gets."""
    amount = trade.amounts[side]
    taxed = trade.items[side] == rules.musu
    return amount - min(amount, mul_div(amount, rules.trade_tax, rules.trade_tax_divisor)) * taxed


@kernel
def _fee_musu(world: World, rules: Rules, account: int, verb: int) -> int:
    delivery = rules.trade_delivery_musu * (world.accounts[account].room != TRADING_ROOM)
    return delivery + rules.trade_creation_musu * (verb == Verb.CREATE_TRADE)


@kernel
def _check_funds(world: World, rules: Rules, call: Call, item: int, amount: int) -> int:
    """For the fees, and then for `amount` of `item`."""
    musu = balance(world, call.account, rules.musu) - _fee_musu(world, rules, call.account, call.verb)
    held = musu if item == rules.musu else balance(world, call.account, item)
    return Refusal.OK if musu >= 0 and held >= amount else Refusal.NOT_ENOUGH


@kernel
def free_row(world: World) -> int:
    row = NONE
    for other in range(len(world.trades) - 1, -1, -1):
        state = world.trades[other].state
        if state == TradeState.FREE or (state == TradeState.CLOSED and row == NONE):
            row = other
    return row


@kernel
def check_create(world: World, rules: Rules, call: Call) -> int:
    made = 0
    for trade in world.trades:
        made += is_open(trade) and trade.maker == call.account
    if made >= rules.most_trades:
        return Refusal.TOO_MANY_TRADES
    if call.first_items != 1:
        return Refusal.NOT_ONE_WANTED
    if call.item_count != 2:
        return Refusal.NOT_ONE_OFFERED
    wanted, offered = call.items[Side.WANTED], call.items[Side.OFFERED]
    if (wanted == rules.musu) == (offered == rules.musu):
        return Refusal.ONLY_MUSU if wanted == rules.musu else Refusal.BARTER
    goods = offered if wanted == rules.musu else wanted
    if goods != NONE and not rules.items[goods].tradable:
        return Refusal.UNTRADABLE_OFFER
    if (
        call.first_amounts != 1 or call.amount_count != 2
    ):  # the contracts open a trade that cannot be executed
        return Refusal.MISSING_AMOUNT if call.amount_count == call.first_amounts else Refusal.UNMODELLED
    refusal = _check_funds(world, rules, call, offered, call.amounts[Side.OFFERED])
    is_known = goods != NONE and (call.holder != NONE or not call.names_holder)
    if refusal or not is_known or call.amounts[Side.WANTED] >= LARGEST:
        return refusal or Refusal.UNMODELLED
    return Refusal.NO_ROW if free_row(world) == NONE else Refusal.OK


@kernel
def check_step(world: World, rules: Rules, call: Call) -> int:
    """Executing, completing or cancelling."""
    if call.index == NONE or not is_open(world.trades[call.index]):
        return Refusal.NOT_A_TRADE
    trade, completes = world.trades[call.index], call.verb == Verb.COMPLETE_TRADE
    if trade.state != (TradeState.EXECUTED if completes else TradeState.PENDING):
        return Refusal.NOT_EXECUTED if completes else Refusal.NOT_PENDING
    if call.verb != Verb.EXECUTE_TRADE:
        is_maker = trade.maker == call.account
        return _check_funds(world, rules, call, NONE, 0) if is_maker else Refusal.NOT_THE_MAKER
    if trade.taker != NONE and trade.taker != call.account:
        return Refusal.NOT_THE_TAKER
    if trade.maker == call.account:
        return Refusal.OWN_TRADE
    return _check_funds(world, rules, call, trade.items[Side.WANTED], trade.amounts[Side.WANTED])


@kernel
def _pay_fees(world: World, rules: Rules, call: Call, event: int) -> None:
    """And count the step."""
    fee_musu = _fee_musu(world, rules, call.account, call.verb)
    if fee_musu:
        debit(world, call.account, rules.musu, fee_musu)
    count(world, rules, call.account, event, 0, 1)


@kernel
def _put_in(world: World, trade: Trade, side: int, account: int) -> None:
    debit(world, account, trade.items[side], trade.amounts[side])
    trade.escrow[side] = trade.amounts[side]


@kernel
def _take_out(world: World, rules: Rules, trade: Trade, side: int, account: int, amount: int) -> None:
    left = max(trade.escrow[side], 0) - amount
    trade.escrow[side] = left if left else ABSENT
    credit(world, rules, account, trade.items[side], amount)
    if amount < trade.amounts[side]:
        tax = trade.amounts[side] - amount
        count(world, rules, account, CounterEvent.PAID_TRADE_TAX, trade.items[side], tax)


@kernel
def open_trade(world: World, call: Call) -> None:
    """Without its fees."""
    trade = world.trades[free_row(world)]
    fresh_id(world, trade.id)
    trade.state, trade.maker = TradeState.PENDING, call.account
    trade.taker = call.holder if call.names_holder else NONE
    for side in range(2):
        trade.items[side], trade.amounts[side] = call.items[side], call.amounts[side]
        trade.escrow[side] = ABSENT
    _put_in(world, trade, Side.OFFERED, call.account)
    world.accounts[call.account].has_dealings = True


@kernel
def create(world: World, rules: Rules, call: Call) -> None:
    _pay_fees(world, rules, call, CounterEvent.CREATED_TRADE)
    open_trade(world, call)


@kernel
def execute(world: World, rules: Rules, call: Call) -> None:
    trade, taker = world.trades[call.index], call.account
    _pay_fees(world, rules, call, CounterEvent.EXECUTED_TRADE)
    _put_in(world, trade, Side.WANTED, taker)
    _take_out(world, rules, trade, Side.OFFERED, taker, payout(rules, trade, Side.OFFERED))
    trade.state, trade.taker, maker = TradeState.EXECUTED, taker, trade.maker + 0
    for side, giver, receiver in ((Side.WANTED, taker, maker), (Side.OFFERED, maker, taker)):
        note_gift(world, rules, receiver, trade.items[side], payout(rules, trade, side))
        count(world, rules, giver, CounterEvent.TRADED_AWAY, trade.items[side], trade.amounts[side])
        count(world, rules, receiver, CounterEvent.TRADED_FOR, trade.items[side], trade.amounts[side])


@kernel
def close(world: World, rules: Rules, call: Call) -> None:
    """Complete or cancel."""
    trade = world.trades[call.index]
    if call.verb == Verb.COMPLETE_TRADE:
        _pay_fees(world, rules, call, CounterEvent.COMPLETED_TRADE)
        _take_out(world, rules, trade, Side.WANTED, call.account, payout(rules, trade, Side.WANTED))
    else:
        _pay_fees(world, rules, call, CounterEvent.CANCELLED_TRADE)
        _take_out(world, rules, trade, Side.OFFERED, call.account, trade.amounts[Side.OFFERED])
    trade.state = TradeState.CLOSED


@kernel
def in_escrow(world: World, rules: Rules, account: int, item: int) -> int:
    """What cancelling or completing all of the account's trades would give it of an item."""
    amount = 0
    for trade in world.trades:
        side = Side.OFFERED if trade.state == TradeState.PENDING else Side.WANTED
        if is_open(trade) and trade.maker == account and trade.items[side] == item:
            amount += trade.amounts[side] if side == Side.OFFERED else payout(rules, trade, side)
    return amount
