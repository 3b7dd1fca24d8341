"""The one compiled entry that resets, steps and observes a range of worlds."""

from typing import Annotated

import numpy as np

from kamigym.engine.call import new_call
from kamigym.engine.dispatch import Calls
from kamigym.engine.refusals import Refusal
from kamigym.jit.codes import Codes
from kamigym.jit.compile import array_type, entry, kernel
from kamigym.jit.memory import copy_block
from kamigym.jit.store import Block
from kamigym.meter.ledger import balance_wei, profit_wei, spendable_wei
from kamigym.meter.tariff import Tariff, as_tariff
from kamigym.population.crowd import Crowd, as_crowd
from kamigym.sim.clock import rules_of
from kamigym.sim.reset import following_seed, start_episode
from kamigym.sim.step import OUTCOME, Outcome, Status, act, duration_s, pass_time
from kamigym.spaces.decoder import decode
from kamigym.spaces.encoder import encode
from kamigym.spaces.mask import fill_mask
from kamigym.spaces.outlook import update_outlook
from kamigym.spaces.slots import fill_slots
from kamigym.spaces.table import WAITS_S
from kamigym.units import SHARD_WEI
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.prefetch import warm_next_mask, warm_rivals_in_view, warm_surroundings, warm_visit
from kamigym.world.state.world import World, as_world

Integers = Annotated[np.ndarray, array_type(np.int64)]


class Order(Codes):
    """What to do with a world. A number from 0 up is an entry of the action table."""

    CALL = -1  # step with the world's entry of `calls`
    EMPTY_SLOT = -2  # step with an action that stands for no transaction
    RESET = -3  # start an episode with the seed that the world holds
    NEXT_EPISODE = -4
    OBSERVE = -5
    SKIP = -6


@kernel
def _step(
    block: Block,
    spare: Block,
    rules_block: Block,
    tariff: Tariff,
    crowd: Crowd,
    order: int,
    calls: Calls,
    validate: bool,
    outcome: Outcome,
) -> None:
    world = as_world(block)
    rules, ledger, started_at = rules_of(world, rules_block), world.ledgers[0], world.now
    profit_before, quests_before = profit_wei(ledger, tariff.marked), ledger.quests
    call = calls[0] if order == Order.CALL else new_call()
    if order == Order.CALL or (
        order >= 0 and decode(world, rules, world.views[0], ledger.account, order, call)
    ):
        outcome.status, outcome.refusal = act(block, spare, rules, tariff, ledger, call, validate)
    else:
        outcome.status, outcome.refusal = Status.REJECTED, Refusal.EMPTY_SLOT
    pass_time(world, rules_block, tariff, crowd, duration_s(outcome.status, call))
    outcome.elapsed_s = world.now - started_at
    outcome.reward = (profit_wei(ledger, tariff.marked) - profit_before) / SHARD_WEI
    if tariff.rewards_quests:
        outcome.reward = ledger.quests - quests_before
    outcome.terminated = spendable_wei(ledger) < tariff.session_floor_wei
    outcome.truncated = world.now >= world.ends_at


@kernel
def _warm_first_visit(world: World, rules: Rules, order: int) -> None:
    if 0 <= order < len(WAITS_S) and len(world.minds) and world.wake_ups[0].at <= world.now + WAITS_S[order]:
        warm_visit(world, rules, world.minds[world.wake_ups[0].mind])


@entry
def run(
    worlds: Annotated[np.ndarray, array_type(np.uint8, 2)],
    template: Block,
    rules_block: Block,
    tariff_block: Block,
    crowd_block: Block,
    validate: bool,
    orders: Integers,
    calls: Calls,
    spare: Block,
    observations: Annotated[np.ndarray, array_type(np.float32, 2)],
    masks: Annotated[np.ndarray, array_type(np.int8, 2)],
    outcomes: Annotated[np.ndarray, array_type(OUTCOME)],
) -> None:
    """`calls` and `spare` may be empty if no order is CALL."""
    tariff, crowd = as_tariff(tariff_block), as_crowd(crowd_block)
    for number in range(len(orders)):
        block, order, outcome = worlds[number], orders[number], outcomes[number]
        world = as_world(block)
        following = min(number + 1, len(orders) - 1)
        upcoming = as_world(worlds[following])
        _warm_first_visit(upcoming, as_rules(rules_block), orders[following])
        if order == Order.SKIP:
            continue
        outcome.reward = outcome.elapsed_s = outcome.refusal = 0
        outcome.status, outcome.terminated, outcome.truncated = Status.WAITED, False, False
        if order >= Order.EMPTY_SLOT:
            _step(block, spare, rules_block, tariff, crowd, order, calls[number:], validate, outcome)
        elif order >= Order.NEXT_EPISODE:
            seed = world.seed if order == Order.RESET else following_seed(world.seed)
            copy_block(template, block)
            start_episode(world, as_rules(rules_block), crowd, seed)
        rules, ledger, view = rules_of(world, rules_block), world.ledgers[0], world.views[0]
        fill_slots(world, rules, view, ledger.account)
        update_outlook(world, rules, 0)
        fill_mask(world, rules, tariff, ledger, view, masks[number])
        warm_rivals_in_view(upcoming)
        warm_next_mask(masks[number])
        encode(world, rules, tariff, ledger, view, observations[number])
        warm_surroundings(upcoming, rules)
        outcome.balance_wei = balance_wei(ledger, tariff.marked)


@entry
def decode_actions(block: Block, rules_block: Block, actions: Integers, calls: Calls) -> None:
    """The calls of these entries of the table. One with an empty slot gets a negative verb."""
    world = as_world(block)
    rules, account = rules_of(world, rules_block), world.ledgers[0].account
    for number in range(len(actions)):
        if not decode(world, rules, world.views[0], account, actions[number], calls[number]):
            calls[number].verb = -1
