"""A rival who looks at other players' kamis, walks to one that it can kill, and kills it."""

from kamigym.engine.accounts import stamina_now
from kamigym.engine.call import add_kami, begin, new_call
from kamigym.engine.harvest import check_node
from kamigym.engine.liquidation import threshold
from kamigym.engine.vitals import health_now, project
from kamigym.jit.compile import kernel
from kamigym.jit.random import between
from kamigym.population.crowd import Group
from kamigym.population.errands import restock, send, tell, train, treat, walk
from kamigym.transactions.base import Verb
from kamigym.world.codes import NONE, ItemGroup, State
from kamigym.world.layout import Kami
from kamigym.world.offchain import Mind
from kamigym.world.rules import Rules
from kamigym.world.state import World

_MAX_MEALS = 4


@kernel
def _prize(world: World, rules: Rules, killer: Kami, victim: Kami) -> int:
    """The bounty of a rival's kami that the killer could liquidate, else NONE."""
    if victim.state != State.HARVESTING or victim.owner == killer.owner:
        return NONE
    health, bounty = project(rules, victim, world.now)
    return bounty if health < threshold(rules, killer, victim) else NONE


@kernel
def _richest_prey(world: World, rules: Rules, killer: Kami, node: int) -> int:
    best, best_prize, row = NONE, NONE, world.nodes[node].first_kami
    while row != NONE:
        prize = _prize(world, rules, killer, world.kamis[row])
        if prize > best_prize or (prize == best_prize and row < best):
            best, best_prize = row, prize
        row = world.kamis[row].next_on_node
    return best


@kernel
def _heal(world: World, rules: Rules, mind: Mind, kami: Kami) -> None:
    for _ in range(_MAX_MEALS):
        fit = health_now(world, rules, kami) > mind.stop_at * kami.max_health
        if fit or not treat(world, rules, kami, ItemGroup.FOOD):
            return


@kernel
def _strike(world: World, rules: Rules, mind: Mind, killer: Kami) -> bool:
    """Kill on the node of the account's room, or get ready to. True if there is reason to stay."""
    node = rules.rooms[world.accounts[mind.account].room].node
    if killer.state == State.DEAD:
        treat(world, rules, killer, ItemGroup.REVIVE)
    prey = NONE if node == NONE else _richest_prey(world, rules, killer, node)
    if killer.state == State.RESTING:
        train(world, rules, killer)
        if prey == NONE or check_node(world, rules, killer, node):
            return False
        _heal(world, rules, mind, killer)
        return tell(world, rules, Verb.START, killer, node)
    if killer.state != State.HARVESTING:
        return False
    if world.now < killer.ready_at:
        return True
    _heal(world, rules, mind, killer)
    if prey != NONE:
        call = new_call()
        begin(call, Verb.LIQUIDATE, mind.account, NONE)
        add_kami(call, prey)
        add_kami(call, killer.row)
        if send(world, rules, call):
            return True
    tell(world, rules, Verb.STOP, killer, NONE)
    return False


@kernel
def _scout(world: World, rules: Rules, group: Group, mind: Mind) -> int:
    """The room of the richest prey within walking range, among a random sample of all kamis."""
    account = world.accounts[mind.account]
    reach = stamina_now(world, rules, account) // max(rules.move_stamina, 1)
    best_room, best_prize = NONE, NONE
    for _ in range(group.scouts):
        victim = world.kamis[between(world.random, 0, len(world.kamis) - 1)]
        if victim.state != State.HARVESTING or rules.moves[account.room, rules.nodes[victim.node].room] > reach:
            continue
        row = account.first_kami
        while row != NONE:
            killer = world.kamis[row]
            prize = _prize(world, rules, killer, victim) if killer.state == State.RESTING else NONE
            if prize > best_prize and not check_node(world, rules, killer, victim.node):
                best_room, best_prize = rules.nodes[victim.node].room, prize
            row = killer.next_owned
    return best_room


@kernel
def _hunt_here(world: World, rules: Rules, mind: Mind) -> tuple[bool, int]:
    """Whether to stay, and the room of a kami that is still harvesting."""
    stays, camp, row = False, NONE, world.accounts[mind.account].first_kami
    while row != NONE:
        killer = world.kamis[row]
        stays |= _strike(world, rules, mind, killer)
        if killer.state == State.HARVESTING:
            camp = rules.nodes[killer.node].room
        row = killer.next_owned
    return stays, camp


@kernel
def visit_hunt(world: World, rules: Rules, group: Group, mind: Mind) -> bool:
    """True while a hunt is on, and the next visit should come as soon as cooldowns allow."""
    if world.accounts[mind.account].first_kami == NONE:
        return False
    stays, camp = _hunt_here(world, rules, mind)
    if stays:
        return True
    restock(world, rules, mind.account)
    goal = camp if camp != NONE else _scout(world, rules, group, mind)
    return goal != NONE and walk(world, rules, mind.account, goal) and _hunt_here(world, rules, mind)[0]
