"""What any player can work out about a kami: when it will be tired or rested, and whether it hunts."""

import math

from kamigym.engine.vitals import REST_RATE_SCALE, intensity, strain_ratio
from kamigym.jit.compile import inlined, kernel
from kamigym.units import DAY_S
from kamigym.world.rules.codes import BonusType
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami

_LONGEST_S = 2 * DAY_S


@inlined
def tired_at(rules: Rules, kami: Kami, health: float) -> int:
    """About when a harvest takes the kami down to this health. Its yield grows with the square of time."""
    numerator, denominator = strain_ratio(rules, kami)
    boost = rules.bounty_boost + kami.bonus[BonusType.HARV_BOUNTY_BOOST]
    if numerator <= 0 or boost <= 0:
        return kami.harvest_synced_at + _LONGEST_S
    work = max(kami.health - health, 0) * denominator * rules.bounty_divisor / (numerator * boost)
    first = intensity(rules, kami, 0)
    growth = (intensity(rules, kami, 60) - first) * (1 / 3600)
    rate = kami.fertility + first + growth * (kami.harvest_synced_at - kami.harvest_reset_at)
    seconds = 2 * work / (rate + math.sqrt(rate * rate + 4 * growth * work) + 1)
    return kami.harvest_synced_at + int(min(seconds, _LONGEST_S))


@inlined
def rested_at(kami: Kami, health: int) -> int:
    seconds = max(health - kami.health, 0) * REST_RATE_SCALE / max(kami.rest_rate, 1)
    return kami.synced_at + int(min(seconds, _LONGEST_S)) + 1


@kernel
def is_killer(kami: Kami) -> bool:
    return kami.bonus[BonusType.ATK_THRESHOLD_SHIFT] > 0
