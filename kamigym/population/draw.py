"""Drawing accounts and kamis for a new world."""

from kamigym.engine.accounts import open_account
from kamigym.engine.inventory import put
from kamigym.engine.roster import KINDS, TRAIT_ROW_BITS, create_kami, join_owner
from kamigym.engine.skills import learn, level_cost_xp
from kamigym.engine.stats import refresh
from kamigym.jit.compile import kernel
from kamigym.jit.random import Stream, between
from kamigym.population.crowd import Crowd, Group
from kamigym.world.rules.codes import Stat
from kamigym.world.rules.compiled import Rules, Span
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World


@kernel
def pick(world: World, span: Span) -> int:
    return between(world.random, span.start, span.stop - 1)


@kernel
def draw_traits(stream: Stream, rules: Rules, crowd: Crowd, best_of: int, prized_stat: int) -> int:
    """The five rows, packed."""
    best_rows, best_score = 0, -1
    for _ in range(best_of):
        rows, score = 0, 0
        for kind in range(KINDS):
            lottery = crowd.lotteries[kind]
            row = int(crowd.tickets[between(stream, lottery.start, lottery.stop - 1)].trait)
            rows |= row << (TRAIT_ROW_BITS * kind)
            stats = rules.traits[row].stats
            score += 20 * stats[prized_stat] + 10 * stats[Stat.POWER] + stats[Stat.HEALTH]
        if score > best_score:
            best_rows, best_score = rows, score
    return best_rows


@kernel
def teach(world: World, rules: Rules, crowd: Crowd, build: int, kami: Kami) -> None:
    """Spend a new kami's skill points, and leave it fully rested."""
    for row in range(crowd.builds[build].lessons.start, crowd.builds[build].lessons.stop):
        if not kami.skill_points:
            break
        lesson = crowd.lessons[row]
        learn(world, rules, kami, lesson.skill, min(lesson.levels, kami.skill_points))
    refresh(world, rules, kami)
    kami.health, kami.synced_at = kami.max_health, world.now


@kernel
def _draw_kami(world: World, rules: Rules, crowd: Crowd, group: Group, kami: Kami) -> None:
    build = pick(world, group.builds)
    prized_stat = Stat.VIOLENCE if crowd.builds[build].hunts else Stat.HARMONY
    create_kami(world, rules, kami, draw_traits(world.random, rules, crowd, group.best_of, prized_stat))
    kami.level = kami.skill_points = between(world.random, group.level[0], group.level[1])
    kami.xp = 0 if kami.level == 1 else between(world.random, 0, level_cost_xp(rules, kami) - 1)
    teach(world, rules, crowd, build, kami)


@kernel
def draw_players(world: World, rules: Rules, crowd: Crowd) -> None:
    """Fill the rows of an empty world, group after group. The agents have the first accounts."""
    account, first_kami = 0, 0
    for number in range(len(crowd.groups)):
        group = crowd.groups[number]
        for _ in range(group.accounts):
            open_account(world, rules, world.accounts[account])
            world.accounts[account].room = crowd.rooms[pick(world, group.rooms)].room
            for row in range(group.items.start, group.items.stop):
                if crowd.items[row].amount:
                    put(world, account, crowd.items[row].row, crowd.items[row].amount)
            kamis = crowd.sizes[account].kamis
            for row in range(first_kami + kamis - 1, first_kami - 1, -1):
                kami = world.kamis[row]
                kami.index, kami.owner = row + 1, account
                _draw_kami(world, rules, crowd, group, kami)
                join_owner(world, kami)
            if number:
                mind = world.minds[account - len(world.ledgers)]
                mind.account, mind.group = account, number
            account, first_kami = account + 1, first_kami + kamis
