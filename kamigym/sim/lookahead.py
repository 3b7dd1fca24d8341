"""Load the next world's rows into the cache while this one is stepped.

A large batch does not fit the cache, and waiting for memory would take half of every step. A core
has only about twenty loads in flight, so the requests come in small helpings between the phases.
Nothing here changes a result.
"""

from kamigym.jit.compile import kernel
from kamigym.jit.store import prefetch
from kamigym.population.crowd import Crowd, Style
from kamigym.spaces.table import WAITS_S
from kamigym.world.codes import NONE
from kamigym.world.offchain import KAMI_ITEM_SLOTS
from kamigym.world.rules import Rules
from kamigym.world.state import World

_MAX_VISITS = 15


@kernel
def warm_kamis(world: World, first: int, count: int) -> None:
    """In a drawn world a player's kamis have consecutive rows."""
    for row in range(max(first, 0), min(first + count, len(world.kamis))):
        prefetch(world.kamis[row], 192)


@kernel
def warm_account(world: World, account: int) -> None:
    prefetch(world.accounts[account], 64)
    prefetch(world.inventory[account], 64)


@kernel
def warm_surroundings(world: World, rules: Rules) -> None:
    view = world.views[0]
    prefetch(world.inventory[0][rules.ether_shard :], 1)
    for slot in range(view.rival_count):
        prefetch(world.kamis[view.rivals[slot].kami], 192)
    for slot in range(KAMI_ITEM_SLOTS):
        if view.items[slot] != NONE:
            prefetch(world.inventory[0][view.items[slot] :], 1)
    doors = rules.rooms[view.prospects_room].doors
    prefetch(world.nodes[min(view.prospects_room, len(world.nodes) - 1)], 1)
    for door in range(doors.start, doors.stop):
        prefetch(world.nodes[max(rules.rooms[rules.doors[door].room].node, 0)], 1)


@kernel
def warm_visits(world: World, crowd: Crowd, action: int) -> None:
    """The rows of the rivals who will act during this action, if it is a wait."""
    if not 0 <= action < len(WAITS_S):
        return
    for position in range(min(len(world.wake_ups), _MAX_VISITS)):
        if world.wake_ups[position].at <= world.now + WAITS_S[action]:
            mind = world.minds[world.wake_ups[position].mind]
            group = crowd.groups[mind.group]
            warm_account(world, mind.account)
            warm_kamis(world, mind.first_kami, group.kamis)
            prefetch(world.scavenge_points[mind.account][mind.home :], 1)
            if group.style == Style.PREDATOR:
                warm_kamis(world, mind.first_scouted, group.scouts)
