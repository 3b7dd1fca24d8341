"""What every rival does who kills."""

from kamigym.engine.call import add_kami, begin, new_call
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import kernel
from kamigym.jit.wide import never_inline
from kamigym.population.errands import train, treat, walk
from kamigym.population.sending import send, send_claim
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, ItemGroup, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_MAX_MEALS = 4


@kernel
def scouted_kamis(world: World) -> int:
    return world.scouted_kamis or len(world.kamis)


@kernel
def heal(world: World, rules: Rules, mind: Mind, kami: Kami, fraction: float) -> None:
    for _ in range(_MAX_MEALS):
        fit = health_now(world, rules, kami) > fraction * kami.max_health
        if fit or not treat(world, rules, mind, kami, ItemGroup.FOOD):
            return


@kernel
def strike(world: World, rules: Rules, killer: Kami, victim: Kami) -> bool:
    never_inline()
    call = new_call()
    begin(call, Verb.LIQUIDATE, killer.owner, NONE)
    add_kami(call, victim.row)
    add_kami(call, killer.row)
    return send(world, rules, call)


@kernel
def withdraw(world: World, rules: Rules, mind: Mind) -> bool:
    """Bring every kami back to rest. False if one is still out."""
    never_inline()
    all_back, row = True, world.accounts[mind.account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.state == State.DEAD:
            treat(world, rules, mind, kami, ItemGroup.REVIVE)
        elif kami.state == State.RESTING:
            train(world, rules, kami)
        elif kami.state == State.HARVESTING and walk(world, rules, mind.account, rules.nodes[kami.node].room):
            heal(world, rules, mind, kami, 0)
            send_claim(world, rules, kami, Verb.STOP)
        all_back &= kami.state != State.HARVESTING
        row = kami.next_owned
    return all_back
