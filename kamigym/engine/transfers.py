"""Giving items away and burning them. A later line can be refused after earlier ones have run."""

from kamigym.engine.call import Call
from kamigym.engine.inventory import balance, debit, receive
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World

TRANSFER_FEE_MUSU = 15


@kernel
def check_parting(world: World, rules: Rules, call: Call) -> int:
    transfers = call.verb == Verb.TRANSFER
    if transfers and call.item_count != call.amount_count:
        return Refusal.UNEVEN_LISTS
    if transfers and (call.holder == NONE or not world.accounts[call.holder].registered):
        return Refusal.NOT_AN_ACCOUNT
    for line in range(call.item_count):
        item = call.items[line]
        if item != NONE and not (rules.items[item].tradable if transfers else rules.items[item].burnable):
            return Refusal.UNTRADABLE if transfers else Refusal.UNBURNABLE
    if call.item_count == 1 == call.amount_count:  # so that a call of one line is never refused half-way
        item, amount = call.items[0], call.amounts[0]
        musu = balance(world, call.account, rules.musu) - amount * (
            item == rules.musu and call.holder != call.account
        )
        if balance(world, call.account, item) < amount or (transfers and musu < TRANSFER_FEE_MUSU):
            return Refusal.NOT_ENOUGH
    return Refusal.OK


@kernel
def part_with(world: World, rules: Rules, call: Call) -> int:
    for line in range(call.item_count):
        if line >= call.amount_count:
            return Refusal.MISSING_AMOUNT
        item, amount = call.items[line], call.amounts[line]
        if balance(world, call.account, item) < amount:
            return Refusal.NOT_ENOUGH
        if item == NONE:
            return Refusal.UNMODELLED  # none of an item that the catalog lacks
        debit(world, call.account, item, amount)
        if call.verb == Verb.TRANSFER:
            receive(world, rules, call.account, call.holder, item, amount)
        else:
            count(world, rules, call.account, CounterEvent.BURNED, item, amount)
    if call.verb == Verb.TRANSFER:
        fee = TRANSFER_FEE_MUSU * call.item_count
        if balance(world, call.account, rules.musu) < fee:
            return Refusal.NOT_ENOUGH
        debit(world, call.account, rules.musu, fee)
    return Refusal.OK
