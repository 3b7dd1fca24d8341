"""Fetch the cells that are wanted, many to a call and many calls to a request."""

import itertools
from collections.abc import Iterator

from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import MAX_BATCH, Rpc
from kamigym.chain.rpc.faults import TOO_MUCH, Fault, NodeError
from kamigym.chain.rpc.registry import Registry, call
from kamigym.ecs.partial import PartialCells

CELLS_PER_CALL = 500  # far below the gas at which Yominet's eth_call gives up
CELLS_PER_REQUEST = 25_000  # under 2 MB out, and under 10 MB back
_SMALLEST_SHARE = 1 / 128
_SUCCESSES_TO_GROW = 20


def count_wanted(cells: PartialCells) -> int:
    return len(cells.wanted_lists) + sum(map(len, cells.wanted_cells.values()))


class Reader:
    """Asks for less at a time once a node has found a request too large, or has taken too long over it."""

    def __init__(self, registry: Registry) -> None:
        self._registry, self._share, self._successes = registry, 1.0, 0

    def fetch_some(self, rpc: Rpc, cells: PartialCells, block: int) -> None:
        """One request's worth of what is wanted, as of `block`."""
        names = [name for name, entities in cells.wanted_cells.items() if entities]
        self._registry.look_up(rpc, {*names, *(name for name, _ in cells.wanted_lists)}, block)
        addresses = self._registry.components
        self._learn_undeployed(cells)
        room = max(2, int(MAX_BATCH * self._share))
        arrays = list(itertools.islice(self._arrays(cells), room))
        lists = list(itertools.islice(cells.wanted_lists, room - len(arrays)))
        requests = [call(str(addresses[name]), abi.get_raw(entities), block) for name, entities in arrays]
        requests += [call(str(addresses[name]), abi.find(value), block) for name, value in lists]
        # A call that runs out of gas can look like a revert.
        refusals = [*TOO_MUCH, Fault.REVERT] if self._share > _SMALLEST_SHARE else []
        answers = rpc.gather(requests, keep=refusals) if requests else []
        if any(isinstance(answer, NodeError) for answer in answers):
            self._share, self._successes = self._share / 2, 0
            rpc.pause(0)
            return
        self._successes += 1
        if self._successes % _SUCCESSES_TO_GROW == 0:  # the refusal may have been a passing one
            self._share = min(1.0, 2 * self._share)
        for (name, entities), answer in zip(arrays, answers, strict=False):
            for entity, content in zip(entities, abi.decode_contents(answer, len(entities)), strict=True):
                cells.learn_cell(name, entity, content)
        for (name, value), answer in zip(lists, answers[len(arrays) :], strict=True):
            cells.learn_list(name, value, abi.decode_entities(answer))

    def _learn_undeployed(self, cells: PartialCells) -> None:
        """A component that an older world lacks holds nothing."""
        missing = {name for name, address in self._registry.components.items() if address is None}
        for name in missing:
            for entity in list(cells.wanted_cells[name]):
                cells.learn_cell(name, entity, b"")
        for name, value in [key for key in cells.wanted_lists if key[0] in missing] if missing else ():
            cells.learn_list(name, value, ())

    def _arrays(self, cells: PartialCells) -> Iterator[tuple[str, list[int]]]:
        left, size = int(CELLS_PER_REQUEST * self._share), max(1, int(CELLS_PER_CALL * self._share))
        for name, wanted in cells.wanted_cells.items():
            entities = list(itertools.islice(wanted, left))
            left -= len(entities)
            for start in range(0, len(entities), size):
                yield name, entities[start : start + size]
