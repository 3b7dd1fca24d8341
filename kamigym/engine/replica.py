"""A world that is kept equal to a set of cells, by rereading only the rows that a write touches."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np

from kamigym.ecs import ids
from kamigym.ecs.cells import REVERSE_LOOKUPS, Cells, Source, Storage, Watched, Write
from kamigym.engine.derive import derive
from kamigym.world.cells.entities import Entities
from kamigym.world.cells.from_cells import RowReader
from kamigym.world.cells.full_catalogs import INDEX_COMPONENTS, indices_in
from kamigym.world.cells.progress import read_marks
from kamigym.world.cells.ruleset import extract_ruleset
from kamigym.world.rules import tables
from kamigym.world.rules.catalog import Catalog, catalog_of
from kamigym.world.state import core_rows
from kamigym.world.state.world import SPARE_ROWS, World

Row = tuple[str, int]
"""("kami", its index), ("holder", its entity), ("marks", an account) or one of these three."""
_MARKETS: Row = ("markets", 0)
_ROSTER: Row = ("roster", 0)
_COMMITS: Row = ("commits", 0)
_HOLDER_FIELDS = {"trades": "maker", "receipts": "holder"}


class _Readers(Source):
    """Reads from `source` for `row`, and remembers which rows depend on each entity."""

    source: Source
    row: Row

    def __init__(self) -> None:
        self._first: dict[int, Row] = {}
        self._others: dict[int, set[Row]] = {}  # few entities have any

    def copy(self) -> "_Readers":
        other = _Readers()
        other._first = self._first.copy()
        other._others = {key: rows.copy() for key, rows in self._others.items()}
        return other

    def claim(self, entity: int, row: Row) -> None:
        if self._first.setdefault(entity, row) != row and entity:  # 0 is what a cell not yet fetched reads as
            self._others.setdefault(entity, set()).add(row)

    def of(self, entity: int) -> list[Row]:
        return [self._first[entity], *sorted(self._others.get(entity, ()))] if entity in self._first else []

    def raw(self, component: str, entity: int) -> bytes:
        self.claim(entity, self.row)
        return self.source.raw(component, entity)

    def find(self, component: str, value: int) -> Sequence[int]:
        self.claim(value, self.row)
        return self.source.find(component, value)


class Replica:
    """Rows are added by `watch`, and never move. `world` is replaced when it grows or the rules change.

    With `everyone`, it also watches each kami and account that it hears of. The `agents` have progress;
    with none, every account has. `salvage_in_musu` is for a chain whose code pays so, though no cell says it.
    """

    catalog: Catalog
    entities: Entities
    world: World

    def __init__(
        self,
        cells: Storage,
        *,
        agents: Sequence[int] = (),
        everyone: bool = False,
        salvage_in_musu: bool = False,
    ) -> None:
        self.cells, self.everyone, self._salvage_in_musu = cells, everyone, salvage_in_musu
        self.notices: dict[str, None] = {}
        """What the ruleset does not know, in the order of discovery."""
        self.growing_lists = tuple(SPARE_ROWS)
        """Those that always have rows to spare."""
        self._agents = len(agents)
        self._rule_cells: Watched | None = None
        self._holders: dict[int, int] = {}
        self._kamis: dict[int, int] = {}
        self._watched: dict[Row, None] = dict.fromkeys([_MARKETS, _ROSTER, _COMMITS])
        self._commits: dict[int, None] = {}
        self._heard_of: set[int] = set()
        self._stale: dict[Row, None] = {}
        self._readers = _Readers()
        self.watch(holders=agents)

    @classmethod
    def of_everything(cls, cells: Cells) -> Self:
        replica = cls(cells, everyone=True)
        replica._heard_of = indices_in(cells)
        kamis = sorted(cells.get("index.kami", entity) for entity in cells.entities("index.kami"))
        replica.watch(
            holders=cells.entities("address.owner"), kamis=kamis, commits=cells.entities("block.reveal")
        )
        replica.refresh()
        return replica

    def copy(self, cells: Storage) -> Self:
        """An independent replica, over a copy of the cells."""
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | set | World | _Readers):
                setattr(other, name, value.copy())
        other.cells = cells
        return other

    def start_over(self) -> None:
        """Read the rules and every row again."""
        self._rule_cells = None

    def watch(
        self, *, holders: Iterable[int] = (), kamis: Iterable[int] = (), commits: Iterable[int] = ()
    ) -> None:
        """The rows are filled by the next `refresh`. No contract lists commits, so they have to be named."""
        for commit in commits:
            self._commits[commit] = self._stale[_COMMITS] = None
        for kind, keys, rows in (("holder", holders, self._holders), ("kami", kamis, self._kamis)):
            for key in keys:
                rows.setdefault(key, len(rows))
                if (kind, key) not in self._watched:
                    self._watched[kind, key] = self._stale[kind, key] = None

    def watch_everyone(self, kamis: Iterable[int]) -> None:
        self.everyone = True
        self.watch(holders=list(self._holders), kamis=kamis)

    def holder_row(self, entity: int) -> int:
        """The row of anything that holds items. A new one is read only if it is watched."""
        if self.everyone:
            self.watch(holders=[entity])
        return self._holders.setdefault(entity, len(self._holders))

    def note(self, writes: Iterable[Write], *, made_here: bool = False) -> None:
        """Store writes. Unless the world has made them itself, the rows that they touch become stale."""
        for write in writes:
            component, entity, content = write
            self.cells.write(*write)
            if content and component == "block.reveal":
                self.watch(commits=[entity])
            elif content and component == "index.kami.listing":
                index = int.from_bytes(content)
                self.watch(kamis=[index] if 0 < index <= ids.MAX_KAMI_INDEX else [])
            elif content and component in INDEX_COMPONENTS:
                self._hear_of(component, entity, int.from_bytes(content))
            value = int.from_bytes(content or b"") if component in REVERSE_LOOKUPS else None
            listing_rows = self._readers.of(value) if value else []
            if made_here:
                for row in listing_rows:  # it may be a new entity, which they have never read
                    self._readers.claim(entity, row)
                continue
            if self._rule_cells and self._rule_cells.is_touched_by(write):
                self._rule_cells = None
            self._stale.update(dict.fromkeys([*listing_rows, *self._readers.of(entity)]))
            if self.everyone and content and component == "index.kami":
                self.watch(kamis=[int.from_bytes(content)])
            elif self.everyone and content and component == "address.owner":
                self.watch(holders=[entity])

    def _hear_of(self, component: str, entity: int, index: int) -> None:
        if index < 2**32 and entity == ids.indexed(INDEX_COMPONENTS[component], index):
            self._heard_of.add(index)
            self._rule_cells = None

    def refresh(self, fetch: Callable[[], None] = lambda: None) -> None:
        """Reread what is stale. `fetch` gets the cells that were missed, and may `note` writes meanwhile."""
        changed = False
        while self._rule_cells is None or self._stale:
            changed, misses = True, self.cells.misses
            if self._rule_cells is None:
                self._read_rules()
            else:
                self._read_rows()
            if self.cells.misses != misses:
                fetch()
        if changed or len(self._holders) > len(self.world.accounts):
            self._make_room()
            self.world = self.world.with_spare_rows(self.catalog, self.growing_lists)
            derive(self.world, self.catalog.rules)

    def _read_rules(self) -> None:
        misses, rule_cells = self.cells.misses, Watched(self.cells)
        ruleset = extract_ruleset(rule_cells, self._heard_of)
        if self.cells.misses != misses:
            return
        if self._salvage_in_musu:
            ruleset = ruleset.model_copy(update={"salvage_in_musu": True})
        if not hasattr(self, "catalog"):
            self.catalog = catalog_of(ruleset)
            self.world = World.empty(self.catalog, accounts=0, kamis=0, agents=self._agents)
        elif ruleset != self.catalog.ruleset:
            catalog, old = catalog_of(ruleset), self.world
            self.catalog, self.world = catalog, old.under(catalog, self.catalog)
            self.world.kamis["index"] = old.kamis["index"]
            kept = ["entity", "operator", *core_rows.GIFT_FIELDS]
            self.world.accounts[kept] = old.accounts[kept]
        self._rule_cells, self.entities = rule_cells, Entities(self.catalog)
        self._stale = self._watched.copy()

    def _make_room(self) -> None:
        accounts, kamis = len(self.world.accounts), len(self.world.kamis)
        if (accounts, kamis) == (len(self._holders), len(self._kamis)):
            return
        sizes = {"accounts": len(self._holders), "kamis": len(self._kamis), "from_chain": self._agents > 0}
        self.world = self.world.resized(self.catalog, **sizes, questers=self._agents or len(self._holders))
        self.world.kamis["index"][kamis:] = list(self._kamis)[kamis:]
        for row, entity in enumerate(list(self._holders)[accounts:], accounts):
            self.world.accounts[row]["entity"] = core_rows.to_words(entity)

    def _read_rows(self) -> None:
        self._make_room()
        source, source.source = self._readers, self.cells
        notices: list[str] = []
        reader = RowReader(source, self.world, self.entities, self.holder_row, notices.append)
        for row in list(self._stale):
            (kind, key), source.row, misses = row, row, self.cells.misses
            if kind == "kami":
                reader.read_kami(self._kamis[key], key)
            elif kind == "holder":
                reader.read_account(self._holders[key], key)
                self._watch_marks(key)
            elif kind == "marks":
                read_marks(source, self.world, self.catalog, self._holders[key], key)
            elif row == _MARKETS:
                reader.read_markets()
            elif row == _ROSTER:
                self.watch(kamis=reader.read_roster())
            else:
                self._read_commits(reader)
            if self.cells.misses == misses:
                del self._stale[row]
                self.notices.update(dict.fromkeys(notices))
            notices.clear()
        for table, by_holder in reader.lists.items():
            self._store_list(table, by_holder)

    def _watch_marks(self, account: int) -> None:
        """They are many, and change less often than the account, so they are reread apart from it."""
        row, marks = self._holders[account], ("marks", account)
        has_marks = row < len(self.world.marks) and self.world.accounts[row]["registered"]
        if has_marks and marks not in self._watched:
            self._watched[marks] = self._stale[marks] = None

    def _read_commits(self, reader: RowReader) -> None:
        misses, played = self.cells.misses, dict(list(self._holders.items())[: len(self.world.marks)])
        others = reader.read_commits(self._commits, played)
        for commit in others if self.cells.misses == misses else ():
            del self._commits[commit]

    def _store_list(self, table: str, by_holder: dict[int, list[tables.Row]]) -> None:
        old = getattr(self.world, table)
        if table in _HOLDER_FIELDS and not any(by_holder.values()):
            holders = old[_HOLDER_FIELDS[table]][self.world.in_use(table)].tolist()
            if by_holder.keys().isdisjoint(holders):  # the usual case, and much quicker
                return
        rows = tables.fill_table(World.TABLES[table], [row for rows in by_holder.values() for row in rows])
        if table in _HOLDER_FIELDS:
            kept = self.world.in_use(table) & ~np.isin(old[_HOLDER_FIELDS[table]], list(by_holder))
            rows = np.concatenate([old[kept], rows], dtype=old.dtype)
        self.world = self.world.with_rows(self.catalog, table, rows)
