"""Moving a world's clock, through the rivals' visits and the scenario's events or hidden changes."""

import math

from kamigym.engine.kami_market import find_floor, has_expired
from kamigym.engine.stats import refresh
from kamigym.jit.compile import inlined, kernel
from kamigym.population.alarms import notice_agents
from kamigym.population.crowd import Crowd
from kamigym.population.kami_dealers import run_dealers
from kamigym.population.schedule import run_rivals
from kamigym.sim.drift import make_change
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.offchain import DriftKind
from kamigym.world.state.world import World


@inlined
def rules_of(world: World, rules_at: int) -> Rules:
    """The worlds of a batch may be in different eras, so the rules of each era lie at this address."""
    return as_rules(rules_at + world.rules_offset)


@kernel
def reserves_at(musu: int, shards: int, musu_per_shard: float) -> tuple[int, int]:
    """A pool's reserves after a trade that moves it to this price."""
    depth = math.sqrt(float(musu) * float(shards) / musu_per_shard)
    return max(1, round(depth * musu_per_shard)), max(1, round(depth))


@kernel
def _change_rules(world: World, rules_at: int, rules_offset: int) -> None:
    world.rules_offset = rules_offset
    for kami in world.kamis:
        refresh(world, rules_of(world, rules_at), kami)


@kernel
def _start_era(world: World, rules_at: int, crowd: Crowd) -> None:
    era = crowd.eras[world.era]
    world.era, world.next_era_at = world.era + 1, 0
    if world.era < len(crowd.eras):
        world.next_era_at = world.now + crowd.eras[world.era].starts_after_s - era.starts_after_s
    _change_rules(world, rules_at, era.rules_offset)
    if era.musu_per_shard:
        reserves = world.pools[rules_of(world, rules_at).cash_pool].reserves
        world.fair_price = era.musu_per_shard
        reserves[0], reserves[1] = reserves_at(reserves[0], reserves[1], era.musu_per_shard)


@kernel
def end_of_wait(now: int, ends_at: int, seconds: int) -> int:
    """The clock stops at the horizon, so that every episode is equally long."""
    return min(now + seconds, ends_at) if now < ends_at else now + seconds


@kernel
def move_clock(world: World, rules_at: int, crowd: Crowd, seconds: int) -> None:
    until = end_of_wait(world.now, world.ends_at, seconds)
    notice_agents(world, rules_of(world, rules_at), crowd)
    while True:
        era_comes = 0 < world.next_era_at <= until
        stop = world.next_era_at if era_comes else until
        if crowd.idle:
            world.now = stop
        else:
            run_rivals(world, rules_of(world, rules_at), crowd, stop)
            if 0 < world.dealers_due_at <= stop:
                run_dealers(world, rules_of(world, rules_at))
        if has_expired(world.floor_expires_at, stop):
            find_floor(world)
        if not era_comes:
            return
        if not world.drift.hides:
            _start_era(world, rules_at, crowd)
        elif make_change(world, crowd) == DriftKind.PATCH:
            _change_rules(world, rules_at, world.drift.patch * crowd.rules_bytes)
