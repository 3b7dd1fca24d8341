"""How rivals play. Each name in `rival_presets.STYLES` is a module here, which defines `STYLE`."""

from typing import NamedTuple

from kamigym.jit.switch import Kernel

Gap = tuple[int, int, float]
"""Until the next visit: the least and the most seconds, and a pace that stretches them."""


class RivalStyle(NamedTuple):
    """Its kernels take `(world, rules, crowd, mind)`."""

    visit: Kernel
    """Sends a visit's transactions, and returns a `Gap`."""
    begin: Kernel | None = None
    """Sets what the style needs in a new mind."""
    imitate: Kernel | None = None
    """Also takes a player who earns more: an agent's row, or a mind's after those."""
    harvests: bool = False
    """Whether it takes an agent for one of its own kind, and so may imitate it."""
    hunts: bool = False
    """Whether it scouts other players' kamis, and is dealt to a chain's accounts that have killers."""
