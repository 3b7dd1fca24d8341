"""What other players have done lately, from each kind of world."""

from typing import NamedTuple

from kamigym.engine.call import from_call
from kamigym.transactions import Transaction
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state.core_rows import from_name
from kamigym.world.state.world import World

REMEMBERED = 256


class PlayerAction(NamedTuple):
    at: int
    player: str
    transaction: Transaction

    @classmethod
    def of(cls, world: World, account: int, transaction: Transaction) -> "PlayerAction":
        return cls(int(world.now), from_name(world.accounts[account]["name"]), transaction)


def logged(world: World, catalog: Catalog) -> list[PlayerAction]:
    """The rivals' calls in a simulated world's ring, oldest first."""
    ring, count = world.rival_calls, int(world.rival_transactions)
    calls = (ring[number % len(ring)] for number in range(max(0, count - len(ring)), count))
    return [
        PlayerAction.of(world, call["account"], from_call(call, world, catalog))._replace(
            at=int(call["sent_at"])
        )
        for call in calls
        if call["sent_at"]
    ]
