"""Community goals: all players together give an item, and gates open once there is enough."""

from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.effects import affect_account, check_effects_between
from kamigym.engine.inventory import balance, debit
from kamigym.engine.marks import count, mark_of, raise_mark
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import ABSENT, NONE
from kamigym.world.rules.compiled import Goal, Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World


@kernel
def _check_goal(world: World, rules: Rules, call: Call, elsewhere: int) -> int:
    if call.index == NONE:
        return Refusal.NO_GOAL
    goal = rules.goals[call.index]
    if goal.disabled or not goal.modelled:
        return Refusal.DISABLED if goal.disabled else Refusal.UNMODELLED
    return elsewhere if goal.room and goal.room != world.accounts[call.account].room else Refusal.OK


@kernel
def lacking(world: World, goal: Goal) -> int:
    return max(0, goal.target - max(world.goals[goal.state].progress, 0))


@kernel
def check_contribute(world: World, rules: Rules, call: Call) -> int:
    refusal = _check_goal(world, rules, call, Refusal.CANNOT_CONTRIBUTE)
    if refusal:
        return refusal
    account, goal = call.account, rules.goals[call.index]
    refusal = check_conditions(world, rules, goal.conditions, account, NONE, Refusal.CANNOT_CONTRIBUTE)
    if refusal or world.goals[goal.state].finished:
        return Refusal.CANNOT_CONTRIBUTE
    has_enough = balance(world, account, goal.item) >= min(call.amounts[0], lacking(world, goal))
    return Refusal.OK if has_enough else Refusal.NOT_ENOUGH


@kernel
def contribute(world: World, rules: Rules, call: Call) -> None:
    account, goal, amount = call.account, rules.goals[call.index], call.amounts[0]
    state = world.goals[goal.state]
    state.finished, taken = amount >= lacking(world, goal), min(amount, lacking(world, goal))
    debit(world, account, goal.item, taken)
    state.progress = max(state.progress, 0) + taken
    raise_mark(world, account, goal.contribution_mark, taken)
    count(world, rules, account, CounterEvent.CONTRIBUTED, 0, taken)


@kernel
def check_claim(world: World, rules: Rules, call: Call) -> int:
    refusal = _check_goal(world, rules, call, Refusal.CANNOT_CLAIM)
    if refusal:
        return refusal
    account, goal = call.account, rules.goals[call.index]
    took_part = world.marks[account, goal.contribution_mark] != ABSENT
    if not (world.goals[goal.state].finished and took_part) or mark_of(world, account, goal.claim_mark):
        return Refusal.CANNOT_CLAIM
    if goal.tiers.start == goal.tiers.stop:
        return Refusal.OK
    first, last = rules.tiers[goal.tiers.start].rewards, rules.tiers[goal.tiers.stop - 1].rewards
    return check_effects_between(world, rules, first.start, last.stop)


@kernel
def claim(world: World, rules: Rules, call: Call) -> None:
    account, goal = call.account, rules.goals[call.index]
    given = mark_of(world, account, goal.contribution_mark)
    for row in range(goal.tiers.start, goal.tiers.stop):
        tier = rules.tiers[row]
        if tier.cutoff <= given:
            affect_account(world, rules, account, tier.rewards, 1 if tier.cutoff else given)
    raise_mark(world, account, goal.claim_mark, 1)
