"""The conditions on gates, nodes, items, skills and listings."""

from kamigym.engine.inventory import balance
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import inlined, kernel
from kamigym.world.codes import NONE, Quantity, State
from kamigym.world.rules import Condition, Rules, Span
from kamigym.world.state import World

PHASE_S = 12 * 3600
PHASES = 3


@kernel
def day_phase(now: int) -> int:
    """1 is daylight, 2 evenfall and 3 moonside."""
    return now // PHASE_S % PHASES + 1


@kernel
def _measure(world: World, rules: Rules, condition: Condition, account: int, row: int) -> int:
    quantity, index = condition.quantity, condition.index
    if quantity == Quantity.KAMI_CAN_EAT:
        return (world.kamis[row].state == State.RESTING) | (world.kamis[row].state == State.HARVESTING)
    if quantity == Quantity.LEVEL:
        return world.kamis[row].level
    if quantity == Quantity.STATE:
        return world.kamis[row].state == index
    if quantity == Quantity.SKILL:
        return world.skills[row, index]
    if quantity == Quantity.COOLDOWN:
        return world.now < world.kamis[row].ready_at
    if quantity == Quantity.KAMI_COUNTER:
        return world.kami_counters[row, index]
    if quantity == Quantity.ITEM:
        return balance(world, account, index)
    if quantity == Quantity.QUEST:
        return world.quests_done[account, index]
    if quantity == Quantity.GOAL:
        return world.goals[index].finished
    if quantity == Quantity.ROOM:
        if row != NONE and world.kamis[row].state == State.HARVESTING:
            return rules.nodes[world.kamis[row].node].room == index
        return world.accounts[account].room == index
    return day_phase(world.now) == index if quantity == Quantity.PHASE else world.now


@kernel
def _check_each(world: World, rules: Rules, conditions: Span, account: int, kami: int, unmet: int) -> int:
    for row in range(conditions.start, conditions.stop):
        condition = rules.conditions[row]
        if condition.quantity == Quantity.UNMODELLED:
            return Refusal.UNMODELLED
        if not condition.low <= _measure(world, rules, condition, account, kami) <= condition.high:
            return unmet
    return Refusal.OK


@inlined
def check_conditions(
    world: World, rules: Rules, conditions: Span, account: int, kami: int, unmet: int
) -> int:
    """`unmet` unless all hold. `kami` is a row, or NONE where the subject is the account."""
    if conditions.start == conditions.stop:
        return Refusal.OK
    return _check_each(world, rules, conditions, account, kami, unmet)
