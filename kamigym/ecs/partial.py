"""The part of a chain's cells that has been read so far."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from kamigym.ecs.cells import REVERSE_LOOKUPS, Key, Storage
from kamigym.ecs.values import word

_MAX_SHARED_CONTENTS = 50_000


class PartialCells(Storage):
    """Answers "absent" for what it does not know, and notes it as wanted.

    So a reader runs unchanged, round after round with a fetch between, until it has no misses.
    """

    def __init__(self) -> None:
        self.wanted_cells: dict[str, dict[int, None]] = defaultdict(dict)
        self.wanted_lists: dict[Key, None] = {}
        self._cells: dict[str, dict[int, bytes]] = defaultdict(dict)
        self._lists: dict[str, dict[int, tuple[int, ...]]] = defaultdict(dict)
        self._unread: dict[Key, bytes] = {}
        self._contents: dict[bytes, bytes] = {}

    def copy(self) -> Self:
        other = type(self)()
        other._cells.update({name: column.copy() for name, column in self._cells.items()})
        other._lists.update({name: lists.copy() for name, lists in self._lists.items()})
        return other

    def raw(self, component: str, entity: int) -> bytes:
        content = self._cells[component].get(entity)
        if content is not None:
            return content
        if (component, entity) in self._unread:
            content = self._cells[component][entity] = self._unread.pop((component, entity))
            return content
        self.misses += 1
        self.wanted_cells[component][entity] = None
        return b""

    def find(self, component: str, value: int) -> Sequence[int]:
        entities = self._lists[component].get(value)
        if entities is None:
            self.misses += 1
            self.wanted_lists[component, value] = None
        return entities or ()

    def known(self, component: str, entity: int) -> bytes | None:
        """The cell's content, without wanting it if it is not known."""
        return self._cells[component].get(entity)

    def learn_cell(self, component: str, entity: int, content: bytes) -> None:
        self.wanted_cells[component].pop(entity, None)
        if len(self._contents) < _MAX_SHARED_CONTENTS:  # most cells of a crowd hold one of a few values
            self._contents.setdefault(content, content)
        self._cells[component][entity] = self._contents.get(content, content)

    def learn_list(self, component: str, value: int, entities: tuple[int, ...]) -> None:
        self.wanted_lists.pop((component, value), None)
        for entity in entities:  # an answer from a block too late finds it in another list still
            if self._cells[component].get(entity) not in (None, b"", word(value)):
                self.write(component, entity, None)
        self._lists[component][value] = entities
        self._cells[component].update(dict.fromkeys(entities, word(value)))

    def write(self, component: str, entity: int, content: bytes | None) -> None:
        column, content = self._cells[component], content or b""
        old, listed = column.get(entity), False
        if component in REVERSE_LOOKUPS:
            lists = self._lists[component]
            old_value = int.from_bytes(old or b"")
            value = int.from_bytes(content)
            if old and entity in lists.get(old_value, ()):  # the contracts move the last entity into the gap
                *kept, last = lists[old_value]
                lists[old_value] = tuple(last if member == entity else member for member in kept)
            listed = bool(content) and value in lists
            if listed:
                lists[value] += (entity,)
        if old is not None or listed:
            column[entity] = content
            self._unread.pop((component, entity), None)
        else:
            self._unread[component, entity] = content

    def forget_all(self) -> None:
        self.misses += 1  # so that a reading that is under way counts as incomplete
        for known in (self._cells, self._lists, self._unread):
            known.clear()

    def forget_unread(self) -> None:
        """Drop the writes that nobody has asked about, so that a busy chain does not fill the memory."""
        self._unread.clear()
