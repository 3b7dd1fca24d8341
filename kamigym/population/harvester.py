"""A rival who keeps its kamis on one node, and looks in on them now and then."""

from kamigym.engine.vitals import health_now
from kamigym.jit.compile import kernel
from kamigym.jit.random import uniform
from kamigym.population.crowd import Group
from kamigym.population.errands import restock, tell, train, treat, walk
from kamigym.transactions.base import Verb
from kamigym.world.codes import NONE, ItemGroup, State
from kamigym.world.layout import Kami
from kamigym.world.offchain import Mind
from kamigym.world.rules import Rules
from kamigym.world.state import World

RESTED = 0.85


@kernel
def _tend(world: World, rules: Rules, group: Group, mind: Mind, kami: Kami) -> None:
    health = health_now(world, rules, kami)
    if kami.state == State.DEAD:
        treat(world, rules, kami, ItemGroup.REVIVE)
    elif kami.state == State.RESTING:
        train(world, rules, kami)
        if health >= RESTED * kami.max_health:
            tell(world, rules, Verb.START, kami, rules.rooms[mind.home].node)
    elif health >= mind.stop_at * kami.max_health:
        if uniform(world.random) < group.collect_chance:
            tell(world, rules, Verb.COLLECT, kami, NONE)
    else:
        keeps_going = uniform(world.random) < group.feed_chance
        fed = (keeps_going or health == 0) and treat(world, rules, kami, ItemGroup.FOOD)
        if not (fed and keeps_going):
            tell(world, rules, Verb.STOP, kami, NONE)


@kernel
def visit_harvest(world: World, rules: Rules, group: Group, mind: Mind) -> None:
    if not walk(world, rules, mind.account, mind.home):
        return
    row = world.accounts[mind.account].first_kami
    while row != NONE:
        _tend(world, rules, group, mind, world.kamis[row])
        row = world.kamis[row].next_owned
    restock(world, rules, mind.account)
