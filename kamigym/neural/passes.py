"""The network's forward and backward pass over a block of decisions. The kamis share their weights."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from kamigym.jit.compile import kernel
from kamigym.jit.lanes import LANES, Matrix, aligned, larger, load, matrices_type, multiply, store, transposed

SLOTS, WIDTH, MEMORY, BLOCK = 10, 64, LANES, 32
KAMI_COLUMNS = SLOTS * LANES
FOLLOWS, IS_IDLE = range(2)
# Untrained, a cell of the memory keeps what it holds for between 2 and 2,000 decisions.
GATE_BIASES = -np.linspace(0, math.log(2000), MEMORY, dtype=np.float32)


class Layers(NamedTuple):
    """The weights, or their gradients or transposes. The only biases are the inputs that are always 1."""

    kami: np.ndarray
    first: np.ndarray
    write: np.ndarray
    second: np.ndarray
    whole_out: np.ndarray
    kami_own: np.ndarray
    kami_out: np.ndarray
    critic: np.ndarray
    value: np.ndarray


class Activations(NamedTuple):
    """Of a block, or their gradients. Those of kamis have `SLOTS` rows for each decision."""

    kami_inputs: np.ndarray
    kamis: np.ndarray
    joined: np.ndarray  # `pooled`, and then the inputs that are no kami's
    pooled: np.ndarray  # the kamis' mean and maximum
    state: np.ndarray  # `first`, and then `memory`
    first: np.ndarray
    memory: np.ndarray  # no columns in a network without
    old_memory: np.ndarray
    writes: np.ndarray  # the gates, and then what they let in
    flags: np.ndarray
    second: np.ndarray
    whole_out: np.ndarray  # a context for the kamis, and then the logits that are no kami's
    in_context: np.ndarray
    kami_out: np.ndarray
    critic: np.ndarray
    value: np.ndarray  # in the first column


Weights = Annotated[Any, matrices_type(Layers)]
Block = Annotated[Any, matrices_type(Activations)]


def shapes_of(other_inputs: int, other_logits: int, has_memory: bool) -> dict[str, tuple[int, int]]:
    """Both counts are multiples of `LANES`."""
    state = WIDTH + MEMORY * has_memory
    return {
        "kami": (LANES, LANES),
        "first": (2 * LANES + other_inputs, WIDTH),
        "write": (WIDTH, 2 * MEMORY * has_memory),
        "second": (state, WIDTH),
        "whole_out": (WIDTH, LANES + other_logits),
        "kami_own": (LANES, LANES),
        "kami_out": (LANES, LANES),
        "critic": (state, LANES),
        "value": (LANES, LANES),
    }


def new_block(weights: Layers) -> Activations:
    widths = {"joined": len(weights.first), "state": len(weights.second), "old_memory": MEMORY, "flags": 2}
    widths |= {"writes": weights.write.shape[1], "whole_out": weights.whole_out.shape[1], "second": WIDTH}
    own = {
        name: aligned(BLOCK, width) for name, width in (widths | {"critic": LANES, "value": LANES}).items()
    }
    own |= {
        name: aligned(BLOCK * SLOTS, LANES) for name in ("kami_inputs", "kamis", "in_context", "kami_out")
    }
    joined, state = own["joined"], own["state"]
    return Activations(**own, pooled=joined[:, : 2 * LANES], first=state[:, :WIDTH], memory=state[:, WIDTH:])


@kernel
def place(block: Block, row: int, inputs: Matrix, number: int) -> None:
    """Put a row of inputs in the block: the kamis', the others, and any memory."""
    others = block.joined.shape[1] - 2 * LANES
    for slot in range(SLOTS):
        store(block.kami_inputs, row * SLOTS + slot, 0, load(inputs, number, slot * LANES))
    for column in range(0, others, LANES):
        store(block.joined, row, 2 * LANES + column, load(inputs, number, KAMI_COLUMNS + column))
    if block.memory.shape[1]:
        store(block.old_memory, row, 0, load(inputs, number, KAMI_COLUMNS + others))


@kernel
def _layer(inputs: Matrix, weights: Matrix, out: Matrix) -> None:
    multiply(inputs, weights, out, False)
    for column in range(0, out.shape[1], LANES):
        for row in range(len(out)):
            store(out, row, column, larger(load(out, row, column), 0))


@kernel
def _remember(block: Block) -> None:
    """A minimal GRU: its gates do not read the memory, so a run of decisions needs only one product."""
    for row in range(BLOCK):
        if block.flags[row, FOLLOWS]:
            store(block.old_memory, row, 0, load(block.memory, row - 1, 0))
        for cell in range(MEMORY):
            odds = math.exp(-min(max(block.writes[row, cell] + GATE_BIASES[cell], -20), 20))
            block.writes[row, cell] = (1 - block.flags[row, IS_IDLE]) / (1 + odds)
        old = load(block.old_memory, row, 0)
        store(
            block.memory, row, 0, old + load(block.writes, row, 0) * (load(block.writes, row, MEMORY) - old)
        )


@kernel
def forward(weights: Weights, block: Block) -> None:
    _layer(block.kami_inputs, weights.kami, block.kamis)
    for row in range(BLOCK):
        total = most = load(block.kamis, row * SLOTS, 0)
        for kami in range(row * SLOTS + 1, (row + 1) * SLOTS):
            total, most = total + load(block.kamis, kami, 0), larger(most, load(block.kamis, kami, 0))
        store(block.pooled, row, 0, total * (1 / SLOTS))
        store(block.pooled, row, LANES, most)
    _layer(block.joined, weights.first, block.first)
    if block.memory.shape[1]:
        multiply(block.first, weights.write, block.writes, False)
        _remember(block)
    _layer(block.state, weights.second, block.second)
    multiply(block.second, weights.whole_out, block.whole_out, False)
    multiply(block.kamis, weights.kami_own, block.in_context, False)
    for row in range(BLOCK):
        context = load(block.whole_out, row, 0)
        for kami in range(row * SLOTS, (row + 1) * SLOTS):
            store(block.in_context, kami, 0, larger(load(block.in_context, kami, 0) + context, 0))
    multiply(block.in_context, weights.kami_out, block.kami_out, False)
    _layer(block.state, weights.critic, block.critic)
    multiply(block.critic, weights.value, block.value, False)


@kernel
def _through_relu(out: Matrix, d_out: Matrix) -> None:
    for column in range(0, out.shape[1], LANES):
        for row in range(len(out)):
            store(d_out, row, column, load(d_out, row, column) * (load(out, row, column) > 0))


@kernel
def _back(inputs: Matrix, d_inputs: Matrix, turned: Matrix, sums: Matrix, d_out: Matrix, adds: bool) -> None:
    multiply(transposed(inputs), d_out, sums, True)
    multiply(d_out, turned, d_inputs, adds)


@kernel
def _through_memory(block: Block, d: Block) -> None:
    for row in range(BLOCK - 1, -1, -1):
        gate, d_memory = load(block.writes, row, 0), load(d.memory, row, 0)
        d_new, change = d_memory * gate, load(block.writes, row, MEMORY) - load(block.old_memory, row, 0)
        store(d.writes, row, 0, (d_new - d_new * gate) * change)
        store(d.writes, row, MEMORY, d_new)
        if block.flags[row, FOLLOWS]:
            store(d.memory, row - 1, 0, load(d.memory, row - 1, 0) + d_memory - d_new)


@kernel
def backward(turned: Weights, block: Block, d: Block, sums: Weights) -> None:
    """Add to `sums` the gradients that follow from those of the logits and the value in `d`."""
    _back(block.in_context, d.in_context, turned.kami_out, sums.kami_out, d.kami_out, False)
    _through_relu(block.in_context, d.in_context)
    for row in range(BLOCK):
        total = load(d.in_context, row * SLOTS, 0)
        for kami in range(row * SLOTS + 1, (row + 1) * SLOTS):
            total = total + load(d.in_context, kami, 0)
        store(d.whole_out, row, 0, total)
    _back(block.kamis, d.kamis, turned.kami_own, sums.kami_own, d.in_context, False)
    _back(block.second, d.second, turned.whole_out, sums.whole_out, d.whole_out, False)
    _through_relu(block.second, d.second)
    _back(block.state, d.state, turned.second, sums.second, d.second, False)
    _back(block.critic, d.critic, turned.value, sums.value, d.value, False)
    _through_relu(block.critic, d.critic)
    _back(block.state, d.state, turned.critic, sums.critic, d.critic, True)
    if block.memory.shape[1]:
        _through_memory(block, d)
        _back(block.first, d.first, turned.write, sums.write, d.writes, True)
    _through_relu(block.first, d.first)
    _back(block.joined, d.pooled, turned.first, sums.first, d.first, False)
    for row in range(BLOCK):
        most = load(block.pooled, row, LANES)
        ties = load(block.kamis, row * SLOTS, 0) >= most
        for kami in range(row * SLOTS + 1, (row + 1) * SLOTS):
            ties = ties + (load(block.kamis, kami, 0) >= most)
        d_mean, d_most = load(d.pooled, row, 0) * (1 / SLOTS), load(d.pooled, row, LANES) / ties
        for kami in range(row * SLOTS, (row + 1) * SLOTS):
            own = load(block.kamis, kami, 0)
            store(d.kamis, kami, 0, (load(d.kamis, kami, 0) + d_mean + d_most * (own >= most)) * (own > 0))
    multiply(transposed(block.kami_inputs), d.kamis, sums.kami, True)
