"""Making a new world from a template and a seed."""

from kamigym.engine.accounts import FIRST_ROOM
from kamigym.engine.conditions import PHASE_S, PHASES
from kamigym.jit.compile import kernel
from kamigym.jit.pcg import next_bits
from kamigym.jit.random import between, scramble
from kamigym.meter.ledger import open_books
from kamigym.population.crowd import Crowd
from kamigym.population.draw import draw_players
from kamigym.population.kami_dealers import open_dealerships
from kamigym.population.learning import open_standings
from kamigym.population.market import open_market, open_shops
from kamigym.population.schedule import draw_minds, run_rivals
from kamigym.sim.drift import begin_drift
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Account
from kamigym.world.state.world import World

DERIVED_SEEDS = 2**62
"""Episodes that nobody seeded get seeds from here up, which evaluation never uses."""
_WARM_UP_S = 16 * 3600


@kernel
def following_seed(world: World, agents: int) -> int:
    if agents > 1:
        return (next_bits(world.turn_order) >> 2) & (DERIVED_SEEDS - 1) | DERIVED_SEEDS
    return scramble(world.seed + 1) | DERIVED_SEEDS


@kernel
def _close_account(account: Account) -> None:
    """It keeps its addresses, and looks at the room that it will start in."""
    account.registered, account.room, account.name.size_bytes = False, FIRST_ROOM, 0
    account.name.words[0] = account.name.words[1] = 0
    account.index = account.stamina = account.stamina_base = 0
    account.registered_at = account.stamina_synced_at = 0


@kernel
def start_episode(world: World, rules: Rules, crowd: Crowd, seed: int) -> None:
    """`world` is a copy of the template.

    An empty template gets new players. One that already has players keeps all that is public, and
    only the rivals' intentions are drawn.
    """
    world.seed, world.random.state = seed, scramble(seed)
    world.chance.state = scramble(world.random.state)
    world.dealing.state = scramble(world.chance.state)
    if world.accounts_registered:
        draw_minds(world, rules, crowd)
        open_standings(world, rules)
        return
    horizon_s = world.ends_at - world.now
    world.now += between(world.random, 0, PHASES * PHASE_S - 1)
    draw_players(world, rules, crowd)
    draw_minds(world, rules, crowd)
    run_rivals(world, rules, crowd, world.now + _WARM_UP_S)  # so that the crowd is in mid-play
    open_shops(world, rules, crowd)
    world.rival_transactions, world.ends_at = 0, world.now + horizon_s
    open_market(world, rules, crowd)
    if crowd.dealers:
        open_dealerships(world, rules, crowd)
    for agent in range(len(world.ledgers)):
        if crowd.unregistered:
            _close_account(world.accounts[agent])
        elif world.accounts[agent].first_kami == NONE:
            world.accounts[agent].registered_at = world.now  # a newcomer, with a whole day for the vendor
        open_books(world, rules, agent)
    open_standings(world, rules)
    if len(crowd.eras):
        world.next_era_at = world.now + crowd.eras[0].starts_after_s
    if len(crowd.open_nodes):
        begin_drift(world, rules, crowd)
