"""A rival who looks at other players' kamis, walks to one that it can kill, and kills it."""

from kamigym.engine.accounts import stamina_now
from kamigym.engine.harvest import check_node
from kamigym.engine.liquidation import threshold
from kamigym.engine.vitals import health_now, project
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.random import between
from kamigym.jit.wide import div, never_inline
from kamigym.population.alarms import are_friends, raise_alarm
from kamigym.population.combat import heal, scouted_kamis, strike, withdraw
from kamigym.population.copying import copy_rival
from kamigym.population.crowd import Crowd, Group
from kamigym.population.errands import restock, walk
from kamigym.population.sending import send_start
from kamigym.population.styles import Gap, RivalStyle
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_REACTION_S = 5, 60


@inlined
def _consider(world: World, rules: Rules, mind: Mind, victim: Kami, best_rank: int) -> int:
    """Make this harvester the prey if it carries more and we could kill it. Returns the best rank."""
    if are_friends(world, mind.account, victim.owner):
        return best_rank
    health, bounty = project(rules, victim, world.now)
    rank = (bounty + 1) * len(world.kamis) - victim.row  # a mirror lists a node's kamis in another order
    row = world.accounts[mind.account].first_kami if rank > best_rank else NONE
    while row != NONE:
        killer = world.kamis[row]
        can_kill = killer.state != State.DEAD and health < threshold(rules, killer, victim)
        if can_kill and not check_node(world, rules, killer, victim.node):
            mind.prey, mind.killer = victim.row, row
            return rank
        row = killer.next_owned
    return best_rank


@kernel
def _look_around(world: World, rules: Rules, mind: Mind, node: int) -> int:
    never_inline()
    row, best_rank = world.nodes[node].first_kami, NONE
    while row != NONE:
        best_rank = _consider(world, rules, mind, world.kamis[row], best_rank)
        row = world.kamis[row].next_on_node
    return best_rank


@kernel
def _scout(world: World, rules: Rules, group: Group, mind: Mind) -> None:
    """Look for prey within walking range: where it was found last time, and in a random run of the kamis."""
    account, best_rank = world.accounts[mind.account], NONE
    reach = div(stamina_now(world, rules, account), rules.move_stamina)
    ground = rules.rooms[mind.home].node
    if group.stalks and ground != NONE and rules.moves[account.room, mind.home] <= reach:
        best_rank = _look_around(world, rules, mind, ground)
    rows, room = scouted_kamis(world), account.room
    row, mind.first_read = mind.first_read, between(world.random, 0, rows - 1)
    for _ in range(min(group.scouts, rows)):
        victim = world.kamis[row]
        row = row + 1 if row + 1 < rows else 0
        if victim.state == State.HARVESTING and rules.moves[room, rules.nodes[victim.node].room] <= reach:
            best_rank = _consider(world, rules, mind, victim, best_rank)
    if mind.prey != NONE:
        mind.home = rules.nodes[world.kamis[mind.prey].node].room


@kernel
def _pursue(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> bool:
    """Take the next step against the prey. False if it has got away."""
    victim, killer = world.kamis[mind.prey], world.kamis[mind.killer]
    if victim.state != State.HARVESTING or not walk(
        world, rules, mind.account, rules.nodes[victim.node].room
    ):
        return False
    if world.now < killer.ready_at:
        return True
    heal(world, rules, mind, killer, mind.stop_at)
    if killer.state != State.HARVESTING:
        has_started = send_start(world, rules, killer, health_now(world, rules, killer), victim.node)
        if has_started:
            raise_alarm(world, rules, crowd, killer, NONE)
        return has_started
    if not strike(world, rules, killer, victim):
        return False
    mind.prey = NONE
    _look_around(world, rules, mind, victim.node)
    return True


@kernel
def _hunt(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> bool:
    """True while a hunt is on."""
    if mind.prey != NONE and _pursue(world, rules, crowd, mind):
        return True
    was_hunting, mind.prey = mind.killer != NONE, NONE
    all_back, mind.killer = withdraw(world, rules, mind), NONE
    if mind.ran_out:
        restock(world, rules, mind)
    if was_hunting or not all_back:
        return False
    _scout(world, rules, crowd.groups[mind.group], mind)
    return mind.prey != NONE and _pursue(world, rules, crowd, mind)


@kernel
def _visit(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> Gap:
    if _hunt(world, rules, crowd, mind):  # it comes back as soon as cooldowns allow
        return rules.cooldown_s + _REACTION_S[0], rules.cooldown_s + _REACTION_S[1], 1.0
    group = crowd.groups[mind.group]
    return group.visit_s[0], group.visit_s[1], mind.pace


@kernel
def _begin(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> None:
    mind.first_read = between(world.random, 0, scouted_kamis(world) - 1)


@kernel
def _imitate(world: World, rules: Rules, crowd: Crowd, mind: Mind, model: int) -> None:
    other = world.minds[model - len(world.ledgers)]
    slower = crowd.groups[other.group].visit_s[1] / crowd.groups[mind.group].visit_s[1]
    mind.home = copy_rival(world, mind, other, slower)


STYLE = RivalStyle(_visit, _begin, _imitate, hunts=True)
