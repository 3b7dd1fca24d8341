"""A rival who keeps its kamis on one node, and looks in on them now and then."""

from kamigym.engine.harvest import check_node
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import kernel
from kamigym.jit.random import uniform
from kamigym.population.copying import copy_agent, copy_rival
from kamigym.population.crowd import Crowd, Group
from kamigym.population.errands import headcount, restock, train, treat, walk
from kamigym.population.sending import send_claim, send_start
from kamigym.population.styles import Gap, RivalStyle
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, ItemGroup, State
from kamigym.world.rules.compiled import UNREACHABLE, Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

RESTED = 0.85
_FOLLOW_CHANCE = 0.5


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
def _visit(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> Gap:
    """Kamis go out together: none starts while half or more still harvest."""
    group, (out, owned) = crowd.groups[mind.group], headcount(world, mind.account)
    while_out = group.harvest_s[0], group.harvest_s[1], mind.pace
    if out == 0:
        mind.home = mind.next_home
    if not walk(world, rules, mind.account, mind.home):
        return while_out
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
    return while_out if 2 * left_out >= owned else (group.visit_s[0], group.visit_s[1], 1.0)


@kernel
def _can_settle(world: World, rules: Rules, mind: Mind, room: int) -> bool:
    node, row = rules.rooms[room].node, world.accounts[mind.account].first_kami
    if node == NONE or rules.nodes[node].item != rules.musu:
        return False
    while row != NONE and not check_node(world, rules, world.kamis[row], node):
        row = world.kamis[row].next_owned
    return row == NONE and rules.moves[mind.home, room] < UNREACHABLE


@kernel
def _imitate(world: World, rules: Rules, crowd: Crowd, mind: Mind, model: int) -> None:
    if model < len(world.ledgers):
        room = copy_agent(world, rules, mind, model)
    else:
        other = world.minds[model - len(world.ledgers)]
        slower = crowd.groups[other.group].harvest_s[1] / crowd.groups[mind.group].harvest_s[1]
        room = copy_rival(world, mind, other, slower)
    if uniform(world.random) < _FOLLOW_CHANCE and _can_settle(world, rules, mind, room):
        mind.next_home = room


STYLE = RivalStyle(_visit, imitate=_imitate, harvests=True)
