"""Sacrificing a kami for a roll on a table of equipment."""

from kamigym.engine.call import Call
from kamigym.engine.commits import add_commit, check_room_for, fresh_id
from kamigym.engine.equipment import unequip
from kamigym.engine.marks import count, mark_of, raise_mark
from kamigym.engine.refusals import Refusal
from kamigym.engine.roster import check_unbound, hand_over
from kamigym.engine.vitals import can_sync, sync
from kamigym.jit.compile import kernel
from kamigym.jit.keccak import new_word
from kamigym.world.rules.codes import NOBODY, NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.full_rows import CommitKind
from kamigym.world.state.world import World

UNCOMMON_EVERY, RARE_EVERY = 20, 100


@kernel
def _next_table(world: World, rules: Rules, account: int) -> int:
    """Its position in `SACRIFICE_TABLES`."""
    pity = mark_of(world, account, rules.pity_mark) + 1
    return 2 if pity % RARE_EVERY == 0 else 1 if pity % UNCOMMON_EVERY == 0 else 0


@kernel
def check_sacrifice(world: World, rules: Rules, call: Call) -> int:
    account, kami = call.account, world.kamis[call.kamis[0]]
    refusal = check_unbound(world, kami) if kami.owner == account else Refusal.NOT_MINE
    if refusal or kami.state != State.RESTING:
        return refusal or Refusal.MUST_REST
    if not can_sync(rules, kami, 0):
        return Refusal.BAD_BONUS
    has_table = rules.sacrifice_tables[_next_table(world, rules, account)] != NONE
    return check_room_for(world, 1) if has_table else Refusal.UNMODELLED


@kernel
def sacrifice(world: World, rules: Rules, call: Call) -> None:
    account, kami, entity = call.account, world.kamis[call.kamis[0]], new_word()
    table = _next_table(world, rules, account)
    sync(world, rules, kami)
    raise_mark(world, account, rules.pity_mark, 1)
    count(world, rules, account, CounterEvent.SACRIFICED, table, 1)
    fresh_id(world, entity)
    add_commit(
        world, CommitKind.KAMI_SACRIFICE_COMMIT, account, entity, rules.sacrifice_tables[table], kami.index
    )
    unequip(world, rules, kami)
    hand_over(world, rules, kami, NOBODY)
    kami.state, kami.health = State.DEAD, 0
