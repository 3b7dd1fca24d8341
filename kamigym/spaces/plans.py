"""The actions of v1 that take several transactions or looks. All three worlds carry them out by this code.

An action decodes to its first call, which names a plan. Each time the agent wakes, the plan gives the next.
"""

from kamigym.engine import dispatch
from kamigym.engine.call import Call, add_amount, add_item, begin
from kamigym.engine.inventory import balance
from kamigym.engine.pools import swap_output
from kamigym.engine.portal import free_receipt, tax_on
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.wide import never_inline
from kamigym.meter.ledger import profit_wei
from kamigym.meter.tariff import Tariff, check_sendable
from kamigym.spaces.decoder import decode_swap
from kamigym.spaces.herd import next_batch
from kamigym.spaces.watching import is_alarmed, look, next_look_s
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Plan
from kamigym.world.state.world import World

FINISHED = -1
"""From `follow_up`, in place of a refusal: the plan has nothing left to do."""


@kernel
def step_toward(world: World, rules: Rules, agent: int, room: int, call: Call) -> bool:
    here = world.accounts[agent].room
    door = NONE if room == NONE else rules.first_door[here, room]
    if door == NONE:
        return False
    begin(call, Verb.MOVE, agent, rules.doors[rules.rooms[here].doors.start + door].room)
    if call.index != room:
        call.plan, call.goal = Plan.TRAVEL, room
    return True


@kernel
def _claim(world: World, rules: Rules, agent: int, call: Call) -> bool:
    """The operator's receipt that has been due for longest."""
    begin(call, Verb.CLAIM_WITHDRAWAL, agent, NONE)
    due_at, call.plan = world.now + 1, Plan.CLAIM
    for row in range(len(world.receipts) if world.accounts[agent].has_dealings else 0):
        receipt = world.receipts[row]
        is_fuel = receipt.amount and receipt.holder == agent and receipt.to_operator and not receipt.paused
        if is_fuel and receipt.due_at < due_at:
            call.index, due_at = row, receipt.due_at
    return call.index != NONE


@kernel
def _withdraw(world: World, rules: Rules, agent: int, call: Call) -> None:
    begin(call, Verb.WITHDRAW_TO_OPERATOR, agent, NONE)
    add_item(call, rules.ether_shard)
    add_amount(call, balance(world, agent, rules.ether_shard))


@kernel
def refuel(world: World, rules: Rules, agent: int, call: Call) -> bool:
    """False if nothing is due, and the portal would take no withdrawal even after a swap."""
    if _claim(world, rules, agent, call):
        return True
    musu, shards = balance(world, agent, rules.musu), balance(world, agent, rules.ether_shard)
    bought = swap_output(world, rules, rules.cash_pool, 0, musu) if rules.cash_pool != NONE else 0
    if shards + bought <= tax_on(rules, Verb.WITHDRAW, shards + bought) or free_receipt(world) == NONE:
        return False
    if bought and decode_swap(world, rules, agent, 0, call):
        call.plan = Plan.WITHDRAW
    else:
        _withdraw(world, rules, agent, call)
    return True


@kernel
def decide(world: World, rules: Rules, tariff: Tariff, agent: int, call: Call) -> None:
    """Note a decision, before its first call is made. A watch becomes the wait until its first look."""
    state = world.agents[agent]
    state.decided_at, state.profit_then_wei = world.now, profit_wei(world.ledgers[agent], tariff.marked)
    if call.plan == Plan.WATCH:
        state.watch_until = world.now + call.amounts[0]
        look(world, rules, agent)
        call.amounts[0] = next_look_s(world, agent)


@kernel
def _next_transaction(world: World, rules: Rules, tariff: Tariff, agent: int, call: Call) -> int:
    never_inline()
    state, has_more = world.agents[agent], True
    if state.plan == Plan.TRAVEL:
        has_more = step_toward(world, rules, agent, state.goal, call)
    elif state.plan == Plan.CLAIM:
        has_more = _claim(world, rules, agent, call)
    elif state.plan == Plan.WITHDRAW:
        _withdraw(world, rules, agent, call)
    else:
        has_more = next_batch(world, rules, agent, state.plan - Plan.FIRST_BATCH, state.goal, call)
    if not has_more:
        return FINISHED
    return check_sendable(world, rules, tariff, world.ledgers[agent], call) or dispatch.check(
        world, rules, call
    )


@kernel
def follow_up(world: World, rules: Rules, tariff: Tariff, agent: int, call: Call) -> int:
    """Fill `call` with the plan's next. Or end the plan, and return FINISHED or why that would be refused."""
    state, ending = world.agents[agent], FINISHED
    if state.decided_at < world.ends_at <= world.now:
        pass
    elif state.plan != Plan.WATCH:
        ending = _next_transaction(world, rules, tariff, agent, call)
    elif world.now < state.watch_until and not is_alarmed(world, rules, agent):
        begin(call, Verb.WAIT, agent, NONE)
        add_amount(call, next_look_s(world, agent))
        call.plan, ending = Plan.WATCH, int(Refusal.OK)
    if ending:
        state.plan = Plan.NO_PLAN
    return ending
