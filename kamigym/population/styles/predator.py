"""A rival who looks at other players' kamis, walks to one that it can kill, and kills it."""

from kamigym.engine.accounts import stamina_now
from kamigym.engine.call import add_kami, begin, new_call
from kamigym.engine.harvest import check_node
from kamigym.engine.liquidation import threshold
from kamigym.engine.vitals import health_now, project
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.random import between
from kamigym.jit.wide import div, never_inline
from kamigym.population.crowd import Group
from kamigym.population.errands import restock, train, treat, walk
from kamigym.population.sending import send, send_claim, send_start
from kamigym.population.styles import Gap, RivalStyle
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, ItemGroup, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_MAX_MEALS = 4
_REACTION_S = 5, 60


@inlined
def _consider(world: World, rules: Rules, mind: Mind, victim: Kami, best_rank: int) -> int:
    """Make this harvester the prey if it carries more and we could kill it. Returns the best rank."""
    if victim.owner == mind.account:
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
def _scouted_kamis(world: World) -> int:
    return world.scouted_kamis or len(world.kamis)


@kernel
def _scout(world: World, rules: Rules, group: Group, mind: Mind) -> None:
    """Look for prey within walking range: where it was found last time, and in a random run of the kamis."""
    account, best_rank = world.accounts[mind.account], NONE
    reach = div(stamina_now(world, rules, account), rules.move_stamina)
    ground = rules.rooms[mind.home].node
    if group.stalks and ground != NONE and rules.moves[account.room, mind.home] <= reach:
        best_rank = _look_around(world, rules, mind, ground)
    rows, room = _scouted_kamis(world), account.room
    row, mind.first_read = mind.first_read, between(world.random, 0, rows - 1)
    for _ in range(min(group.scouts, rows)):
        victim = world.kamis[row]
        row = row + 1 if row + 1 < rows else 0
        if victim.state == State.HARVESTING and rules.moves[room, rules.nodes[victim.node].room] <= reach:
            best_rank = _consider(world, rules, mind, victim, best_rank)
    if mind.prey != NONE:
        mind.home = rules.nodes[world.kamis[mind.prey].node].room


@kernel
def _heal(world: World, rules: Rules, mind: Mind, kami: Kami, fraction: float) -> None:
    for _ in range(_MAX_MEALS):
        fit = health_now(world, rules, kami) > fraction * kami.max_health
        if fit or not treat(world, rules, mind, kami, ItemGroup.FOOD):
            return


@kernel
def _strike(world: World, rules: Rules, mind: Mind) -> bool:
    never_inline()
    call = new_call()
    begin(call, Verb.LIQUIDATE, mind.account, NONE)
    add_kami(call, mind.prey)
    add_kami(call, mind.killer)
    return send(world, rules, call)


@kernel
def _pursue(world: World, rules: Rules, mind: Mind) -> bool:
    """Take the next step against the prey. False if it has got away."""
    victim, killer = world.kamis[mind.prey], world.kamis[mind.killer]
    if victim.state != State.HARVESTING or not walk(
        world, rules, mind.account, rules.nodes[victim.node].room
    ):
        return False
    if world.now < killer.ready_at:
        return True
    _heal(world, rules, mind, killer, mind.stop_at)
    if killer.state != State.HARVESTING:
        return send_start(world, rules, killer, health_now(world, rules, killer), victim.node)
    if not _strike(world, rules, mind):
        return False
    mind.prey = NONE
    _look_around(world, rules, mind, victim.node)
    return True


@kernel
def _withdraw(world: World, rules: Rules, mind: Mind) -> bool:
    """Bring every kami back to rest. False if one is still out."""
    all_back, row = True, world.accounts[mind.account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.state == State.DEAD:
            treat(world, rules, mind, kami, ItemGroup.REVIVE)
        elif kami.state == State.RESTING:
            train(world, rules, kami)
        elif kami.state == State.HARVESTING and walk(world, rules, mind.account, rules.nodes[kami.node].room):
            _heal(world, rules, mind, kami, 0)
            send_claim(world, rules, kami, Verb.STOP)
        all_back &= kami.state != State.HARVESTING
        row = kami.next_owned
    return all_back


@kernel
def _hunt(world: World, rules: Rules, group: Group, mind: Mind) -> bool:
    """True while a hunt is on."""
    if mind.prey != NONE and _pursue(world, rules, mind):
        return True
    was_hunting, mind.prey = mind.killer != NONE, NONE
    all_back, mind.killer = _withdraw(world, rules, mind), NONE
    if mind.ran_out:
        restock(world, rules, mind)
    if was_hunting or not all_back:
        return False
    _scout(world, rules, group, mind)
    return mind.prey != NONE and _pursue(world, rules, mind)


@kernel
def _visit(world: World, rules: Rules, group: Group, mind: Mind) -> Gap:
    if _hunt(world, rules, group, mind):  # it comes back as soon as cooldowns allow
        return rules.cooldown_s + _REACTION_S[0], rules.cooldown_s + _REACTION_S[1], 1.0
    return group.visit_s[0], group.visit_s[1], mind.pace


@kernel
def _paced_gap_s(group: Group) -> int:
    return group.visit_s[1]


@kernel
def _begin(world: World, rules: Rules, group: Group, mind: Mind) -> None:
    mind.first_read = between(world.random, 0, _scouted_kamis(world) - 1)


@kernel
def _follow(world: World, rules: Rules, group: Group, mind: Mind, room: int) -> None:
    mind.home = room


STYLE = RivalStyle(_visit, _paced_gap_s, _begin, _follow, hunts=True)
