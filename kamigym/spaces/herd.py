"""A party of more kamis than slots, in the v1 spaces: who gets a slot, and who is in a batch."""

import numpy as np

from kamigym.engine.call import Call, add_kami, begin
from kamigym.engine.harvest import check_claim, check_start
from kamigym.engine.skills import check_level_up
from kamigym.engine.vitals import project
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.memory import stack_allocator
from kamigym.jit.store import record
from kamigym.jit.wide import never_inline
from kamigym.spaces.outlook import kill_line_of, mixed_key
from kamigym.spaces.table import DANGER_MARGIN, RESTED_HEALTH, PartyAction
from kamigym.transactions.base import Verb
from kamigym.transactions.harvest import LARGEST_BATCH
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import PARTY_SLOTS, Plan, View
from kamigym.world.state.world import World

_new_needs = stack_allocator(record(values=(np.float64, PARTY_SLOTS)))
# On the scale of a harvester's health above its kill line.
_DEAD, _CAN_TRAIN, _RESTED = 0.15, 0.25, 1.0


@inlined
def is_rested(kami: Kami, health: int) -> bool:
    return health >= RESTED_HEALTH * kami.max_health


@inlined
def is_weak(kami: Kami, health: int) -> bool:
    return 2 * health <= kami.max_health


@inlined
def is_endangered(kami: Kami, health: int, kill_line: int) -> bool:
    return health - kill_line < DANGER_MARGIN * kami.max_health


@inlined
def _need(world: World, rules: Rules, kami: Kami, health: int) -> float:
    """The lower, the sooner the kami needs attention."""
    if kami.state == State.HARVESTING:
        return (health - kill_line_of(world, rules, kami, NONE)) / max(kami.max_health, 1)
    if kami.state != State.RESTING:
        return _DEAD if kami.state == State.DEAD else np.inf
    if kami.skill_points or not check_level_up(rules, kami.owner, kami):
        return _CAN_TRAIN
    return _RESTED + 1 - health / max(kami.max_health, 1)


@kernel
def seat_neediest(world: World, rules: Rules, view: View, account: int) -> None:
    """Give the slots to the ten that most need attention, in that order. A tie goes to the lower index."""
    never_inline()
    needs, size, key, row = _new_needs().values, 0, 1, world.accounts[account].first_kami
    view.first_unseen, view.party_node_bits = row, 0  # so that `survey` counts them all by their list
    while row != NONE:
        kami = world.kamis[row]
        need, slot = _need(world, rules, kami, project(rules, kami, world.now)[0]), size
        while slot and need < needs[slot - 1]:
            if slot < PARTY_SLOTS:
                needs[slot], view.party[slot].kami = needs[slot - 1], view.party[slot - 1].kami
            slot -= 1
        if slot < PARTY_SLOTS:
            needs[slot], view.party[slot].kami = need, row
        size, key, row = min(size + 1, PARTY_SLOTS), mixed_key(key, kami), kami.next_owned
    view.herd_key = key | 1
    for member in view.party:
        member.health, member.bounty = project(rules, world.kamis[member.kami], world.now)


@inlined
def batches_of(world: World, rules: Rules, kami: Kami) -> int:
    """A bit for each `PartyAction` that would take this kami now."""
    health, node = project(rules, kami, world.now)[0], rules.rooms[world.accounts[kami.owner].room].node
    if kami.state == State.RESTING:
        if node == NONE or check_start(world, rules, kami.owner, kami, health, node):
            return 0
        return 1 << PartyAction.START_READY | is_rested(kami, health) << PartyAction.START_RESTED
    if check_claim(world, rules, kami.owner, kami, health):
        return 0
    bits = 1 << PartyAction.COLLECT_READY | 1 << PartyAction.STOP_READY
    bits |= is_endangered(kami, health, kill_line_of(world, rules, kami, NONE)) << PartyAction.STOP_ENDANGERED
    return bits | is_weak(kami, health) << PartyAction.STOP_WEAK


@kernel
def herd_batches(world: World, rules: Rules, account: int) -> int:
    """A bit for each `PartyAction` that would take some kami."""
    never_inline()
    bits, row = 0, world.accounts[account].first_kami
    while row != NONE:
        bits, row = bits | batches_of(world, rules, world.kamis[row]), world.kamis[row].next_owned
    return bits


@kernel
def batch_verb(batch: int) -> int:
    if batch < PartyAction.COLLECT_READY:
        return Verb.START
    return Verb.COLLECT if batch < PartyAction.STOP_READY else Verb.STOP


@kernel
def next_batch(world: World, rules: Rules, account: int, batch: int, after_index: int, call: Call) -> bool:
    """One transaction's worth, by index. If more kamis are left, the call has a plan to go on."""
    never_inline()
    begin(call, batch_verb(batch), account, rules.rooms[world.accounts[account].room].node)
    row = world.accounts[account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.index > after_index and (batches_of(world, rules, kami) >> batch) & 1:
            if call.kami_count == LARGEST_BATCH:
                call.plan, call.goal = (
                    Plan.FIRST_BATCH + batch,
                    world.kamis[call.kamis[LARGEST_BATCH - 1]].index,
                )
                break
            add_kami(call, row)
        row = kami.next_owned
    return call.kami_count > 0
