"""When rivals act. They sleep in a queue, so a step costs only the visits that fall inside it."""

from kamigym.jit.compile import kernel
from kamigym.jit.random import between, uniform
from kamigym.population.crowd import Crowd
from kamigym.population.errands import seen_at
from kamigym.population.learning import draw_habits, review
from kamigym.population.purse import close_purse, open_purse, trade
from kamigym.population.queue import sink
from kamigym.population.styles.table import HUNTS, begin, visit
from kamigym.population.timing import asleep_for_s
from kamigym.units import DAY_S
from kamigym.world.rules.codes import NONE, BonusType
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Mind
from kamigym.world.state.prefetch import warm_visit
from kamigym.world.state.world import World

_FORGETFUL_PACE = 3


@kernel
def _warm_second_visit(world: World, rules: Rules, until: int) -> None:
    heap = world.wake_ups
    if len(heap) > 2:
        second = heap[1 + (heap[2].at < heap[1].at)]
        if second.at <= until:
            warm_visit(world, rules, world.minds[second.mind])


@kernel
def _visit(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> int:
    """Returns the seconds until the next."""
    group, opening_gas = crowd.groups[mind.group], open_purse(world, rules, crowd, mind)
    soonest_s, latest_s, pace = visit(group.style, world, rules, crowd, mind)
    if world.fair_price and mind.prey == NONE:
        trade(world, rules, group, mind)
    close_purse(world, crowd, mind, opening_gas)
    if world.fair_price:
        review(world, rules, crowd, group, mind)
    if group.forget_chance and uniform(world.random) < group.forget_chance:
        pace *= _FORGETFUL_PACE
    seconds = int(pace * between(world.random, soonest_s, latest_s))
    if group.awake_s < DAY_S and mind.killer == NONE:  # a hunt is finished first
        seconds += asleep_for_s(group, mind, world.now + seconds)
    return seconds


@kernel
def run_rivals(world: World, rules: Rules, crowd: Crowd, until: int) -> None:
    """Move the clock to `until`. A visit's transactions share its second, as blocks may."""
    while len(world.wake_ups) and world.wake_ups[0].at <= until:
        world.now, row = world.wake_ups[0].at, world.wake_ups[0].mind
        _warm_second_visit(world, rules, until)
        sink(world, 0, world.now + _visit(world, rules, crowd, world.minds[row]), row)
    world.now = until


@kernel
def _guess_group(world: World, crowd: Crowd, mind: Mind) -> int:
    """A random group, by size, among those of the style that the account's first kami suggests."""
    first = world.accounts[mind.account].first_kami
    hunts = first != NONE and world.kamis[first].bonus[BonusType.ATK_THRESHOLD_SHIFT] > 0
    chosen, seen = 1, 0
    for number in range(1, len(crowd.groups)):
        group = crowd.groups[number]
        if HUNTS[group.style] == hunts:
            seen += group.accounts
            if uniform(world.random) * seen < group.accounts:
                chosen = number
    return chosen


@kernel
def draw_minds(world: World, rules: Rules, crowd: Crowd) -> None:
    """Give each rival its habits and its first visit, from public state and the random stream alone."""
    for agent in range(len(world.ledgers)):
        world.guilds[agent].number = crowd.groups[0].guild
    for row in range(len(world.minds) - 1, -1, -1):
        mind = world.minds[row]
        if not mind.group:
            mind.group = _guess_group(world, crowd, mind)
        group = crowd.groups[mind.group]
        mind.first_owned = mind.first_read = world.accounts[mind.account].first_kami
        mind.prey = mind.killer = mind.supplies[0] = mind.supplies[1] = NONE
        mind.home = mind.next_home = seen_at(world, rules, mind.account)
        mind.purse_wei, world.guilds[mind.account].number = group.stake_wei, group.guild
        begin(group.style, world, rules, crowd, mind)
        draw_habits(world, group, mind)
        first_at = world.now + between(world.random, 1, group.visit_s[1])
        if group.awake_s < DAY_S:
            mind.day_starts_s = between(world.random, group.day_starts_s[0], group.day_starts_s[1])
            first_at += asleep_for_s(group, mind, first_at)
        sink(world, row, first_at, row)
