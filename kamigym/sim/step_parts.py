"""Single parts of the step, for the envs that have a chain in place of the rest.

They go through the compiled step, since entries of their own would compile most of the engine again.
"""

import numpy as np

from kamigym.jit.store import Block
from kamigym.sim.step import BINDING, OPTIONS, OUTCOME, TURN, Order, step
from kamigym.world.state.offchain import CALL

_OPTIONS, _TURNS, _NO_CALLS = np.zeros(1, OPTIONS), np.zeros(1, TURN), np.zeros(0, CALL)
_NO_SPARE, _NO_VIEWS = np.zeros(0, np.uint8), (np.zeros((1, 0), np.float32), np.zeros((1, 0), np.int8))


def _run(order: int, world: Block, calls: np.ndarray, **blocks: Block) -> int:
    bindings, outcomes = np.zeros(1, BINDING), np.zeros(1, OUTCOME)
    bindings["size_bytes"] = len(world)
    for name, block in blocks.items():
        bindings[name] = block.ctypes.data
    orders = np.array([order], np.int64)
    step(world[None], bindings, _OPTIONS, _TURNS, _NO_SPARE, orders, calls, *_NO_VIEWS, outcomes)
    return int(outcomes[0]["refusal"])


def run_next_visits(world: Block, rules: Block, crowd: Block) -> None:
    """Move the clock to the next second at which rivals wake, and let them act."""
    _run(Order.NEXT_VISITS, world, _NO_CALLS, rules_at=rules, crowd_at=crowd)


def advance(world: Block, rules: Block, tariff: Block, calls: np.ndarray, is_new: bool) -> int:
    """`decide` or `follow_up`, of `spaces.plans`, for the first call."""
    return _run(Order.DECIDE if is_new else Order.FOLLOW_UP, world, calls, rules_at=rules, tariff_at=tariff)
