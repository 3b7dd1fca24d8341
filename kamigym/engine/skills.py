"""Levels, skills and respec."""

from kamigym.engine.bonuses import add_levels
from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.effects import affect_kami
from kamigym.engine.inventory import balance, debit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import refresh
from kamigym.engine.vitals import can_sync, check_mine_in, sync
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World


@kernel
def level_cost_xp(rules: Rules, kami: Kami) -> int:
    return rules.levels[min(kami.level, len(rules.levels) - 1)].cost_xp


@kernel
def check_pupil(rules: Rules, account: int, kami: Kami) -> int:
    """What levelling and learning both need."""
    refusal = check_mine_in(account, kami, State.RESTING)
    return Refusal.BAD_BONUS if not refusal and not can_sync(rules, kami, 0) else refusal


@kernel
def check_level_up(rules: Rules, account: int, kami: Kami) -> int:
    refusal = check_pupil(rules, account, kami)
    return Refusal.NEEDS_XP if not refusal and kami.xp < level_cost_xp(rules, kami) else refusal


@kernel
def check_level_call(world: World, rules: Rules, call: Call) -> int:
    return check_level_up(rules, call.account, world.kamis[call.kamis[0]])


@kernel
def level_up(world: World, rules: Rules, call: Call) -> None:
    kami = world.kamis[call.kamis[0]]
    sync(world, rules, kami)
    kami.xp -= level_cost_xp(rules, kami)
    kami.level += 1
    kami.skill_points += 1
    kami.version += 1
    count(world, rules, kami.owner, CounterEvent.LEVELLED, 0, 1)


@kernel
def check_prerequisites(world: World, rules: Rules, kami: Kami, row: int) -> int:
    """Whether the kami could learn this skill next, if it had the points."""
    skill = rules.skills[row]
    if not skill.modelled:
        return Refusal.UNMODELLED
    if world.skills[kami.row, row] >= skill.max_level or max(0, kami.bonus[skill.tree]) < skill.tree_points:
        return Refusal.SKILL_CONDITIONS
    return check_conditions(world, rules, skill.conditions, kami.owner, kami.row, Refusal.SKILL_CONDITIONS)


@kernel
def check_upgrade(world: World, rules: Rules, account: int, kami: Kami, row: int) -> int:
    refusal = check_pupil(rules, account, kami) or check_prerequisites(world, rules, kami, row)
    return Refusal.SKILL_CONDITIONS if not refusal and kami.skill_points < rules.skills[row].cost else refusal


@kernel
def check_upgrade_call(world: World, rules: Rules, call: Call) -> int:
    if call.index == NONE or call.kamis[0] == NONE:
        return Refusal.NO_SKILL if call.index == NONE else Refusal.NOT_A_SKILL_HOLDER
    return check_upgrade(world, rules, call.account, world.kamis[call.kamis[0]], call.index)


@kernel
def learn(world: World, rules: Rules, kami: Kami, row: int, levels: int) -> None:
    """Buy levels of a skill, or return them if negative. The caller refreshes the kami."""
    kami.skill_points -= rules.skills[row].cost * levels
    world.skills[kami.row, row] += levels
    add_levels(rules, kami, rules.skills[row].bonuses, levels)


@kernel
def upgrade(world: World, rules: Rules, call: Call) -> None:
    kami = world.kamis[call.kamis[0]]
    sync(world, rules, kami)
    learn(world, rules, kami, call.index, 1)
    count(world, rules, kami.owner, CounterEvent.LEARNED, 0, 1)
    refresh(world, rules, kami)


@kernel
def check_respec(world: World, rules: Rules, account: int, kami: Kami) -> int:
    refusal = check_mine_in(account, kami, State.RESTING)
    if not refusal and balance(world, account, rules.respec_potion) < 1:
        return Refusal.NOT_ENOUGH
    return Refusal.UNMODELLED if not refusal and not rules.items[rules.respec_potion].modelled else refusal


@kernel
def check_respec_call(world: World, rules: Rules, call: Call) -> int:
    return check_respec(world, rules, call.account, world.kamis[call.kamis[0]])


@kernel
def respec(world: World, rules: Rules, call: Call) -> None:
    kami = world.kamis[call.kamis[0]]
    debit(world, kami.owner, rules.respec_potion, 1)
    count(world, rules, kami.owner, CounterEvent.FED, rules.respec_potion, 1)
    affect_kami(world, rules, kami, rules.items[rules.respec_potion].effects)
    for row in range(len(rules.skills)):
        learn(world, rules, kami, row, -world.skills[kami.row, row])
    refresh(world, rules, kami)
    sync(world, rules, kami)  # last, so the pending rest is paid without the skills
