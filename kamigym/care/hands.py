"""What the routines of this package need of an env. The account is the world's first."""

import math
from collections.abc import Callable
from typing import NamedTuple

from kamigym.engine.inventory import balance
from kamigym.transactions import Transaction
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import NONE, State
from kamigym.world.state.world import World


class Hands(NamedTuple):
    state: Callable[[], tuple[World, Catalog]]
    attempt: Callable[[Transaction], str]
    """Sends it, or waits. Returns why it failed, or nothing."""
    standstill: Callable[[], str] = str
    """Why the chain takes no transaction at all, or nothing."""
    spendable_musu: Callable[[], float] = lambda: math.inf
    """What the caps leave."""

    def held(self, item: int) -> int:
        world, catalog = self.state()
        return int(balance(world, 0, catalog.item_rows.get(item, NONE)))


def harvesting(world: World) -> list[int]:
    """The indices of the party's kamis that are out on a node."""
    kamis = world.kamis
    return sorted(kamis["index"][(kamis["owner"] == 0) & (kamis["state"] == State.HARVESTING)].tolist())
