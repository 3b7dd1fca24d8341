"""The two compiled passes that `verbs="full"` puts around the core's loop, so that the core pays nothing."""

from typing import Annotated

import numpy as np

from kamigym.engine.dispatch import Calls
from kamigym.jit.compile import array_type, entry, kernel
from kamigym.jit.store import Block
from kamigym.meter.tariff import Tariff, as_tariff
from kamigym.sim.clock import rules_of
from kamigym.sim.loop import Integers, Order
from kamigym.spaces import features, table
from kamigym.spaces.board import fill_board
from kamigym.spaces.full_decoder import decode_full
from kamigym.spaces.full_encoder import encode_full
from kamigym.spaces.full_mask import fill_full_mask, supplied_recipes
from kamigym.spaces.mask import Mask
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.prefetch import warm_next_possessions, warm_next_progress
from kamigym.world.state.world import World, as_world

Blocks = Annotated[np.ndarray, array_type(np.uint8, 2)]
Floats = Annotated[np.ndarray, array_type(np.float32)]


@entry
def decode(worlds: Blocks, rules_block: Block, orders: Integers, calls: Calls) -> None:
    """Turn each order beyond the core's table into a call. A lone world serves every order."""
    for number in range(len(orders)):
        if orders[number] >= table.SIZE:
            world, action = as_world(worlds[min(number, len(worlds) - 1)]), orders[number] - table.SIZE
            is_call = decode_full(world, rules_of(world, rules_block), 0, action, calls[number])
            orders[number] = Order.CALL if is_call else Order.EMPTY_SLOT


@kernel
def observe_full(
    world: World, rules: Rules, tariff: Tariff, agent: int, observation: Floats, mask: Mask
) -> None:
    """Fill the parts that follow the core's."""
    account = world.ledgers[agent].account
    warm_next_progress(world)
    fill_board(world, rules, world.boards[agent], account)
    warm_next_possessions(world, 0)
    supplied = supplied_recipes(world, rules, account)
    warm_next_possessions(world, 1)
    fill_full_mask(world, rules, tariff, agent, supplied, mask[table.SIZE :])
    warm_next_possessions(world, 2)
    encode_full(world, rules, agent, supplied, observation[features.SIZE :])
    warm_next_possessions(world, 3)


@entry
def observe(
    worlds: Blocks,
    rules_block: Block,
    tariff_block: Block,
    orders: Integers,
    observations: Annotated[np.ndarray, array_type(np.float32, 2)],
    masks: Annotated[np.ndarray, array_type(np.int8, 2)],
) -> None:
    """Fill the part of each row that the core's loop has left."""
    for number in range(len(orders)):
        if orders[number] != Order.SKIP:
            world, tariff = as_world(worlds[number]), as_tariff(tariff_block)
            observe_full(world, rules_of(world, rules_block), tariff, 0, observations[number], masks[number])
