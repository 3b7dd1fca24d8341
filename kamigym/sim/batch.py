"""Many worlds in one array. One env is a batch of one."""

import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from kamigym.engine.call import from_call, to_call
from kamigym.jit.store import repeated
from kamigym.sim import full, loop
from kamigym.sim.setup import Setup
from kamigym.sim.step import OUTCOME
from kamigym.spaces import table
from kamigym.spaces.dict_actions import DictActions
from kamigym.transactions import Transaction
from kamigym.world.state.offchain import CALL
from kamigym.world.state.world import World

NO_CALLS, _NO_SPARE = np.zeros(0, CALL), np.zeros(0, np.uint8)
_WORLDS_PER_THREAD = 256  # with fewer, handing over the work costs more than it saves
_FULL_WORLDS_AT_ONCE = 96  # so that they stay in the cache through all three passes


class Result(NamedTuple):
    """A row for each world."""

    observations: np.ndarray
    masks: np.ndarray
    outcomes: np.ndarray


class Batch:
    _in_template = False

    def __init__(self, setup: Setup, size: int, threads: int | None = 1) -> None:
        self.setup = setup
        self.blocks = repeated(setup.template.block, size)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._threads = min(threads, size) if threads else max(1, min(cores, size // _WORLDS_PER_THREAD))
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    @classmethod
    def over(cls, setup: Setup) -> Self:
        """A batch of one that plays in the setup's template itself, not in a copy."""
        batch = cls(setup, 0)
        batch.blocks, batch._threads, batch._in_template = setup.template.block[None], 1, True
        return batch

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pool": None}

    def close(self) -> None:
        if self._pool:
            self._pool[1].shutdown()
            self._pool = None

    def world(self, number: int) -> World:
        """A view, not a copy."""
        return self.setup.template if self._in_template else World(self.blocks[number])

    def seed(self, number: int, seed: int) -> None:
        """Set the seed that `Order.RESET` uses."""
        header = self.blocks[number, : World.header_dtype.itemsize].view(World.header_dtype)
        header["seed"] = seed

    def new_result(self) -> Result:
        size, layout = len(self.blocks), self.setup.layout
        observations, masks = (
            np.empty((size, layout.feature_count), np.float32),
            np.empty((size, layout.action_count), np.int8),
        )
        return Result(observations, masks, np.empty(size, OUTCOME))

    def run(self, orders: np.ndarray, calls: np.ndarray = NO_CALLS, into: Result | None = None) -> Result:
        """Carry out one `Order` or action in each world. The caller has checked them."""
        size, result = len(orders), into or self.new_result()
        at_once = _FULL_WORLDS_AT_ONCE if self.setup.settings.verbs == "full" else size
        if self._threads == 1 and size <= at_once:
            self._run(self.blocks, orders, calls, *result)
            return result

        def run_share(start: int, stop: int) -> None:
            for first in range(start, stop, at_once):
                part = slice(first, min(first + at_once, stop))
                self._run(self.blocks[part], orders[part], calls[part], *(array[part] for array in result))

        bounds = [size * thread // self._threads for thread in range(self._threads + 1)]
        ours, *others = itertools.pairwise(bounds)
        pending = [self._executor().submit(run_share, *share) for share in others]
        run_share(*ours)
        for future in pending:
            future.result()
        return result

    def _run(self, blocks: np.ndarray, orders: np.ndarray, calls: np.ndarray, *outputs: np.ndarray) -> None:
        setup, is_full = self.setup, self.setup.settings.verbs == "full"
        rules, tariff = setup.rules_block, setup.tariff.block
        spare = np.empty(blocks.shape[1], np.uint8) if len(calls) else _NO_SPARE
        if is_full and not len(calls):
            orders, calls = orders.copy(), np.empty(len(orders), CALL)
            full.decode(blocks, rules, orders, calls)
        shared = setup.template.block, rules, tariff, setup.crowd.block, setup.settings.validate
        loop.run(blocks, *shared, orders, calls, spare, *outputs)
        if is_full:
            full.observe(blocks, rules, tariff, orders, *outputs[:2])

    def _executor(self) -> ThreadPoolExecutor:
        if self._pool is None or self._pool[0] != os.getpid():  # threads do not survive a fork
            self._pool = os.getpid(), ThreadPoolExecutor(self._threads - 1, "kamigym")
        return self._pool[1]

    def to_call(self, number: int, transaction: Transaction) -> np.ndarray:
        world = self.world(number)
        return to_call(transaction, int(world.ledgers[0]["account"]), world, self.setup.catalog)

    def decode(self, number: int, actions: Sequence[int]) -> list[Transaction | None]:
        """What entries of the action table stand for now. None where a slot is empty."""
        calls, catalog, world = np.zeros(len(actions), CALL), self.setup.catalog, self.world(number)
        orders = np.array(actions, np.int64)
        loop.decode_actions(
            world.block, self.setup.rules_block, np.where(orders < table.SIZE, orders, 0), calls
        )
        if orders.max(initial=0) >= table.SIZE:
            full.decode(world.block[None], self.setup.rules_block, orders, calls)
            calls["verb"][orders == loop.Order.EMPTY_SLOT] = -1
        return [from_call(call, world, catalog) if call["verb"] >= 0 else None for call in calls]

    def dict_actions(self, number: int) -> DictActions:
        setup = self.setup
        return DictActions(
            self.world(number), setup.catalog, setup.settings.verbs, partial(self.decode, number)
        )


def first_world(setup: Setup, seed: int) -> World:
    """The world that an episode with this seed starts in."""
    batch = Batch(setup, 1)
    batch.seed(0, seed)
    batch.run(np.array([loop.Order.RESET], np.int64))
    return batch.world(0)
