"""Accepting, completing and dropping quests. `row` is a quest's row, and the account has progress."""

from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.effects import affect_account, check_effects
from kamigym.engine.marks import count, mark_of
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, Quantity
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.full_rows import QuestState
from kamigym.world.state.world import World


@kernel
def check_accept(world: World, rules: Rules, account: int, row: int) -> int:
    if row == NONE:
        return Refusal.NO_QUEST
    quest, state = rules.quests[row], world.quest_states[account, row]
    if quest.disabled or not quest.modelled:
        return Refusal.DISABLED if quest.disabled else Refusal.UNMODELLED
    refusal = check_conditions(world, rules, quest.requirements, account, NONE, Refusal.REQUIREMENTS)
    if refusal or state == QuestState.NOT_TAKEN:
        return refusal
    if quest.repeat_s == NONE:
        return Refusal.ACCEPTED_BEFORE
    is_due = world.now > world.quests_accepted_at[account, row] + quest.repeat_s
    return Refusal.OK if state == QuestState.COMPLETE and is_due else Refusal.TOO_SOON


@kernel
def check_accept_call(world: World, rules: Rules, call: Call) -> int:
    return check_accept(world, rules, call.account, call.index)


@kernel
def _set_state(world: World, rules: Rules, account: int, row: int, state: int) -> None:
    world.quest_states[account, row] = state
    world.quests_completed_at[account, row] = world.now if state == QuestState.COMPLETE else 0
    if rules.quests[row].gate != NONE:
        world.quests_done[account, rules.quests[row].gate] = state == QuestState.COMPLETE


@kernel
def accept(world: World, rules: Rules, call: Call) -> None:
    account, row = call.account, call.index
    _set_state(world, rules, account, row, QuestState.OPEN)
    world.quests_accepted_at[account, row] = world.now
    for position in range(rules.quests[row].objectives.start, rules.quests[row].objectives.stop):
        objective = rules.conditions[position]
        if objective.quantity == Quantity.RISE or objective.quantity == Quantity.FALL:
            world.objective_starts[account, objective.start] = mark_of(world, account, objective.index)


@kernel
def check_finish(world: World, rules: Rules, call: Call) -> int:
    """Completing or dropping. `call.holder` is whose instance it names, if not the signer's."""
    row, holder = call.index, call.account if call.holder == NONE else call.holder
    if row == NONE or world.quest_states[holder, row] == QuestState.NOT_TAKEN:
        return Refusal.NOT_ACCEPTED
    quest = rules.quests[row]
    if quest.disabled:
        return Refusal.DISABLED
    if holder != call.account:
        return Refusal.NOT_MY_QUEST
    if world.quest_states[holder, row] == QuestState.COMPLETE:
        return Refusal.COMPLETED_BEFORE
    if call.verb == Verb.DROP_QUEST:
        return Refusal.OK
    if not quest.modelled:
        return Refusal.UNMODELLED
    refusal = check_conditions(world, rules, quest.objectives, holder, NONE, Refusal.OBJECTIVES)
    return refusal or check_effects(world, rules, quest.rewards)


@kernel
def complete(world: World, rules: Rules, call: Call) -> None:
    account, row = call.account, call.index
    _set_state(world, rules, account, row, QuestState.COMPLETE)
    affect_account(world, rules, account, rules.quests[row].rewards, 1)
    count(world, rules, account, CounterEvent.COMPLETED_QUEST, rules.quests[row].repeat_s != NONE, 1)


@kernel
def drop(world: World, rules: Rules, call: Call) -> None:
    _set_state(world, rules, call.account, call.index, QuestState.NOT_TAKEN)
    world.quests_accepted_at[call.account, call.index] = 0
