"""The compiled passes of a block that several agents share. An agent's number is its account's row."""

from typing import Annotated

import numpy as np

from kamigym.engine import dispatch
from kamigym.engine.dispatch import Calls
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import array_type, entry
from kamigym.jit.store import Block
from kamigym.meter.ledger import balance_wei, bill_rent, profit_wei, read_holdings, spendable_wei
from kamigym.meter.tariff import as_tariff, check_sendable
from kamigym.population.crowd import as_crowd
from kamigym.sim.clock import move_clock, rules_of
from kamigym.sim.full import observe_full
from kamigym.sim.loop import Integers, Order
from kamigym.sim.step import OUTCOME, Status, act, duration_s
from kamigym.spaces import table
from kamigym.spaces.decoder import decode
from kamigym.spaces.encoder import encode
from kamigym.spaces.full_decoder import decode_full
from kamigym.spaces.mask import fill_mask
from kamigym.spaces.outlook import update_outlook
from kamigym.spaces.slots import fill_slots
from kamigym.transactions.base import Verb
from kamigym.world.state.world import as_world

Outcomes = Annotated[np.ndarray, array_type(OUTCOME)]


@entry
def decode_actions(
    block: Block, rules_block: Block, agents: Integers, orders: Integers, calls: Calls
) -> None:
    """Turn each entry of an agent's table into `Order.CALL` and its call, or into `Order.EMPTY_SLOT`."""
    world = as_world(block)
    rules = rules_of(world, rules_block)
    for number in range(len(orders)):
        agent, order = agents[number], orders[number]
        if order >= table.SIZE:
            is_call = decode_full(world, rules, agent, order - table.SIZE, calls[number])
        elif order >= 0:
            is_call = decode(world, rules, world.views[agent], agent, order, calls[number])
        else:
            continue
        orders[number] = Order.CALL if is_call else Order.EMPTY_SLOT


@entry
def judge(
    block: Block,
    rules_block: Block,
    tariff_block: Block,
    validate: bool,
    agents: Integers,
    orders: Integers,
    calls: Calls,
    outcomes: Outcomes,
) -> None:
    """Refuse what is not to be sent. Each is judged on what it saw, so a legal call can revert."""
    world, tariff = as_world(block), as_tariff(tariff_block)
    rules = rules_of(world, rules_block)
    for turn in range(len(agents)):
        outcome, call = outcomes[agents[turn]], calls[turn]
        if orders[turn] == Order.EMPTY_SLOT:
            outcome.refusal = Refusal.EMPTY_SLOT
        elif call.verb != Verb.WAIT:
            outcome.refusal = check_sendable(world, rules, tariff, world.ledgers[agents[turn]], call)
            if validate and not outcome.refusal:
                outcome.refusal = dispatch.check(world, rules, call)


@entry
def play_block(
    block: Block,
    spare: Block,
    rules_block: Block,
    tariff_block: Block,
    agents: Integers,
    calls: Calls,
    wakes_at: Integers,
    outcomes: Outcomes,
) -> None:
    world, tariff = as_world(block), as_tariff(tariff_block)
    rules = rules_of(world, rules_block)
    for turn in range(len(agents)):
        outcome, ledger = outcomes[agents[turn]], world.ledgers[agents[turn]]
        if outcome.refusal:
            outcome.status = Status.REJECTED
        else:
            read_holdings(world, rules, ledger)  # a gift earlier in the block is not this call's doing
            outcome.status, outcome.refusal = act(block, spare, rules, tariff, ledger, calls[turn], False)
        ledger.inference += tariff.inference_wei_per_step
        wakes_at[agents[turn]] = world.now + duration_s(outcome.status, calls[turn])


@entry
def pass_time(block: Block, rules_block: Block, crowd_block: Block, seconds: int) -> None:
    move_clock(as_world(block), rules_block, as_crowd(crowd_block), seconds)


@entry
def observe(
    block: Block,
    rules_block: Block,
    tariff_block: Block,
    agents: Integers,
    observations: Annotated[np.ndarray, array_type(np.float32, 2)],
    masks: Annotated[np.ndarray, array_type(np.int8, 2)],
    scores: Integers,
    outcomes: Outcomes,
) -> None:
    """Also closes the step's books. A score is all that an agent has been rewarded for, in wei or quests."""
    world, tariff = as_world(block), as_tariff(tariff_block)
    rules = rules_of(world, rules_block)
    for number in range(len(agents)):
        agent = agents[number]
        ledger, view, outcome = world.ledgers[agent], world.views[agent], outcomes[agent]
        read_holdings(world, rules, ledger)
        bill_rent(world, tariff, ledger)
        scores[agent] = ledger.quests if tariff.rewards_quests else profit_wei(ledger, tariff.marked)
        outcome.balance_wei = balance_wei(ledger, tariff.marked)
        outcome.terminated = spendable_wei(ledger) < tariff.session_floor_wei
        fill_slots(world, rules, view, agent)
        update_outlook(world, rules, agent)
        fill_mask(world, rules, tariff, ledger, view, masks[agent])
        encode(world, rules, tariff, ledger, view, observations[agent])
        if masks.shape[1] > table.SIZE:
            observe_full(world, rules, tariff, agent, observations[agent], masks[agent])
