"""A world that is kept equal to a set of cells, by rereading only the rows that a write touches."""

from collections.abc import Iterable, Sequence

from kamigym.ecs import ids
from kamigym.ecs.cells import Cells, Watched, Write
from kamigym.engine.derive import derive
from kamigym.world import from_cells, layout
from kamigym.world.catalog import Catalog
from kamigym.world.entities import Entities
from kamigym.world.extract import extract_ruleset
from kamigym.world.state import World

Row = tuple[str, int]
"""("kami", its index) or ("holder", its entity)."""

# Components whose value is the entity that this one belongs to.
_LINKS = ("id.inventory.owns", "id.skill.owns", "id.quest.owns", "id.tax.owns", "id.holder", "id.anchor")


class Replica:
    """`world` and `entities` are replaced when rows are added or the rules change."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self._load()

    def _load(self, holders: Iterable[int] = ()) -> None:
        self._rule_cells = Watched(self.cells)
        self.catalog = Catalog(extract_ruleset(self._rule_cells))
        self.entities = Entities(self.catalog)
        self.world = World.empty(self.catalog, accounts=0, kamis=0)
        self._rows: dict[Row, int] = {}
        self._owners: dict[int, Row] = {}
        kamis = sorted(self.cells.get("index.kami", entity) for entity in self.cells.entities("index.kami"))
        holders = [*holders, *self.cells.entities("address.owner")]
        self._read([*(("holder", entity) for entity in holders), *(("kami", index) for index in kamis)])

    def holder_row(self, entity: int) -> int:
        """The row of anything that holds items, which is added if it is new."""
        if ("holder", entity) not in self._rows:
            self._read([("holder", entity)])
        return self._rows["holder", entity]

    def note(self, writes: Sequence[Write]) -> None:
        """Record writes that the world has made itself."""
        for write in writes:
            self.cells.write(*write)

    def apply(self, writes: Sequence[Write]) -> None:
        """Make the world follow writes that came from elsewhere."""
        if any(map(self._rule_cells.is_touched_by, writes)):
            self.note(writes)
            self._load(entity for kind, entity in list(self._rows) if kind == "holder")
            return
        entities = list(dict.fromkeys(entity for _, entity, _ in writes))
        owners = [self._owner(entity) for entity in entities]  # deleted entities are known only before
        self.note(writes)
        owners += [self._owner(entity) for entity in entities]
        self._read([row for row in owners if row is not None])

    def _owner(self, entity: int, links_left: int = 3) -> Row | None:
        if entity in self._owners:
            return self._owners[entity]
        if self.cells.has("index.kami", entity):
            return "kami", self.cells.get("index.kami", entity)
        if self.cells.has("address.owner", entity):
            return "holder", entity
        link = next((link for link in _LINKS if self.cells.has(link, entity)), None)
        return self._owner(self.cells.get(link, entity), links_left - 1) if link and links_left else None

    def _read(self, rows: list[Row]) -> None:
        kamis = list(dict.fromkeys(key for kind, key in rows if kind == "kami"))
        holders = list(dict.fromkeys(key for kind, key in rows if kind == "holder"))
        named = (entity for index in kamis for entity in from_cells.holders_named_by(self.cells, index))
        holders += [
            key for key in dict.fromkeys(named) if key not in holders and ("holder", key) not in self._rows
        ]
        self._add_rows(holders, kamis)
        from_cells.read_markets(self.cells, self.world, self.catalog)
        for entity in holders:
            from_cells.read_account(self.cells, self.world, self.catalog, self._rows["holder", entity])
        for index in kamis:
            from_cells.read_kami(self.cells, self.world, self.entities, self._rows["kami", index])
        derive(self.world, self.catalog.rules)

    def _add_rows(self, holders: list[int], kamis: list[int]) -> None:
        holders = [entity for entity in holders if ("holder", entity) not in self._rows]
        kamis = [index for index in kamis if ("kami", index) not in self._rows]
        if not holders and not kamis:
            return
        first_holder, first_kami = len(self.world.accounts), len(self.world.kamis)
        self.world = self.world.grown(self.catalog, accounts=len(holders), kamis=len(kamis))
        for row, entity in enumerate(holders, first_holder):
            self.world.accounts[row]["entity"] = layout.to_words(entity)
            points = (ids.scavenge_points(node.index, entity) for node in self.catalog.ruleset.nodes)
            self._claim(("holder", entity), row, [entity, *points])
        for row, index in enumerate(kamis, first_kami):
            self.world.kamis[row]["index"], kami = index, ids.kami(index)
            anchors = (ids.bonus_ending(ending, kami) for ending in self.entities.endings)
            counters = (ids.counter(kami, key, name) for name, key in self.catalog.clauses.kami_counters)
            self._claim(("kami", index), row, [kami, *anchors, *counters])

    def _claim(self, owner: Row, row: int, entities: list[int]) -> None:
        """Remember the entities that are tied to a row only through their hash."""
        self._rows[owner] = row
        self._owners.update(dict.fromkeys(entities, owner))
