"""The token portal. Wallets hold only ETH here, so ONYX can leave the world but not enter it."""

from kamigym.engine.call import Call
from kamigym.engine.commits import fresh_id
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.inventory import balance, credit, debit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.wide import mul_div
from kamigym.transactions.base import Verb
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World


@kernel
def tax_on(rules: Rules, verb: int, amount: int) -> int:
    tax = rules.import_tax if verb == Verb.DEPOSIT else rules.export_tax
    return mul_div(amount, tax.bps, BASIS_POINTS) + tax.flat


@kernel
def _tax(rules: Rules, call: Call) -> int:
    return tax_on(rules, call.verb, call.amounts[0])


@kernel
def free_receipt(world: World) -> int:
    for row in range(len(world.receipts)):
        if not world.receipts[row].amount:
            return row
    return NONE


@kernel
def check_receipt(world: World, rules: Rules, call: Call) -> int:
    if call.index == NONE or world.receipts[call.index].holder != call.account:
        return Refusal.NO_RECEIPT if call.index == NONE else Refusal.NOT_MY_RECEIPT
    if world.receipts[call.index].paused:
        return Refusal.DISABLED
    is_early = call.verb == Verb.CLAIM_WITHDRAWAL and world.now < world.receipts[call.index].due_at
    return Refusal.NOT_DUE if is_early else Refusal.OK


@kernel
def check_crossing(world: World, rules: Rules, call: Call) -> int:
    """A deposit or a withdrawal. That the wallet holds a deposit is the meter's check."""
    item = call.items[0]
    if item == NONE or not rules.items[item].is_token:
        return Refusal.NOT_A_TOKEN
    if call.verb == Verb.WITHDRAW_TO_OPERATOR and item != rules.ether_shard:
        return Refusal.NOT_FOR_OPERATOR
    if _tax(rules, call) >= call.amounts[0]:
        return Refusal.TAX_TAKES_ALL
    if call.verb == Verb.DEPOSIT:
        return Refusal.OK if item == rules.ether_shard else Refusal.UNMODELLED
    if balance(world, call.account, item) < call.amounts[0]:
        return Refusal.NOT_ENOUGH
    return Refusal.NO_ROW if free_receipt(world) == NONE else Refusal.OK


@kernel
def withdraw(world: World, rules: Rules, call: Call) -> None:
    receipt, item = world.receipts[free_receipt(world)], call.items[0]
    count(world, rules, call.account, CounterEvent.PAID_PORTAL_TAX, item, _tax(rules, call))
    debit(world, call.account, item, call.amounts[0])
    fresh_id(world, receipt.id)
    receipt.holder, receipt.item, receipt.paused = call.account, item, False
    receipt.tax, receipt.amount = _tax(rules, call), call.amounts[0] - _tax(rules, call)
    receipt.started_at, receipt.due_at = world.now, world.now + rules.export_delay_s
    receipt.to_operator = call.verb == Verb.WITHDRAW_TO_OPERATOR
    world.accounts[call.account].has_dealings = True
    count(world, rules, call.account, CounterEvent.WITHDREW, item, call.amounts[0])


@kernel
def settle(world: World, rules: Rules, call: Call) -> None:
    receipt = world.receipts[call.index]
    if call.verb == Verb.CANCEL_WITHDRAWAL:
        credit(world, rules, call.account, receipt.item, receipt.amount)
        count(world, rules, call.account, CounterEvent.CANCELLED_WITHDRAWAL, receipt.item, receipt.amount)
    else:
        if receipt.item == rules.ether_shard:
            call.paid_wei = -receipt.amount * SHARD_WEI
        count(world, rules, call.account, CounterEvent.CLAIMED_WITHDRAWAL, receipt.item, receipt.amount)
    receipt.amount = 0


@kernel
def deposit(world: World, rules: Rules, call: Call) -> None:
    count(world, rules, call.account, CounterEvent.PAID_PORTAL_TAX, call.items[0], _tax(rules, call))
    credit(world, rules, call.account, call.items[0], call.amounts[0] - _tax(rules, call))
    count(world, rules, call.account, CounterEvent.DEPOSITED, call.items[0], call.amounts[0])
    call.paid_wei = mul_div(call.amounts[0], SHARD_WEI, 1)


@kernel
def in_portal(world: World, account: int, item: int) -> int:
    amount = 0
    for receipt in world.receipts:
        amount += receipt.amount * (receipt.holder == account and receipt.item == item)
    return amount
