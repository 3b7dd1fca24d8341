"""One agent's action: its transaction, its fee and its duration."""

from enum import auto

from kamigym.engine import dispatch
from kamigym.engine.accounts import has_one_wallet
from kamigym.engine.call import Call
from kamigym.engine.refusals import Refusal
from kamigym.jit.codes import Codes
from kamigym.jit.compile import kernel
from kamigym.jit.store import Block
from kamigym.meter.ledger import book_success, pay, read_amounts, read_quests
from kamigym.meter.tariff import (
    Tariff,
    check_sendable,
    fee_wei,
    gas_limit,
    gas_used,
    owner_signs,
    pays_operator,
)
from kamigym.transactions.account import BLOCK_S, SHORTEST_WAIT_S
from kamigym.transactions.base import Verb
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Ledger
from kamigym.world.state.world import as_world


class Status(Codes):
    WAITED = auto()
    SUCCESS = auto()
    REVERTED = auto()
    REJECTED = auto()


@kernel
def act(
    block: Block, spare: Block, rules: Rules, tariff: Tariff, ledger: Ledger, call: Call, validate: bool
) -> tuple[int, int]:
    """A status and a refusal. `spare` may be empty for a call from the action table."""
    if call.verb == Verb.WAIT:
        return Status.WAITED, Refusal.OK
    world = as_world(block)
    refusal, unsendable = (
        dispatch.check(world, rules, call),
        check_sendable(world, rules, tariff, ledger, call),
    )
    if unsendable:
        return Status.REJECTED, unsendable
    limit, used = gas_limit(world, tariff, call), gas_used(world, tariff, call)
    by_owner = owner_signs(world, tariff, ledger, call)
    if not refusal:
        refusal = (
            dispatch.apply_whole(block, spare, rules, call)
            if len(spare)
            else dispatch.apply(world, rules, call)
        )
    if refusal and (validate or refusal == Refusal.UNMODELLED or refusal == Refusal.NO_ROW):
        return Status.REJECTED, refusal
    pay(ledger, by_owner, fee_wei(tariff.gas_price_wei, limit, used, not refusal), 0)
    pay(ledger, by_owner and not pays_operator(world, call), 0, call.paid_wei)
    if not refusal and (call.value_wei or call.verb == Verb.REGISTER):
        one_wallet = has_one_wallet(world.accounts[ledger.account])
        book_success(ledger, call.verb, call.value_wei, call.paid_wei, one_wallet)
    if call.verb == Verb.COMPLETE_QUEST:
        read_quests(world, ledger.account)  # agents have the first rows
    read_amounts(world, rules, ledger)
    world.agents[ledger.account].reverts += refusal != Refusal.OK
    world.transaction_counts[ledger.account, call.verb] += refusal == Refusal.OK
    return Status.REVERTED if refusal else Status.SUCCESS, refusal


@kernel
def duration_s(status: int, wait_s: int) -> int:
    if status == Status.WAITED:
        return wait_s
    return SHORTEST_WAIT_S if status == Status.REJECTED else BLOCK_S
