"""Drawing accounts and kamis for a new world."""

from kamigym.engine.accounts import open_account
from kamigym.engine.derive import join_owner
from kamigym.engine.inventory import credit
from kamigym.engine.skills import learn, level_cost_xp
from kamigym.engine.stats import refresh
from kamigym.jit.compile import kernel
from kamigym.jit.random import between
from kamigym.population.crowd import Crowd, Group
from kamigym.world.codes import Stat, State
from kamigym.world.layout import Kami
from kamigym.world.rules import Rules, Span
from kamigym.world.ruleset import TRAIT_KINDS
from kamigym.world.state import World

_BASE_STATS = (50, 10, 10, 10, 0)  # in the order of `Stat`
_KINDS, _HAND, _BODY = len(TRAIT_KINDS), TRAIT_KINDS.index("hand"), TRAIT_KINDS.index("body")
_ROW_BITS = 12


@kernel
def pick(world: World, span: Span) -> int:
    return between(world.random, span.start, span.stop - 1)


@kernel
def _draw_traits(
    world: World, rules: Rules, crowd: Crowd, kami: Kami, best_of: int, prized_stat: int
) -> None:
    best_rows, best_score = 0, -1
    for _ in range(best_of):
        rows, score = 0, 0  # the five rows, packed
        for kind in range(_KINDS):
            row = int(crowd.tickets[pick(world, crowd.lotteries[kind])].trait)
            rows |= row << (_ROW_BITS * kind)
            stats = rules.traits[row].stats
            score += 20 * stats[prized_stat] + 10 * stats[Stat.POWER] + stats[Stat.HEALTH]
        if score > best_score:
            best_rows, best_score = rows, score
    for stat in range(len(_BASE_STATS)):
        kami.stats[stat].base = _BASE_STATS[stat]
    for kind in range(_KINDS):
        trait = rules.traits[(best_rows >> (_ROW_BITS * kind)) & (2**_ROW_BITS - 1)]
        kami.traits[kind] = trait.index
        for stat in range(len(_BASE_STATS)):
            kami.stats[stat].base += trait.stats[stat]
        if kind == _HAND:
            kami.hand = trait.affinity
        elif kind == _BODY:
            kami.body = trait.affinity
    kami.stats[Stat.SLOTS].current = kami.stats[Stat.SLOTS].base


@kernel
def _draw_kami(world: World, rules: Rules, crowd: Crowd, group: Group, kami: Kami) -> None:
    build = crowd.builds[pick(world, group.builds)]
    _draw_traits(world, rules, crowd, kami, group.best_of, Stat.VIOLENCE if build.hunts else Stat.HARMONY)
    kami.level = kami.skill_points = between(world.random, group.level[0], group.level[1])
    kami.xp = 0 if kami.level == 1 else between(world.random, 0, level_cost_xp(rules, kami) - 1)
    for row in range(build.lessons.start, build.lessons.stop):
        lesson = crowd.lessons[row]
        learn(world, rules, kami, lesson.skill, min(lesson.levels, kami.skill_points))
    refresh(world, rules, kami)
    kami.state, kami.health, kami.synced_at = State.RESTING, kami.max_health, world.now


@kernel
def draw_players(world: World, rules: Rules, crowd: Crowd) -> None:
    """Fill the rows of an empty world, group after group. The agent's account is row 0."""
    account, first_kami = 0, 0
    for number in range(len(crowd.groups)):
        group = crowd.groups[number]
        for _ in range(group.accounts):
            open_account(world, rules, world.accounts[account])
            world.accounts[account].room = crowd.rooms[pick(world, group.rooms)].room
            for row in range(group.items.start, group.items.stop):
                if crowd.items[row].amount:
                    credit(world, account, crowd.items[row].row, crowd.items[row].amount)
            for row in range(first_kami + group.kamis - 1, first_kami - 1, -1):
                kami = world.kamis[row]
                kami.index, kami.owner = row + 1, account
                _draw_kami(world, rules, crowd, group, kami)
                join_owner(world, kami)
            if account:
                world.minds[account - 1].account, world.minds[account - 1].group = account, number
            account, first_kami = account + 1, first_kami + group.kamis
