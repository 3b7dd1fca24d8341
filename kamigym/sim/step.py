"""The one compiled step, over worlds and their agents: plan, apply, move the clock, score and observe.

Arrays have a row for each agent of each world. An agent's number is also its account's row.
"""

from typing import Annotated, Any

import numpy as np
from numpy import bool_, float64, int8, int16, int64

from kamigym.engine import dispatch
from kamigym.engine.call import Call
from kamigym.engine.dispatch import Calls
from kamigym.engine.refusals import Refusal
from kamigym.jit.codes import Codes
from kamigym.jit.compile import array_type, caller, compile_together, entry, kernel, record_type
from kamigym.jit.memory import copy_block, part, stack_allocator
from kamigym.jit.pcg import PCG, up_to
from kamigym.jit.store import Block, record
from kamigym.jit.wide import never_inline
from kamigym.meter.ledger import (
    balance_wei,
    bill_rent,
    profit_wei,
    read_amounts,
    read_holdings,
    score,
    spendable_wei,
)
from kamigym.meter.tariff import Tariff, as_tariff, check_sendable
from kamigym.population.crowd import as_crowd
from kamigym.population.schedule import run_rivals
from kamigym.sim.action import Status, act, duration_s
from kamigym.sim.clock import move_clock, rules_of
from kamigym.sim.reset import following_seed, start_episode
from kamigym.spaces.plans import decide, follow_up
from kamigym.spaces.table import KAMI_SLOTS, WAITS_S
from kamigym.transactions.account import LONGEST_WAIT_S
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.offchain import CALL, Plan
from kamigym.world.state.prefetch import warm_action, warm_books, warm_surroundings, warm_visit
from kamigym.world.state.world import World, as_world


class Order(Codes):
    """What an agent does. A number from 0 up is an entry of the action table."""

    CALL = -1  # step with its entry of `calls`
    EMPTY_SLOT = -2  # step with an action that stands for no transaction
    STAND_BY = -3  # let another agent play alone
    # The rest are for a whole world, and are read from its first agent's row.
    RESET = -4  # start an episode with the seed that the world holds
    NEXT_EPISODE = -5
    OBSERVE = -6
    SKIP = -7
    # These run one part of a step, for `step_parts`.
    NEXT_VISITS = -8
    DECIDE = -9
    FOLLOW_UP = -10


# Where the parts of a world's `Setup` lie in memory, so that each world of a batch can have its own.
BINDING = record(template_at=int64, size_bytes=int64, rules_at=int64, tariff_at=int64, crowd_at=int64)
OPTIONS = record(decode_at=int64, observe_at=int64, validate=bool_, only_plans=bool_)
# Scratch, for each agent of the world in hand. `agent` says who acts in this place of the block.
TURN = record(agent=int64, profit_wei=int64, quests=int64, call=CALL)
OUTCOME = record(
    reward=float64,
    balance_wei=int64,
    elapsed_s=int64,
    refusal=int16,
    status=int8,
    terminated=bool_,
    truncated=bool_,
    awake=bool_,
)

Binding = Annotated[Any, record_type(BINDING)]
Outcome = Annotated[Any, record_type(OUTCOME)]
Options = Annotated[Any, record_type(OPTIONS)]
Integers = Annotated[np.ndarray, array_type(int64)]
Turns = Annotated[np.ndarray, array_type(TURN)]
Outcomes = Annotated[np.ndarray, array_type(OUTCOME)]
Rows = Annotated[np.ndarray, array_type(np.float32, 2)]
Masks = Annotated[np.ndarray, array_type(int8, 2)]
_Row = Annotated[np.ndarray, array_type(np.float32)]
_Mask = Annotated[np.ndarray, array_type(int8)]
_new_generator = stack_allocator(record(kept=PCG))


@caller
def decode_entry(world: World, rules: Rules, agent: int, action: int, call: Call) -> bool:
    """A layout's `decode`. It fills `call`, and is False if a slot that the action names is empty."""
    raise NotImplementedError


@caller
def _observe(world: World, rules: Rules, tariff: Tariff, agent: int, observation: _Row, mask: _Mask) -> None:
    """A layout's `observe`."""


@kernel
def _is_due(world: World, agent: int) -> bool:
    return world.agents[agent].wakes_at <= world.now and not world.agents[agent].has_left


@kernel
def _is_awake(world: World, agent: int) -> bool:
    """Whether it has a decision to make."""
    return _is_due(world, agent) and not world.agents[agent].plan


@kernel
def _plan(
    world: World,
    binding: Binding,
    options: Options,
    orders: Integers,
    calls: Calls,
    turns: Turns,
    outcomes: Outcomes,
) -> int:
    """Decode the orders of those who are awake, and return how many they are.

    Among several, each call is judged on what its agent saw, so a legal one can still revert.
    """
    rules, tariff, count = rules_of(world, binding.rules_at), as_tariff(binding.tariff_at), 0
    for agent in range(len(turns)):
        ledger, turn, outcome, order = world.ledgers[agent], turns[agent], outcomes[agent], orders[agent]
        turn.profit_wei, turn.quests = profit_wei(ledger, tariff.marked), ledger.quests
        if order == Order.STAND_BY or not _is_due(world, agent):
            continue
        turns[count].agent, count = agent, count + 1
        if world.agents[agent].plan and not follow_up(world, rules, tariff, agent, turn.call):
            continue
        if order == Order.CALL:
            turn.call = calls[agent]
        elif order < 0 or not decode_entry(options.decode_at, world, rules, agent, order, turn.call):
            outcome.refusal = Refusal.EMPTY_SLOT
        if len(turns) > 1 and not outcome.refusal and turn.call.verb != Verb.WAIT:
            outcome.refusal = check_sendable(world, rules, tariff, ledger, turn.call)
            if options.validate and not outcome.refusal:
                outcome.refusal = dispatch.check(world, rules, turn.call)
    return count


@kernel
def _apply(
    block: Block, spare: Block, binding: Binding, validate: bool, count: int, turns: Turns, outcomes: Outcomes
) -> None:
    """Run the first `count` turns as one block, in a random order."""
    world, tariff = as_world(block), as_tariff(binding.tariff_at)
    rules, is_shared = rules_of(world, binding.rules_at), len(turns) > 1
    for last in range(count - 1, 0, -1):
        other = up_to(world.turn_order, last)
        turns[last].agent, turns[other].agent = turns[other].agent, turns[last].agent
    for place in range(count):
        agent = turns[place].agent
        ledger, call, outcome = world.ledgers[agent], turns[agent].call, outcomes[agent]
        state = world.agents[agent]
        if not state.plan:
            call.plan *= not outcome.refusal
            decide(world, rules, tariff, agent, call)
            ledger.inference += tariff.inference_wei_per_step
            state.decisions += 1
        if outcome.refusal:
            outcome.status = Status.REJECTED
        else:
            if is_shared:
                read_amounts(world, rules, ledger)  # a gift earlier in the block is not this call's doing
            outcome.status, outcome.refusal = act(
                block, spare, rules, tariff, ledger, call, validate and not is_shared
            )
        state.wakes_at = world.now + duration_s(outcome.status, call.amounts[0])
        state.plan, state.goal = Plan.NO_PLAN if outcome.refusal else call.plan, call.goal


@kernel
def _pass_time(world: World, binding: Binding, orders: Integers) -> bool:
    """Until the first agent wakes. True if it plays alone, and then nobody is left asleep."""
    seconds, playing = LONGEST_WAIT_S, 0
    for agent in range(len(orders)):
        playing += orders[agent] != Order.STAND_BY
        if orders[agent] != Order.STAND_BY and not world.agents[agent].has_left:
            seconds = min(seconds, world.agents[agent].wakes_at - world.now)
    move_clock(world, binding.rules_at, as_crowd(binding.crowd_at), seconds)
    for agent in range(len(orders) if playing == 1 else 0):
        world.agents[agent].wakes_at = 0
    return playing == 1


@kernel
def _follow_plans(world: World, binding: Binding, turns: Turns, outcomes: Outcomes) -> int:
    """Like `_plan`, for the actions that go on. Returns 0 if the step is over, since somebody must decide."""
    rules, tariff, count = rules_of(world, binding.rules_at), as_tariff(binding.tariff_at), 0
    is_over = False
    for agent in range(len(turns)):
        if not _is_due(world, agent):
            continue
        ending = (
            follow_up(world, rules, tariff, agent, turns[agent].call) if world.agents[agent].plan else NONE
        )
        if ending > 0:
            outcomes[agent].refusal = ending
        elif not ending:
            turns[count].agent, count = agent, count + 1
        is_over |= ending != 0
    return 0 if is_over else count


@kernel
def _score(world: World, binding: Binding, elapsed_s: int, turns: Turns, outcomes: Outcomes) -> None:
    rules, tariff = rules_of(world, binding.rules_at), as_tariff(binding.tariff_at)
    for agent in range(len(turns)):
        ledger, turn, outcome = world.ledgers[agent], turns[agent], outcomes[agent]
        outcome.elapsed_s, outcome.truncated = elapsed_s, world.now >= world.ends_at
        if world.agents[agent].has_left:
            outcome.terminated = True
            continue
        read_holdings(world, rules, ledger)
        bill_rent(world, tariff, ledger)
        gained_wei = profit_wei(ledger, tariff.marked) - turn.profit_wei
        new_quests = ledger.quests - turn.quests
        outcome.reward, outcome.terminated = score(tariff, gained_wei, new_quests, spendable_wei(ledger))


@kernel
def _show(
    world: World, binding: Binding, options: Options, agent: int, seen: _Row, mask: _Mask, outcome: Outcome
) -> None:
    tariff = as_tariff(binding.tariff_at)
    _observe(options.observe_at, world, rules_of(world, binding.rules_at), tariff, agent, seen, mask)
    outcome.balance_wei = balance_wei(world.ledgers[agent], tariff.marked)
    outcome.awake = _is_awake(world, agent)
    for action in range(1, 0 if outcome.awake else len(mask)):  # which leaves the shortest wait
        mask[action] = 0


@kernel
def _reset(block: Block, binding: Binding, order: int, agents: int) -> None:
    world, generator = as_world(block), _new_generator()
    seed = world.seed if order == Order.RESET else following_seed(world, agents)
    generator.kept = world.turn_order
    copy_block(binding.template_at, block)
    world.turn_order = generator.kept
    start_episode(world, as_rules(binding.rules_at), as_crowd(binding.crowd_at), seed)


@kernel
def _run_part(world: World, binding: Binding, order: int, calls: Calls) -> int:
    never_inline()
    rules = as_rules(binding.rules_at)
    if order == Order.NEXT_VISITS:
        run_rivals(world, rules, as_crowd(binding.crowd_at), world.wake_ups[0].at)
    elif order == Order.DECIDE:
        decide(world, rules, as_tariff(binding.tariff_at), calls[0].account, calls[0])
    else:
        return follow_up(world, rules, as_tariff(binding.tariff_at), calls[0].account, calls[0])
    return 0


@kernel
def _warm_first_visit(world: World, rules: Rules, order: int) -> None:
    if 0 <= order < len(WAITS_S) and len(world.minds) and world.wake_ups[0].at <= world.now + WAITS_S[order]:
        warm_visit(world, rules, world.minds[world.wake_ups[0].mind])


@kernel
def _warm_turn(world: World, rules: Rules, agent: int, order: int) -> None:
    warm_books(world, agent)
    if order >= len(WAITS_S):
        warm_action(world, rules, agent, KAMI_SLOTS[order] if order < len(KAMI_SLOTS) else NONE)


@entry
def step(
    worlds: Annotated[np.ndarray, array_type(np.uint8, 2)],
    bindings: Annotated[np.ndarray, array_type(BINDING)],
    given: Annotated[np.ndarray, array_type(OPTIONS)],
    turns: Turns,
    spare: Block,
    all_orders: Integers,
    calls: Calls,
    observations: Rows,
    masks: Masks,
    all_outcomes: Outcomes,
) -> None:
    """`calls` and `spare` may be empty if no order is CALL."""
    options, agents = given[0], len(turns)
    for number in range(len(worlds)):
        binding, first = bindings[number], number * agents
        block = part(worlds[number], 0, binding.size_bytes)
        orders, outcomes = part(all_orders, first, agents), part(all_outcomes, first, agents)
        world, following = as_world(block), min(number + 1, len(worlds) - 1)
        upcoming, upcoming_rules = as_world(worlds[following]), as_rules(bindings[following].rules_at)
        warms = all_orders[following * agents] >= Order.STAND_BY  # else it may hold another scenario's rows
        if warms:
            _warm_first_visit(upcoming, upcoming_rules, all_orders[following * agents])
        if orders[0] <= Order.SKIP:
            if orders[0] != Order.SKIP:
                outcomes[0].refusal = _run_part(world, binding, orders[0], calls)
            continue
        for outcome in outcomes:
            outcome.reward = outcome.elapsed_s = outcome.refusal = 0
            outcome.status, outcome.terminated, outcome.truncated = Status.WAITED, False, False
        is_alone, started_at = True, world.now
        if orders[0] >= Order.STAND_BY:
            count = _plan(world, binding, options, orders, part(calls, first, agents), turns, outcomes)
            if options.only_plans:
                continue
            scratch = part(spare, 0, min(len(spare), len(block)))
            while True:
                _apply(block, scratch, binding, options.validate, count, turns, outcomes)
                is_alone = _pass_time(world, binding, orders)
                count = _follow_plans(world, binding, turns, outcomes)
                if not count or started_at < world.ends_at <= world.now:
                    break
            _score(world, binding, world.now - started_at, turns, outcomes)
        elif orders[0] >= Order.NEXT_EPISODE:
            _reset(block, binding, orders[0], agents)
        for agent in range(agents):
            if warms:
                _warm_turn(upcoming, upcoming_rules, agent, all_orders[following * agents + agent])
            row = first + agent
            _show(world, binding, options, agent, observations[row], masks[row], all_outcomes[row])
            if warms:
                warm_surroundings(upcoming, upcoming_rules, agent)
        for agent in range(0 if is_alone else agents):
            world.agents[agent].has_left = outcomes[agent].terminated


compile_together(step, dispatch.run_call)


@entry
def decode_actions(
    block: Block, rules_at: int, decode_at: int, agent: int, actions: Integers, calls: Calls
) -> None:
    """The calls of these entries of the table. One with an empty slot gets a negative verb."""
    world = as_world(block)
    rules = rules_of(world, rules_at)
    for number in range(len(actions)):
        if not decode_entry(decode_at, world, rules, agent, actions[number], calls[number]):
            calls[number].verb = -1
