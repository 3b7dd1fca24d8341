"""The conditions on gates, nodes, items, skills, listings, recipes, quests and goals."""

from kamigym.engine.inventory import balance
from kamigym.engine.marks import has_progress, mark_of
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import div, never_inline
from kamigym.world.rules.codes import NONE, Quantity, State
from kamigym.world.rules.compiled import Condition, Rules, Span
from kamigym.world.state.full_rows import QuestState
from kamigym.world.state.world import World

PHASE_S = 12 * 3600
PHASES = 3


@kernel
def day_phase(now: int) -> int:
    """1 is daylight, 2 evenfall and 3 moonside."""
    return div(now, PHASE_S) - PHASES * div(now, PHASES * PHASE_S) + 1


@kernel
def at_node(world: World, node: int) -> int:
    """The key of an event that is counted by node and phase."""
    return PHASES * node + day_phase(world.now) - 1


@kernel
def _measure_party(world: World, condition: Condition, account: int) -> int:
    owned, highest, advanced, row = 0, 1, 0, world.accounts[account].first_kami
    while row != NONE:
        level, row = world.kamis[row].level, world.kamis[row].next_owned
        owned, highest, advanced = owned + 1, max(highest, level), advanced + (level >= condition.index)
    if condition.quantity == Quantity.KAMI_NUM_OWNED:
        return owned
    return highest if condition.quantity == Quantity.KAMI_LEVEL_HIGHEST else advanced


@kernel
def _measure_progress(world: World, condition: Condition, account: int) -> int:
    never_inline()
    quantity, index = condition.quantity, condition.index
    if quantity < Quantity.MARK:
        return _measure_party(world, condition, account)
    if quantity == Quantity.MARK:
        return mark_of(world, account, index)
    if quantity <= Quantity.FALL:
        rise = mark_of(world, account, index) - world.objective_starts[account, condition.start]
        return rise if quantity == Quantity.RISE else -rise
    if not has_progress(world, account) or world.quest_states[account, index] != QuestState.COMPLETE:
        return 0
    return 1 if quantity == Quantity.OWN_QUEST else world.now - world.quests_completed_at[account, index]


@kernel
def measure(world: World, rules: Rules, condition: Condition, account: int, row: int) -> int:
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
    if quantity >= Quantity.KAMI_NUM_OWNED:
        return _measure_progress(world, condition, account)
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
        if not condition.low <= measure(world, rules, condition, account, kami) <= condition.high:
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
