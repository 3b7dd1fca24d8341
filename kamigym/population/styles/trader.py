"""A trader from outside, who keeps the pool at a price that wanders."""

import math

from kamigym.engine.inventory import balance
from kamigym.engine.stats import HOUR_S
from kamigym.jit.compile import kernel
from kamigym.jit.random import scramble
from kamigym.population.crowd import Crowd
from kamigym.population.purse import pool_price, swap
from kamigym.population.styles import Gap, RivalStyle
from kamigym.units import MAX_POOL_SHARDS
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_LEAST_GAIN = 0.005  # a little more than the pool's fee
_MOST_HOURS = 24 * 400
_FURTHEST_DRIFT = 3.0
_DEEPEST_SHARDS = MAX_POOL_SHARDS // 2  # which leaves the pool room for those of the players


@kernel
def _let_price_drift(world: World, crowd: Crowd) -> None:
    """Each hour's step is settled when the episode starts, so all policies meet the same prices."""
    hour = world.now // HOUR_S
    for passed in range(max(world.drift_hour, hour - _MOST_HOURS), hour):
        step = math.sqrt(12) * (scramble(world.drift_key + passed) * 2.0**-63 - 0.5)
        drift = crowd.drift_kept * world.price_drift + crowd.hourly_drift * step
        world.price_drift = min(max(drift, -_FURTHEST_DRIFT), _FURTHEST_DRIFT)
    world.drift_hour = hour


@kernel
def _visit(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> Gap:
    if world.fair_price and rules.cash_pool != NONE:
        _let_price_drift(world, crowd)
        excess = pool_price(world, rules) / world.fair_price * math.exp(world.price_drift)
        side, ratio = int(excess > 1), max(excess, 1 / excess)
        reserve = world.pools[rules.cash_pool].reserves[side]
        funds = balance(world, mind.account, rules.pools[rules.cash_pool].items[side])
        amount = int(
            min(reserve * (math.sqrt(ratio) - 1), funds, _DEEPEST_SHARDS - reserve if side else funds)
        )
        if ratio > 1 + _LEAST_GAIN and amount > 0:
            swap(world, rules, mind, side, amount)
    group = crowd.groups[mind.group]
    return group.visit_s[0], group.visit_s[1], 1.0


STYLE = RivalStyle(_visit)
