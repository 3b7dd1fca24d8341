"""Load rows into the cache before they are needed. Nothing here changes a result.

A large batch does not fit the cache, and waiting for memory would take half of every step. A core
drops requests beyond about twenty at a time, so they are made in small helpings, all through the
step before. Worlds of a batch follow each other in memory; asking past the last one is harmless.
"""

from typing import Annotated

import numpy as np

from kamigym.jit.compile import array_type, kernel
from kamigym.jit.memory import prefetch
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.core_rows import HOT_KAMI_BYTES, Kami
from kamigym.world.state.offchain import ITEM_SLOTS, LEDGER, Mind
from kamigym.world.state.world import World

_HELPING_BYTES = 192  # one for each party slot covers an observation
_LEDGER_BYTES = LEDGER.itemsize + 56  # it may begin anywhere in a cache line
_MASK_BYTES = 384
_MAX_KAMIS = 8
_INVENTORY_HELPING_BYTES = 768  # two cover an account's
_DEALINGS_HELPING_BYTES = 1088  # two cover the auctions, commits, trades, receipts, gacha and vendor


@kernel
def warm_same_kami_in_next_world(world: World, kami: Kami) -> None:
    prefetch(kami, world.size_bytes, HOT_KAMI_BYTES)


@kernel
def warm_first_tables(world: World, agent: int, helping: int) -> None:
    """Two worlds ahead, because these tables say what else to ask for. Ten helpings cover them."""
    ahead = 2 * world.size_bytes
    prefetch(world.views[agent], ahead + helping * 96, 96)
    if agent == 0:
        prefetch(world, ahead + helping * 72, 1)
        prefetch(world.pools, ahead + helping * 160, 160)


@kernel
def warm_next_row(row: Annotated[np.ndarray, array_type(np.float32)], helping: int) -> None:
    prefetch(row, row.nbytes + helping * _HELPING_BYTES, _HELPING_BYTES)


@kernel
def warm_next_mask(mask: Annotated[np.ndarray, array_type(np.int8)]) -> None:
    prefetch(mask, mask.nbytes, _MASK_BYTES)


@kernel
def _warm_item(world: World, account: int, item: int) -> None:
    prefetch(world.inventory[account], item * world.inventory.itemsize, 1)


@kernel
def warm_books(world: World, agent: int) -> None:
    prefetch(world.ledgers[agent], 0, _LEDGER_BYTES)
    prefetch(world.agents[agent], 0, 1)
    prefetch(world.transaction_counts[agent], 0, 1)
    view = world.views[agent]
    for slot in range(view.rival_count if len(world.ledgers) == 1 else 0):  # else they are in some party
        prefetch(world.kamis[view.rivals[slot].kami], 0, HOT_KAMI_BYTES)


@kernel
def warm_action(world: World, rules: Rules, agent: int, slot: int) -> None:
    """For a transaction: the counters that most raise, and the rest of the kami in this slot, if any."""
    for event in (CounterEvent.MOVED, CounterEvent.FED):
        if rules.event_starts[event, 0] < rules.event_marks.size:
            mark = rules.event_marks[0, rules.event_starts[event, 0]]
            prefetch(world.marks[agent], mark * world.marks.itemsize, 1)
    if slot != NONE:
        row = world.views[agent].party[slot].kami
        prefetch(world.kamis, row * world.kamis.itemsize + HOT_KAMI_BYTES, HOT_KAMI_BYTES)


@kernel
def warm_surroundings(world: World, rules: Rules, agent: int) -> None:
    """What the agent's last observation read, outside its party."""
    view = world.views[agent]
    prefetch(world.accounts[agent], 0, 1)
    _warm_item(world, agent, rules.musu)
    _warm_item(world, agent, rules.ether_shard)
    for slot in range(ITEM_SLOTS):
        if view.items[slot] != NONE:
            _warm_item(world, agent, view.items[slot])
    if len(world.ledgers) > 1:  # then the nodes are few beside the agents, and soon all in the cache
        return
    prefetch(world.nodes, view.prospects_room * world.nodes.itemsize, 1)
    doors = rules.rooms[view.prospects_room].doors
    for door in range(doors.start, doors.stop):
        prefetch(world.nodes, rules.doors[door].room * world.nodes.itemsize, 1)


@kernel
def warm_visit(world: World, rules: Rules, mind: Mind) -> None:
    """In a drawn world a player's kamis have consecutive rows."""
    prefetch(world.accounts[mind.account], 0, 1)
    _warm_item(world, mind.account, rules.musu)
    _warm_item(world, mind.account, rules.ether_shard)
    prefetch(world.scavenge_points[mind.account], mind.home * world.scavenge_points.itemsize, 1)
    prefetch(world.nodes, mind.home * world.nodes.itemsize, 1)
    _warm_item(world, mind.account, mind.supplies[0])
    prefetch(world.kamis, mind.first_owned * world.kamis.itemsize, HOT_KAMI_BYTES)
    for offset in range(_MAX_KAMIS):
        prefetch(world.kamis, (mind.first_read + offset) * world.kamis.itemsize, HOT_KAMI_BYTES)


@kernel
def warm_next_possessions(world: World, helping: int) -> None:
    """What only `verbs="full"` reads of the next world, in four helpings."""
    ahead = world.size_bytes
    if helping < 2:
        prefetch(world.inventory[0], ahead + helping * _INVENTORY_HELPING_BYTES, _INVENTORY_HELPING_BYTES)
    else:
        prefetch(world.auctions, ahead + (helping - 2) * _DEALINGS_HELPING_BYTES, _DEALINGS_HELPING_BYTES)


@kernel
def warm_next_progress(world: World) -> None:
    prefetch(world.quest_states[0], world.size_bytes, 192)
    prefetch(world.boards, world.size_bytes, 256)
    prefetch(world.scavenge_points[0], world.size_bytes, 384)
    prefetch(world.kami_extras, world.size_bytes, 320)


@kernel
def warm_row(row: Annotated[np.ndarray, array_type(np.float32)], helping: int) -> None:
    """One for each run of actions covers what `verbs="full"` adds to an observation."""
    prefetch(row, helping * 144, 144)
