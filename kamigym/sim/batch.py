"""Many worlds in one array, and their step for Python. Every env is an adapter on a `Batch`."""

import functools
import itertools
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import numpy as np

from kamigym.engine.call import from_call, to_call
from kamigym.engine.dispatch import verdict
from kamigym.engine.refusals import Refusal
from kamigym.errors import ConfigError
from kamigym.jit.pcg import seeded_pcg
from kamigym.jit.store import repeated
from kamigym.meter.books import quote
from kamigym.meter.counters import counters_of, unclaimed_bounty
from kamigym.meter.statement import Statement, make_statement
from kamigym.sim.dict_step import decode_dicts, fill_hints, form_tables
from kamigym.sim.setup import Setup
from kamigym.sim.step import BINDING, OPTIONS, OUTCOME, TURN, Order, decode_actions, step
from kamigym.spaces.dict_actions import DictActions, hint_slices, key_ranges
from kamigym.transactions import Transaction
from kamigym.transactions.base import Verb
from kamigym.world.state.offchain import CALL
from kamigym.world.state.world import World

NO_CALLS, _NO_SPARE = np.zeros(0, CALL), np.zeros(0, np.uint8)
MAX_BYTES = 2**34
_ROWS_PER_THREAD = 256  # with fewer, handing over the work costs more than it saves
_OF_THIS_PROCESS = "_pool", "_views", "_bindings", "_orders", "_options", "_spares"


class Result(NamedTuple):
    """A row for each agent of each world."""

    observations: np.ndarray
    masks: np.ndarray
    outcomes: np.ndarray


class Batch:
    """Each world has a `Setup`. They may differ in scenario, but not in other keywords or in agents."""

    def __init__(self, setup: Setup, size: int, threads: int | None = 1) -> None:
        self.setups, self.agents, self.layout = [setup] * size, len(setup.template.ledgers), setup.layout
        self.blocks, self._in_template = np.zeros((size, 0), np.uint8), False
        self._make_room(setup.template.block.size)
        self.blocks[:] = setup.template.block
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._threads = min(threads or max(1, min(cores, size * self.agents // _ROWS_PER_THREAD)), size)
        self._turns = np.zeros((self._threads, self.agents), TURN)
        self.result = self.new_result()
        """Of the latest `run`."""

    @classmethod
    def over(cls, setup: Setup) -> Self:
        """A batch of one that plays in the setup's template itself, not in a copy."""
        batch = cls(setup, 1)
        batch.blocks, batch._in_template = setup.template.block[None], True
        return batch

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _OF_THIS_PROCESS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)  # Ray hands out arrays that are read-only
        self.blocks, self._turns = self.blocks.copy(), self._turns.copy()
        self.result = Result(*map(np.copy, self.result))

    def close(self) -> None:
        if pool := vars(self).pop("_pool", None):
            pool[1].shutdown()

    @property
    def setup(self) -> Setup:
        """That of the first world."""
        return self.setups[0]

    @functools.cached_property
    def _views(self) -> dict[int, World]:
        return {0: self.setup.template} if self._in_template else {}

    @functools.cached_property
    def _bindings(self) -> np.ndarray:
        return np.array([_binding(setup) for setup in self.setups], BINDING)

    @functools.cached_property
    def _orders(self) -> np.ndarray:
        return np.empty(len(self.blocks) * self.agents, np.int64)

    @functools.cached_property
    def _options(self) -> np.ndarray:
        addresses = self.layout.decode.address, self.layout.observe.address
        return np.array([(*addresses, self.setup.settings.validate, False)], OPTIONS)

    @functools.cached_property
    def _spares(self) -> np.ndarray:
        """Scratch for a copy of a world, for each thread. Fresh memory would cost more than the copy."""
        return np.empty((self._threads, self.blocks.shape[1]), np.uint8)

    def _make_room(self, size_bytes: int) -> None:
        old, count = self.blocks, len(self.blocks)
        if size_bytes <= old.shape[1]:
            return
        if count * size_bytes > MAX_BYTES:
            raise ConfigError(
                f"num_envs must be at most {MAX_BYTES // size_bytes:,} for worlds of this size."
            )
        self.blocks = repeated(np.zeros(size_bytes, np.uint8), count)
        self.blocks[:, : old.shape[1]] = old
        self._views.clear()
        vars(self).pop("_spares", None)

    def bind(self, number: int, setup: Setup, world: World | None = None) -> None:
        """Give a world another setup. Without a `world` to go on in, its next order must start an episode."""
        self._make_room(setup.template.block.size)
        self.setups[number], self._bindings[number] = setup, _binding(setup)
        self._views.pop(number, None)
        if world is not None:
            self.blocks[number, : world.block.size] = world.block

    def world(self, number: int) -> World:
        """A view, not a copy."""
        if number not in self._views:
            self._views[number] = World(self.blocks[number, : self.setups[number].template.block.size])
        return self._views[number]

    @property
    def headers(self) -> np.ndarray:
        """A view of every world's scalars."""
        return self.blocks[:, : World.header_dtype.itemsize].view(World.header_dtype)[:, 0]

    def seed(self, number: int, seed: int) -> None:
        """Set the seed that `Order.RESET` uses."""
        header = self.headers[number]
        header["seed"] = seed
        if self.agents > 1:
            header["turn_order"] = seeded_pcg(seed)

    def new_result(self) -> Result:
        rows = len(self.blocks) * self.agents
        observations = np.empty((rows, self.layout.feature_count), np.float32)
        return Result(
            observations, np.empty((rows, self.layout.action_count), np.int8), np.empty(rows, OUTCOME)
        )

    def run(self, orders: np.ndarray, calls: np.ndarray = NO_CALLS, into: Result | None = None) -> Result:
        """Carry out an `Order` or an action for each agent of each world. The caller has checked them."""
        result = self.result = into or self.new_result()
        if self._threads == 1:
            spare = self._spares[0] if len(calls) else _NO_SPARE
            step(self.blocks, self._bindings, self._options, self._turns[0], spare, orders, calls, *result)
            return result

        def run_share(thread: int, start: int, stop: int) -> None:
            spare = self._spares[thread] if len(calls) else _NO_SPARE
            rows = (array[start * self.agents : stop * self.agents] for array in (orders, calls, *result))
            step(self.blocks[start:stop], bindings[start:stop], options, self._turns[thread], spare, *rows)

        bindings, options = self._bindings, self._options
        bounds = [len(self.blocks) * thread // self._threads for thread in range(self._threads + 1)]
        ours, *others = ((thread, *share) for thread, share in enumerate(itertools.pairwise(bounds)))
        pending = [self._executor().submit(run_share, *share) for share in others]
        run_share(*ours)
        for future in pending:
            future.result()
        return result

    def tell(self, order: int, calls: np.ndarray = NO_CALLS) -> Result:
        """`run`, with one order for all, into the arrays of the latest result."""
        self._orders.fill(order)
        return self.run(self._orders, calls, self.result)

    def plan(self, orders: np.ndarray, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each agent's call and why it is not to be sent, in a batch of one. Nothing is played."""
        self._options["only_plans"] = True
        try:
            refusals = self.run(orders, calls, self.result).outcomes["refusal"].copy()
        finally:
            self._options["only_plans"] = False
        return self._turns[0]["call"].copy(), refusals

    def _executor(self) -> ThreadPoolExecutor:
        if vars(self).get("_pool", (0,))[0] != os.getpid():  # threads do not survive a fork
            self._pool = os.getpid(), ThreadPoolExecutor(self._threads - 1, "kamigym")
        return self._pool[1]

    def to_call(self, number: int, transaction: Transaction, agent: int = 0) -> np.ndarray:
        return to_call(transaction, agent, self.world(number), self.setups[number].catalog)

    def refusal(self, number: int, transaction: Transaction, agent: int = 0) -> Refusal:
        """Why the simulator would refuse it now. Nothing changes."""
        setup, world, calls = (
            self.setups[number],
            self.world(number),
            self.to_call(number, transaction, agent),
        )
        if transaction.spec.verb == Verb.WAIT:
            return Refusal.OK
        rules = setup.catalog_in(world).rules
        unsendable = quote(world, rules, setup.tariff, calls).unsendable
        return unsendable or verdict(world, self._spares[0], rules, calls)

    def first_calls(self, number: int, actions: Sequence[int], agent: int = 0) -> np.ndarray:
        """Of entries of the action table. One with an empty slot has a negative verb."""
        calls, rules_at = np.zeros(len(actions), CALL), self._bindings[number]["rules_at"]
        orders = np.array(actions, np.int64)
        decode_actions(self.world(number).block, rules_at, self.layout.decode.address, agent, orders, calls)
        return calls

    def decode(self, number: int, actions: Sequence[int], agent: int = 0) -> list[Transaction | None]:
        """The first transaction of each of these entries. None where a slot is empty."""
        calls, catalog, world = (
            self.first_calls(number, actions, agent),
            self.setups[number].catalog,
            self.world(number),
        )
        return [from_call(call, world, catalog) if call["verb"] >= 0 else None for call in calls]

    def dict_actions(self, number: int, agent: int = 0) -> DictActions:
        setup, decode = self.setups[number], functools.partial(self.decode, number, agent=agent)
        return DictActions(self.world(number), setup.catalog, self.layout, decode, agent)

    def dict_orders(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """The orders and calls for `run`, from a dict action `as_row` for each agent of each world."""
        orders, calls = np.empty(len(actions), np.int64), np.zeros(len(actions), CALL)
        forms, rows = form_tables(self.layout)[0], np.asarray(actions, np.int64)
        decode_dicts(self.blocks, self._bindings, self.layout.decode.address, forms, rows, orders, calls)
        return orders, calls

    def dict_hints(self) -> dict[str, np.ndarray]:
        """For `Dict.sample`, by key and then by row: the values that the legal entries of the table use."""
        masks, slices, tables = self.result.masks, hint_slices(self.layout), form_tables(self.layout)
        hints = np.zeros((len(masks), slices["batch"].stop), np.int8)
        fill_hints(self.blocks, self._bindings, self.layout.decode.address, *tables, masks, hints)
        keys = *key_ranges(self.layout), "batch"
        return {key: hints[:, slices[key]] if key in slices else np.full(len(masks), None) for key in keys}

    def statement(self, number: int, agent: int = 0) -> Statement:
        return make_statement(self.world(number), self.setups[number].tariff, agent)

    def counters(self, rows: Iterable[int], shape: tuple[int, ...] = ()) -> dict[str, Any]:
        agents, by_verb, bounties = [], [], []
        for number, agent in (divmod(row, self.agents) for row in rows):
            agents.append(self.world(number).agents[agent])
            by_verb.append(self.world(number).transaction_counts[agent])
            bounties.append(unclaimed_bounty(self.blocks[number], self._bindings[number]["rules_at"], agent))
        return counters_of(np.array(agents), np.array(by_verb), bounties, shape)


def _binding(setup: Setup) -> tuple[int, ...]:
    template, *others = setup.template.block, setup.rules_block, setup.tariff.block, setup.crowd.block
    return template.ctypes.data, template.size, *(block.ctypes.data for block in others)


def first_world(setup: Setup, seed: int) -> World:
    """The world that an episode with this seed starts in."""
    batch = Batch(setup, 1)
    batch.seed(0, seed)
    batch.tell(Order.RESET)
    return batch.world(0)
