"""Bonuses. A kami keeps the sum of each type, and one bit for each temporary bonus that it has."""

from kamigym.engine.stats import refresh
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import never_inline, trailing_zeros
from kamigym.world.rules.compiled import Rules, Span
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World


@kernel
def add_levels(rules: Rules, kami: Kami, bonuses: Span, levels: int) -> None:
    """Raise or lower a skill's bonuses. The caller refreshes the kami."""
    for row in range(bonuses.start, bonuses.stop):
        kami.bonus[rules.bonuses[row].type] += rules.bonuses[row].value * levels


@kernel
def attach(world: World, rules: Rules, kami: Kami, bonuses: Span) -> None:
    """Give temporary bonuses. A second dose from the same source changes nothing."""
    for row in range(bonuses.start, bonuses.stop):
        bit = 1 << (row & 63)
        if not kami.temporary[row >> 6] & bit:
            kami.temporary[row >> 6] |= bit
            kami.bonus[rules.bonuses[row].type] += rules.bonuses[row].value
            kami.endings |= rules.bonuses[row].ending
            refresh(world, rules, kami)


@kernel
def _remove(world: World, rules: Rules, kami: Kami, endings: int) -> None:
    never_inline()
    for word in range(len(kami.temporary)):
        bits = kami.temporary[word]
        while bits:
            position = trailing_zeros(bits)
            bits &= bits - 1
            bonus = rules.bonuses[64 * word + position]
            if bonus.ending & endings:
                kami.temporary[word] &= ~(1 << position)
                kami.bonus[bonus.type] -= bonus.value
    kami.endings &= ~endings
    refresh(world, rules, kami)


@inlined
def expire(world: World, rules: Rules, kami: Kami, endings: int) -> None:
    """Remove the temporary bonuses that have one of these `Ending` bits."""
    if kami.endings & endings:
        _remove(world, rules, kami, endings)


@kernel
def lasting(rules: Rules, kami: Kami, bonus_type: int, endings: int) -> int:
    """What the sum of a type would be after `expire`."""
    value = int(kami.bonus[bonus_type])
    for word in range(len(kami.temporary) if kami.endings & endings else 0):
        bits = kami.temporary[word]
        while bits:
            bonus = rules.bonuses[64 * word + trailing_zeros(bits)]
            bits &= bits - 1
            if bonus.ending & endings and bonus.type == bonus_type:
                value -= bonus.value
    return value
