"""What the step calls, for each layout: from an action to its call, and from a world to what is seen."""

from kamigym.engine.call import Call
from kamigym.jit.compile import callback, kernel
from kamigym.meter.tariff import Tariff
from kamigym.spaces import features, table
from kamigym.spaces.board import fill_board
from kamigym.spaces.decoder import decode
from kamigym.spaces.encoder import Values, encode
from kamigym.spaces.full_decoder import decode_full
from kamigym.spaces.full_encoder import encode_full
from kamigym.spaces.full_mask import fill_full_mask, supplied_recipes
from kamigym.spaces.mask import Mask, fill_mask
from kamigym.spaces.outlook import update_outlook
from kamigym.spaces.slots import fill_slots
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.prefetch import warm_next_mask, warm_next_possessions, warm_next_progress
from kamigym.world.state.world import World


@callback
def decode_core_action(world: World, rules: Rules, agent: int, action: int, call: Call) -> bool:
    return decode(world, rules, world.views[agent], agent, action, call)


@callback
def decode_full_action(world: World, rules: Rules, agent: int, action: int, call: Call) -> bool:
    if action >= table.SIZE:
        return decode_full(world, rules, agent, action - table.SIZE, call)
    return decode(world, rules, world.views[agent], agent, action, call)


@kernel
def _observe(world: World, rules: Rules, tariff: Tariff, agent: int, observation: Values, mask: Mask) -> None:
    ledger, view = world.ledgers[agent], world.views[agent]
    fill_slots(world, rules, view, agent)
    update_outlook(world, rules, agent)
    fill_mask(world, rules, tariff, ledger, view, mask)
    warm_next_mask(mask)
    encode(world, rules, tariff, ledger, view, observation)


@callback
def observe_core(
    world: World, rules: Rules, tariff: Tariff, agent: int, observation: Values, mask: Mask
) -> None:
    _observe(world, rules, tariff, agent, observation, mask)


@callback
def observe_full(
    world: World, rules: Rules, tariff: Tariff, agent: int, observation: Values, mask: Mask
) -> None:
    _observe(world, rules, tariff, agent, observation, mask)
    warm_next_progress(world)
    fill_board(world, rules, world.boards[agent], agent)
    warm_next_possessions(world, 0)
    supplied = supplied_recipes(world, rules, agent)
    warm_next_possessions(world, 1)
    fill_full_mask(world, rules, tariff, agent, supplied, mask[table.SIZE :])
    warm_next_possessions(world, 2)
    encode_full(world, rules, agent, supplied, observation[features.SIZE :])
    warm_next_possessions(world, 3)
