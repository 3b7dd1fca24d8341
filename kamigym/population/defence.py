"""How a farmer answers a killer on its node."""

from kamigym.engine.call import begin, new_call
from kamigym.engine.estimates import rested_at
from kamigym.engine.liquidation import threshold
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import kernel
from kamigym.jit.random import uniform
from kamigym.jit.wide import never_inline
from kamigym.population.chores import can_visit
from kamigym.population.combat import strike
from kamigym.population.crowd import Group
from kamigym.population.errands import walk
from kamigym.population.sending import add_claim, send_batch
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_MARGIN = 0.03  # of full health, above the kill line: the default of a public script


@kernel
def _answer(world: World, rules: Rules, group: Group, mind: Mind, intruder: Kami) -> None:
    """Stop the kamis that the intruder could kill. An owner who retaliates also strikes it, if it can."""
    never_inline()
    if intruder.state != State.HARVESTING:
        return
    room, account, stops = rules.nodes[intruder.node].room, world.accounts[mind.account], new_call()
    if not can_visit(rules, account.room, room, mind.home):
        return
    begin(stops, Verb.STOP, mind.account, NONE)
    retaliates, its_health = (
        uniform(world.random) < group.retaliate_chance,
        health_now(world, rules, intruder),
    )
    for place in range(mind.chores.start, mind.chores.stop):
        chore = world.chores[place]
        if chore.room != room:
            continue
        kami = world.kamis[chore.kami]
        if kami.state != State.HARVESTING:
            continue
        health = health_now(world, rules, kami)
        flees = health < threshold(rules, intruder, kami) + _MARGIN * kami.max_health
        fights = retaliates and its_health < threshold(rules, kami, intruder)
        if (flees or fights) and not walk(world, rules, mind.account, room):
            break
        if fights and strike(world, rules, kami, intruder):
            chore.due_at = kami.ready_at  # the recoil may have tired it
            break
        if flees and add_claim(world, rules, stops, kami, health):
            chore.due_at = max(kami.ready_at, rested_at(kami, int(group.start_at_health * kami.max_health)))
            if stops.kami_count == group.batch:
                send_batch(world, stops, 1)
    send_batch(world, stops, 1)


@kernel
def react(world: World, rules: Rules, group: Group, mind: Mind) -> None:
    _answer(world, rules, group, mind, world.kamis[mind.intruder])
    if mind.later_intruder != NONE and mind.later_intruder != mind.intruder:
        _answer(world, rules, group, mind, world.kamis[mind.later_intruder])
    mind.intruder = mind.later_intruder = NONE
