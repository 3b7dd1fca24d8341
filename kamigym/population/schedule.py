"""When rivals act. They sleep in a queue, so a step costs only the visits that fall inside it."""

from kamigym.jit.compile import entry, kernel
from kamigym.jit.random import between, uniform
from kamigym.jit.store import Block
from kamigym.population.crowd import Crowd, Style, as_crowd
from kamigym.population.harvester import visit_harvest
from kamigym.population.predator import scouted_kamis, visit_hunt
from kamigym.world.codes import NONE, BonusType, State
from kamigym.world.lookahead import warm_visit
from kamigym.world.offchain import Mind
from kamigym.world.rules import Rules, as_rules
from kamigym.world.state import World, as_world

_REACTION_S = 5, 60


@kernel
def _sink(world: World, position: int, at: int, mind: int) -> None:
    """Put a wake-up at `position` of the heap, or as far below it as it belongs."""
    heap = world.wake_ups
    while 2 * position + 1 < len(heap):
        child = 2 * position + 1
        child += child + 1 < len(heap) and heap[child + 1].at < heap[child].at
        if heap[child].at >= at:
            break
        heap[position].at, heap[position].mind = heap[child].at, heap[child].mind
        position = child
    heap[position].at, heap[position].mind = at, mind


@kernel
def _warm_second_visit(world: World, until: int) -> None:
    heap = world.wake_ups
    if len(heap) > 2:
        second = heap[1 + (heap[2].at < heap[1].at)]
        if second.at <= until:
            warm_visit(world, world.minds[second.mind])


@kernel
def run_rivals(world: World, rules: Rules, crowd: Crowd, until: int) -> None:
    """Move the clock to `until`. A visit's transactions share its second, as blocks may."""
    while len(world.wake_ups) and world.wake_ups[0].at <= until:
        world.now, row = world.wake_ups[0].at, world.wake_ups[0].mind
        mind = world.minds[row]
        group = crowd.groups[mind.group]
        _warm_second_visit(world, until)
        soonest_s, latest_s = group.visit_s[0], group.visit_s[1]
        if group.style == Style.PREDATOR:
            if visit_hunt(world, rules, group, mind):
                soonest_s, latest_s = rules.cooldown_s + _REACTION_S[0], rules.cooldown_s + _REACTION_S[1]
        elif visit_harvest(world, rules, group, mind):
            soonest_s, latest_s = group.harvest_s[0], group.harvest_s[1]
        _sink(world, 0, world.now + between(world.random, soonest_s, latest_s), row)
    world.now = until


@entry
def run_next_visits(world_block: Block, rules_block: Block, crowd_block: Block) -> None:
    """Move the clock to the next second at which rivals wake, and let them act."""
    world = as_world(world_block)
    run_rivals(world, as_rules(rules_block), as_crowd(crowd_block), world.wake_ups[0].at)


@kernel
def _guess_group(world: World, crowd: Crowd, mind: Mind) -> int:
    """A random group, by size, among those of the style that the account's first kami suggests."""
    first = world.accounts[mind.account].first_kami
    hunts = first != NONE and world.kamis[first].bonus[BonusType.ATK_THRESHOLD_SHIFT] > 0
    chosen, seen = 1, 0
    for number in range(1, len(crowd.groups)):
        group = crowd.groups[number]
        if (group.style == Style.PREDATOR) == hunts:
            seen += group.accounts
            if uniform(world.random) * seen < group.accounts:
                chosen = number
    return chosen


@kernel
def _seen_at(world: World, rules: Rules, account: int) -> int:
    """The room where the account's kamis harvest or last harvested, else the one that it is in."""
    room, row = int(world.accounts[account].room), world.accounts[account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.node != NONE:
            room = rules.nodes[kami.node].room
        row = NONE if kami.state == State.HARVESTING else kami.next_owned
    return room


@kernel
def draw_minds(world: World, rules: Rules, crowd: Crowd, guess_groups: bool) -> None:
    """Give each rival its habits and its first visit, from public state and the random stream alone."""
    for row in range(len(world.minds) - 1, -1, -1):
        mind = world.minds[row]
        if guess_groups:
            mind.group = _guess_group(world, crowd, mind)
        group = crowd.groups[mind.group]
        mind.first_owned = mind.first_read = world.accounts[mind.account].first_kami
        if group.style == Style.PREDATOR:
            mind.first_read = between(world.random, 0, scouted_kamis(world) - 1)
        mind.prey = mind.killer = mind.supplies[0] = mind.supplies[1] = NONE
        mind.home = _seen_at(world, rules, mind.account)
        mind.stop_at = group.stop_at[0] + uniform(world.random) * (group.stop_at[1] - group.stop_at[0])
        _sink(world, row, world.now + between(world.random, 1, group.visit_s[1]), row)
