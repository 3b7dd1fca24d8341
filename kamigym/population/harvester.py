"""A rival who keeps its kamis on one node, and looks in on them now and then."""

from kamigym.engine.vitals import health_now
from kamigym.jit.compile import kernel
from kamigym.jit.random import uniform
from kamigym.population.crowd import Group
from kamigym.population.errands import headcount, restock, train, treat, walk
from kamigym.population.sending import send_claim, send_start
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, ItemGroup, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

RESTED = 0.85


@kernel
def _send_out(world: World, rules: Rules, mind: Mind, kami: Kami) -> None:
    train(world, rules, kami)
    health = health_now(world, rules, kami)
    if health >= RESTED * kami.max_health:
        send_start(world, rules, kami, health, rules.rooms[mind.home].node)


@kernel
def _tend(world: World, rules: Rules, group: Group, mind: Mind, kami: Kami) -> None:
    health = health_now(world, rules, kami)
    stays = mind.next_home == mind.home
    if stays and health >= mind.stop_at * kami.max_health:
        if uniform(world.random) < group.collect_chance:
            send_claim(world, rules, kami, Verb.COLLECT)
        return
    keeps_going = stays and uniform(world.random) < mind.feed_chance
    fed = (keeps_going or health == 0) and treat(world, rules, mind, kami, ItemGroup.FOOD)
    if not (fed and keeps_going):
        send_claim(world, rules, kami, Verb.STOP)


@kernel
def visit_harvest(world: World, rules: Rules, group: Group, mind: Mind) -> bool:
    """Kamis go out together: none starts while half or more still harvest. True if they are left out."""
    out, owned = headcount(world, mind.account)
    if out == 0:
        mind.home = mind.next_home
    if not walk(world, rules, mind.account, mind.home):
        return True
    left_out, row = 0, world.accounts[mind.account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.state == State.DEAD:
            treat(world, rules, mind, kami, ItemGroup.REVIVE)
        elif kami.state == State.HARVESTING:
            _tend(world, rules, group, mind, kami)
        elif 2 * out < owned and mind.next_home == mind.home:
            _send_out(world, rules, mind, kami)
        left_out, row = left_out + (kami.state == State.HARVESTING), kami.next_owned
    if mind.ran_out:
        restock(world, rules, mind)
    return 2 * left_out >= owned
