"""Which kami harvests where. The contracts cannot say, so every kami is swept once and then followed."""

import copy
from collections.abc import Collection, Iterable
from typing import Self

from kamigym.ecs import ids
from kamigym.ecs.cells import Storage, Write

ALL_INDICES = range(1, ids.MAX_KAMI_INDEX + 1)


class HarvestIndex:
    def __init__(self) -> None:
        self._nodes: dict[int, int] = {}
        self._stale = dict.fromkeys(ALL_INDICES)

    def copy(self) -> Self:
        other = copy.copy(self)
        other._nodes, other._stale = self._nodes.copy(), self._stale.copy()
        return other

    def note(self, writes: Iterable[Write]) -> None:
        for component, entity, _ in writes:
            index = ids.kami_index(entity, of_harvest=True) if component in ("state", "id.source") else None
            if index:
                self._stale[index] = None

    def read(self, cells: Storage) -> None:
        """One round: what is missed stays stale."""
        for index in list(self._stale):
            harvest, misses = ids.harvest(ids.kami(index)), cells.misses
            node = cells.get("id.source", harvest)
            if node and cells.get("state", harvest) == "ACTIVE":
                self._nodes[index] = node
            else:
                self._nodes.pop(index, None)
            if cells.misses == misses:
                del self._stale[index]

    def harvesters(self, nodes: Collection[int]) -> list[int]:
        return [index for index, node in self._nodes.items() if node in nodes]
