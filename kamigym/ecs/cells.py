"""Cells in memory, with the same two questions that the contracts answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from kamigym.ecs.values import codec, word

Key: TypeAlias = tuple[str, int]
"""A component's name and an entity."""
Write: TypeAlias = tuple[str, int, bytes | None]
"""A key and its new content; None removes the cell."""
Described: TypeAlias = Iterator[tuple[str, int, dict[str, Any]]]
"""A label for people, an entity, and its values by component. A value of None is an absent cell."""

REVERSE_LOOKUPS = frozenset(
    {
        "id.anchor",
        "id.to",
        "id.type",
        "id.kami.owns",
        "id.inventory.owns",
        "id.skill.owns",
        "id.quest.owns",
        "id.flag.owns",
        "id.tax.owns",
        "id.trade.owns",
        "id.token.withdraw.owns",
        "index.kami.listing",
    }
)


class Source(ABC):
    """Anything that cells can be read from. A chain can list entities only as `find` does."""

    misses = 0
    """One that holds only part of a chain counts what it could not answer."""

    @abstractmethod
    def raw(self, component: str, entity: int) -> bytes:
        """The cell's content, empty if it is absent."""

    @abstractmethod
    def find(self, component: str, value: int) -> Sequence[int]:
        """The entities with this value, in stored order, for a component in `REVERSE_LOOKUPS`."""

    def has(self, component: str, entity: int) -> bool:
        return bool(self.raw(component, entity))

    def get(self, component: str, entity: int) -> Any:
        """The decoded value; zero or empty if the cell is absent."""
        return codec(component).decode(self.raw(component, entity))


class Storage(Source):
    """A source that takes writes."""

    @abstractmethod
    def write(self, component: str, entity: int, content: bytes | None) -> None: ...


class Cells(Storage):
    def __init__(self, writes: Iterable[Write] = ()) -> None:
        self._cells: dict[Key, bytes] = {}
        self._lists: dict[Key, list[int]] = {}
        for write in writes:
            self.write(*write)

    def raw(self, component: str, entity: int) -> bytes:
        return self._cells.get((component, entity), b"")

    def find(self, component: str, value: int) -> Sequence[int]:
        return self._lists.get((component, value), ())

    def entities(self, component: str) -> list[int]:
        """Every entity that has this component."""
        return [entity for name, entity in self._cells if name == component]

    def write(self, component: str, entity: int, content: bytes | None) -> None:
        old = self._cells.pop((component, entity), None)
        if content:
            self._cells[component, entity] = content
        if component not in REVERSE_LOOKUPS:
            return
        if old:  # the contracts move the last entity into the gap
            entities = self._lists[component, int.from_bytes(old)]
            entities[entities.index(entity)] = entities[-1]
            entities.pop()
        if content:
            self._lists.setdefault((component, int.from_bytes(content)), []).append(entity)


class Watched(Source):
    """Remembers what was read, to tell whether a later write makes the result stale."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.cells: dict[Key, bytes] = {}
        self.lists: dict[Key, tuple[int, ...]] = {}
        self._listed: dict[Key, bytes] = {}

    @property
    def misses(self) -> int:  # type: ignore[override]
        return self._source.misses

    def raw(self, component: str, entity: int) -> bytes:
        content = self.cells[component, entity] = self._source.raw(component, entity)
        return content

    def find(self, component: str, value: int) -> Sequence[int]:
        entities = self.lists[component, value] = tuple(self._source.find(component, value))
        self._listed.update({(component, entity): word(value) for entity in entities})
        return entities

    def is_touched_by(self, write: Write) -> bool:
        component, entity, content = write
        if (old := self._listed.get((component, entity), self.cells.get((component, entity)))) is not None:
            return old != (content or b"")
        return content is not None and (component, int.from_bytes(content)) in self.lists
