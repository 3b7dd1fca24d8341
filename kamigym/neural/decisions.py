"""Drawing a choice from a menu of the legal ones, and the gradient of PPO's loss on what was drawn."""

import math
from typing import Annotated, Any

import numpy as np
from numpy import bool_, float32, int16

from kamigym.jit.compile import array_type, entry, inlined, kernel, record_type
from kamigym.jit.lanes import LANES, Matrix, load, matrices_type, store
from kamigym.jit.memory import prefetch, stack_allocator
from kamigym.jit.store import record
from kamigym.neural.passes import (
    BLOCK,
    FOLLOWS,
    IS_IDLE,
    KAMI_COLUMNS,
    SLOTS,
    Activations,
    Block,
    Layers,
    backward,
    forward,
    place,
)

GUIDED, MOST_CHOICES = 5, 1088
"""The first choices stand for an action that depends on the situation."""
LISTED = 1 + GUIDED
"""A menu holds the number of legal choices, the actions of the guided ones, and from here those choices."""
# A logit under `KAMI_COLUMNS` is a kami's. `share` is what the bonus for exploring pulls the chance toward.
CHOICE = record(action=int16, logit=int16, prior=float32, share=float32)
DECISION = record(
    draw=float32,
    follows=bool_,  # the memory comes from the decision before, and not from a reset
    position=int16,  # in the menu
    action=int16,
    likeliest=int16,
    log_chance=float32,
    value=float32,
    advantage=float32,
    target=float32,
)
LOSS = record(**dict.fromkeys(("clip", "bonus", "value_weight", "kl", "entropy", "value_error"), np.float64))
"""Three settings, and three sums."""
_CHANCES = record(chances=(float32, MOST_CHOICES), logs=(float32, MOST_CHOICES))
_new_chances, _LARGEST_RATIO, _LEAST_LOG = stack_allocator(_CHANCES), 3, float32(-25)

Menus = Annotated[np.ndarray, array_type(int16, 2)]
Choices = Annotated[np.ndarray, array_type(CHOICE)]
_GivenWeights = Annotated[Any, matrices_type(Layers, named=False)]
_GivenBlock = Annotated[Any, matrices_type(Activations, named=False)]
_Menu = Annotated[np.ndarray, array_type(int16)]
_Decisions = Annotated[np.ndarray, array_type(DECISION)]
_Decision = Annotated[Any, record_type(DECISION)]
_Chances = Annotated[Any, record_type(_CHANCES)]
_Loss = Annotated[Any, record_type(LOSS)]


@inlined
def _softmax(block: Block, row: int, menu: _Menu, choices: Choices, out: _Chances) -> int:
    """Returns the position of the likeliest."""
    best, most, total = 0, float32(-np.inf), float32(0)
    for position in range(menu[0]):
        choice = choices[menu[LISTED + position]]
        if choice.logit < KAMI_COLUMNS:
            logit = block.kami_out[row * SLOTS + choice.logit // LANES, choice.logit % LANES]
        else:
            logit = block.whole_out[row, LANES + choice.logit - KAMI_COLUMNS]
        out.logs[position] = logit = logit + choice.prior
        if logit > most:
            best, most = position, logit
    for position in range(menu[0]):
        out.chances[position] = math.exp(max(out.logs[position] - most, _LEAST_LOG))
        total += out.chances[position]
    shift, factor = most + math.log(total), float32(1) / total
    for position in range(menu[0]):
        out.chances[position] *= factor
        out.logs[position] -= shift
    return best


@inlined
def _action(menu: _Menu, choices: Choices, position: int) -> int:
    number = menu[LISTED + position]
    return menu[1 + number] if number < GUIDED else choices[number].action


@entry
def decide(
    given_weights: _GivenWeights,
    scratch: _GivenBlock,
    inputs: Matrix,
    menus: Menus,
    choices: Choices,
    decisions: _Decisions,
    memories: Matrix,
) -> None:
    """Fill in each decision from its `draw`, and its new memory. An empty menu gives the action 0."""
    weights, block, out = Layers(*given_weights), Activations(*scratch), _new_chances()
    for start in range(0, len(decisions), BLOCK):
        count = min(BLOCK, len(decisions) - start)
        for row in range(count):
            place(block, row, inputs, start + row)
            block.flags[row, FOLLOWS], block.flags[row, IS_IDLE] = 0, not menus[start + row, 0]
        forward(weights, block)
        for row in range(count):
            menu, decision = menus[start + row], decisions[start + row]
            decision.value, decision.action, decision.likeliest = block.value[row, 0], 0, 0
            if block.memory.shape[1]:
                store(memories, start + row, 0, load(block.memory, row, 0))
            if menu[0]:
                decision.likeliest = _action(menu, choices, _softmax(block, row, menu, choices, out))
                position, reach = 0, out.chances[0]
                while reach <= decision.draw and position + 1 < menu[0]:
                    position += 1
                    reach += out.chances[position]
                decision.position, decision.log_chance = position, out.logs[position]
                decision.action = _action(menu, choices, position)


@inlined
def _policy_loss(
    d: Block, row: int, menu: _Menu, choices: Choices, decision: _Decision, out: _Chances, loss: _Loss
) -> None:
    """The clipped objective, and the cross entropy from the legal choices' shares."""
    change = out.logs[decision.position] - decision.log_chance
    ratio, shares, entropy = math.exp(change), float32(0), float32(0)
    is_clipped = ratio > 1 + loss.clip if decision.advantage > 0 else ratio < 1 - loss.clip
    pull = 0 if is_clipped or ratio > _LARGEST_RATIO else decision.advantage * ratio
    for position in range(menu[0]):
        shares += choices[menu[LISTED + position]].share
        entropy -= out.chances[position] * out.logs[position]
    loss.kl, loss.entropy, bonus = loss.kl + ratio - 1 - change, loss.entropy + entropy, loss.bonus / shares
    for position in range(menu[0]):
        choice = choices[menu[LISTED + position]]
        gradient = (pull + loss.bonus) * out.chances[position] - bonus * choice.share
        gradient -= pull * (position == decision.position)
        if choice.logit < KAMI_COLUMNS:
            d.kami_out[row * SLOTS + choice.logit // LANES, choice.logit % LANES] = gradient
        else:
            d.whole_out[row, LANES + choice.logit - KAMI_COLUMNS] = gradient


@kernel
def _clear(matrix: Matrix) -> None:
    for column in range(0, matrix.shape[1], LANES):
        for row in range(len(matrix)):
            store(matrix, row, column, 0)


@entry
def add_gradients(
    given_weights: _GivenWeights,
    turned: _GivenWeights,
    sums: _GivenWeights,
    scratch: _GivenBlock,
    d_scratch: _GivenBlock,
    inputs: Matrix,
    menus: Menus,
    choices: Choices,
    decisions: _Decisions,
    numbers: Annotated[np.ndarray, array_type(np.int64)],
    losses: Annotated[np.ndarray, array_type(LOSS)],
) -> None:
    """Of the loss on these decisions, in whole blocks. With memory, a block is a run of one player's."""
    weights, block, d = Layers(*given_weights), Activations(*scratch), Activations(*d_scratch)
    out, loss = _new_chances(), losses[0]
    for start in range(0, len(numbers), BLOCK):
        for row in range(BLOCK):
            number = numbers[start + row]
            place(block, row, inputs, number)
            block.flags[row, FOLLOWS] = row > 0 and decisions[number].follows
            block.flags[row, IS_IDLE] = not menus[number, 0]
        forward(weights, block)
        _clear(d.kami_out)
        _clear(d.whole_out)
        for row in range(BLOCK):
            menu, decision = menus[numbers[start + row]], decisions[numbers[start + row]]
            upcoming = numbers[min(start + BLOCK + row, len(numbers) - 1)]
            prefetch(inputs[upcoming], 0, 1536)
            prefetch(menus[upcoming], 0, 128)
            prefetch(decisions[upcoming], 0, 32)
            error = block.value[row, 0] - decision.target
            d.value[row, 0], loss.value_error = loss.value_weight * error, loss.value_error + error**2
            if menu[0]:
                _softmax(block, row, menu, choices, out)
                _policy_loss(d, row, menu, choices, decision, out, loss)
        backward(Layers(*turned), block, d, Layers(*sums))
