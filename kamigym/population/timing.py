"""A rival's delays, and its hours."""

import math
from typing import Annotated

import numpy as np

from kamigym.jit.compile import array_type, kernel
from kamigym.jit.random import uniform
from kamigym.population.crowd import Group
from kamigym.units import DAY_S
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_Range = Annotated[np.ndarray, array_type(np.float64, contiguous=False)]


@kernel
def draw_delay_s(world: World, seconds: _Range) -> int:
    """At least a second. Each doubling within the range is as likely as another, so most are short."""
    shortest, longest = max(seconds[0], 1), max(seconds[1], 1)
    return round(shortest * math.pow(longest / shortest, uniform(world.random)))


@kernel
def asleep_for_s(group: Group, mind: Mind, at: int) -> int:
    """From that time until its day starts, or 0 if it is awake then."""
    into_day_s = (at - mind.day_starts_s) % DAY_S
    return 0 if into_day_s < group.awake_s else DAY_S - into_day_s
