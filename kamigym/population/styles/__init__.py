"""How rivals play. Each name in `rival_presets.STYLES` is a module here, which defines `STYLE`."""

from typing import NamedTuple

from kamigym.jit.switch import Kernel

Gap = tuple[int, int, float]
"""Until the next visit: the least and the most seconds, and a pace that stretches them."""


class RivalStyle(NamedTuple):
    """Its kernels take `(world, rules, group, mind)`, unless they say otherwise."""

    visit: Kernel
    """Sends a visit's transactions, and returns a `Gap`."""
    paced_gap_s: Kernel
    """Takes only the group: the longest gap that a mind's pace stretches, for comparing two paces."""
    begin: Kernel | None = None
    """Sets what the style needs in a new mind."""
    follow: Kernel | None = None
    """Also takes the room of a better player, whom the rival imitates."""
    hunts: bool = False
    """Whether it scouts other players' kamis, and is dealt to a chain's accounts that have killers."""
