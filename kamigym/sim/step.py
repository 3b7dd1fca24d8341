"""What one step does to one world: the agent acts, then the clock and the rivals move."""

from enum import auto
from typing import Annotated, Any

from numpy import bool_, float64, int8, int16, int64

from kamigym.engine import dispatch
from kamigym.engine.call import Call
from kamigym.engine.refusals import Refusal
from kamigym.jit.codes import Codes
from kamigym.jit.compile import kernel, record_type
from kamigym.jit.store import Block, record
from kamigym.meter.ledger import bill_step, pay, read_holdings, read_quests
from kamigym.meter.tariff import (
    Tariff,
    check_sendable,
    fee_wei,
    gas_limit,
    gas_used,
    owner_signs,
    pays_operator,
)
from kamigym.population.crowd import Crowd
from kamigym.sim.clock import move_clock, rules_of
from kamigym.transactions.account import BLOCK_S, SHORTEST_WAIT_S
from kamigym.transactions.base import Verb
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Ledger
from kamigym.world.state.world import World, as_world


class Status(Codes):
    WAITED = auto()
    SUCCESS = auto()
    REVERTED = auto()
    REJECTED = auto()


OUTCOME = record(
    reward=float64,
    balance_wei=int64,
    elapsed_s=int64,
    refusal=int16,
    status=int8,
    terminated=bool_,
    truncated=bool_,
)
Outcome = Annotated[Any, record_type(OUTCOME)]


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
    if call.verb == Verb.COMPLETE_QUEST:
        read_quests(world, ledger.account)  # agents have the first rows
    read_holdings(world, rules, ledger)
    return Status.REVERTED if refusal else Status.SUCCESS, refusal


@kernel
def duration_s(status: int, call: Call) -> int:
    if status == Status.WAITED:
        return call.amounts[0]
    return SHORTEST_WAIT_S if status == Status.REJECTED else BLOCK_S


@kernel
def pass_time(world: World, rules_block: Block, tariff: Tariff, crowd: Crowd, seconds: int) -> None:
    move_clock(world, rules_block, crowd, seconds)
    for ledger in world.ledgers:
        read_holdings(world, rules_of(world, rules_block), ledger)
        bill_step(world, tariff, ledger)
