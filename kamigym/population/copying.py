"""Taking over a better player's habits. Of an agent, a rival copies only what the chain shows."""

from kamigym.jit.compile import kernel
from kamigym.jit.random import uniform
from kamigym.population.errands import seen_at
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import QUICKEST_PACE, SLOWEST_PACE, Mind
from kamigym.world.state.world import World

STEP = 0.5  # of the way toward a better player's habit
LOWEST_STOP = 0.05
_WHIM = 0.05


@kernel
def _toward(world: World, habit: float, model: float, lowest: float, highest: float) -> float:
    return min(max(habit + STEP * (model - habit) + _WHIM * (2 * uniform(world.random) - 1), lowest), highest)


@kernel
def stops_at(world: World, account: int, otherwise: float) -> float:
    """The mean health that the account's resting kamis came back with, as the chain still shows it."""
    total, count, row = 0.0, 0, world.accounts[account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.state == State.RESTING and kami.synced_at == kami.harvest_synced_at:
            total, count = total + kami.health / max(kami.max_health, 1), count + 1
        row = kami.next_owned
    return total / count if count else otherwise


@kernel
def copy_agent(world: World, rules: Rules, mind: Mind, agent: int) -> int:
    """Returns the model's room, as the next does."""
    mind.stop_at = _toward(world, mind.stop_at, stops_at(world, agent, mind.stop_at), LOWEST_STOP, 1)
    return seen_at(world, rules, agent)


@kernel
def copy_rival(world: World, mind: Mind, other: Mind, slower: float) -> int:
    """`slower` is how much longer the gaps are that the other's pace stretches."""
    mind.stop_at = _toward(world, mind.stop_at, other.stop_at, LOWEST_STOP, 1)
    mind.feed_chance = _toward(world, mind.feed_chance, other.feed_chance, 0, 1)
    mind.pace = _toward(world, mind.pace, other.pace * slower, QUICKEST_PACE, SLOWEST_PACE)
    return other.home
