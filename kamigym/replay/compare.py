"""Predict each recorded transaction with the engine, and compare it with what the chain did."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from kamigym.ecs import ids
from kamigym.ecs.cells import Cells, Key, Write
from kamigym.ecs.values import PREFIX, codec
from kamigym.engine.call import TooManyEntriesError, to_call
from kamigym.engine.dispatch import transact
from kamigym.engine.refusals import Refusal
from kamigym.engine.replica import Replica
from kamigym.errors import ConfigError
from kamigym.replay.recording import AdminWrites, Play
from kamigym.replay.statistics import Statistics
from kamigym.transactions import CreateTrade, Deposit, MintKamis, Register, Transaction
from kamigym.transactions.base import Signer
from kamigym.transactions.calldata import UnknownCallError, from_calldata
from kamigym.world.cells import to_cells
from kamigym.world.cells.from_cells import OVERSIZED
from kamigym.world.fields import notes
from kamigym.world.rules.codes import NONE
from kamigym.world.state import core_rows
from kamigym.world.state.full_rows import BLOCK_HASH, MOST_MINTS
from kamigym.world.state.world import World

_SCORE_EPOCH = ids.hashed("is.config", "SCORE_EPOCH")
_PORTAL = Deposit.spec.system  # its tokens and its reserve account are outside the world

Labelled = dict[Key, tuple[bytes, str]]


@dataclass(frozen=True)
class Mismatch:
    line: int
    transaction: Transaction
    field: str
    simulated: str
    recorded: str

    def __str__(self) -> str:
        return (
            f"line {self.line}: {self.transaction}\n  {self.field}\n"
            f"    simulated: {self.simulated}\n    recorded:  {self.recorded}"
        )


@dataclass
class Report:
    """`checked` and `unsupported` count transactions by system."""

    checked: Counter[str] = field(default_factory=Counter)
    unsupported: Counter[str] = field(default_factory=Counter)
    cells: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    other_reasons: list[Mismatch] = field(default_factory=list)
    """Both sides refused, with different words. The words are not game state."""


def _show(component: str, content: bytes) -> str:
    if not content:
        return "absent"
    value = codec(component).decode(content)
    if codec(component).encode(value) != content:
        return f"0x{content.hex()}"
    return hex(value) if isinstance(value, int) and value >= 2**64 else repr(value)


def _changed_rows(before: World, after: World, *sizes: str) -> list[int]:
    """In any table whose number of rows is one of these sizes."""
    rows: set[int] = set()
    for name, kind in World.TABLES.items():
        old, new = (getattr(world, name) for world in (before, after))
        if old.size and notes(kind)["sizes"][0] in sizes:
            differs = old.view(np.uint8).reshape(len(old), -1) != new.view(np.uint8).reshape(len(new), -1)
            rows.update(np.flatnonzero(differs.any(axis=1)).tolist())
    return sorted(rows)


class Replay:
    def __init__(self, genesis: Iterable[Write]) -> None:
        cells = Cells(genesis)
        if not cells.has("type.entity", ids.indexed("room", 1)):
            raise ConfigError("The genesis holds no game world: it has no room 1. Is it the right file?")
        self.report = Report()
        self._replica = Replica.of_everything(cells)
        self._statistics = Statistics(self._replica.catalog)

    def run(
        self, lines: Iterable[AdminWrites | Play], on_lines: Callable[[int], None] = lambda done: None
    ) -> Report:
        for done, line in enumerate(lines, 1):
            self._replica.note(line.writes, made_here=isinstance(line, Play) and self._predicts(line))
            self._replica.refresh()
            if line.entity_nonce is not None:
                self._replica.world.entity_nonce = line.entity_nonce
            if any(OVERSIZED in notice for notice in self._replica.notices):
                if not self.report.mismatches:
                    raise ConfigError(f"Line {line.line} stores a number too large for the simulator.")
                break  # the mismatch is reported, and nothing can follow from such a value
            on_lines(done)
        return self.report

    def _predicts(self, play: Play) -> bool:
        """Whether the engine did what the chain did. If not, the world is left as it was."""
        try:
            transaction = from_calldata(play.system, play.calldata)
            calls = self._call(transaction, play)
        except (UnknownCallError, TooManyEntriesError):
            self.report.unsupported[play.system] += 1
            return False
        except ConfigError as error:
            raise ConfigError(f"Line {play.line}: {error}") from None
        world = self._replica.world
        before = world.copy()
        refusal = transact(world, self._replica.catalog.rules, calls)
        if refusal in (Refusal.UNMODELLED, Refusal.NO_ROW) or (play.system == _PORTAL and not refusal):
            world.block[:] = before.block
            self.report.unsupported[play.system] += 1
            return False
        self.report.checked[play.system] += 1
        simulated = f"reverted ({refusal.text})" if refusal else "success"
        recorded = "success" if play.succeeded else f"reverted ({play.revert})"
        if play.succeeded == bool(refusal):
            differences = [("status", simulated, recorded)]
        else:
            differences = self._differences(before, world, play)
            if refusal and refusal.revert != play.revert:
                self.report.other_reasons.append(
                    Mismatch(play.line, transaction, "reason", simulated, recorded)
                )
        self.report.mismatches += [Mismatch(play.line, transaction, *parts) for parts in differences]
        if differences:
            world.block[:] = before.block
        return not differences

    def _call(self, transaction: Transaction, play: Play) -> np.ndarray:
        replica, signer, sender = self._replica, transaction.spec.signer, play.sender
        if getattr(transaction, "tax_bps", 0):
            replica.watch(holders=[transaction.taxer])  # type: ignore[attr-defined]
        if isinstance(transaction, CreateTrade) and transaction.taker:
            replica.watch(holders=[transaction.taker])
        if isinstance(transaction, Register):
            replica.watch(holders=[sender])
        if isinstance(transaction, MintKamis):
            supply = int(replica.world.kamis["index"][replica.world.kamis["level"] > 0].max(initial=0))
            replica.watch(kamis=range(supply + 1, min(supply + MOST_MINTS, ids.MAX_KAMI_INDEX) + 1))
        replica.refresh()
        self._set_scene(play)
        own = replica.world.account_row(sender)
        is_owner = own != NONE and replica.world.accounts[own]["registered"]
        # The recorded contracts are those that take only the owner.
        as_owner = signer in (Signer.OWNER, Signer.OWNER_FIRST) or (
            signer is not Signer.OPERATOR and is_owner
        )
        account = own if as_owner else replica.world.operated_row(sender)
        return to_call(transaction, account, replica.world, replica.catalog)

    def _set_scene(self, play: Play) -> None:
        """What a transaction reads besides the cells: its block, earlier hashes, and the pool's order."""
        catalog = self._replica.catalog
        hashes = np.array(
            [(block, core_rows.to_word(value)) for block, value in play.entropy.items()], BLOCK_HASH
        )
        world = self._replica.world.with_spare_rows(catalog).with_rows(catalog, "block_hashes", hashes)
        world.block_hashes["block"][len(hashes) :] = NONE
        world.now, pool = play.timestamp, world.gacha["index"][: world.gacha_size]
        world.set_block(play.block)
        if sorted(play.gacha_pool) == sorted(pool.tolist()):
            pool[:] = play.gacha_pool
        self._replica.world = world

    def _cells(self, world: World, accounts: list[int], kamis: list[int]) -> Labelled:
        return to_cells.encode(to_cells.describe_world(world, self._replica.entities, accounts, kamis))

    def _differences(self, before: World, after: World, play: Play) -> list[tuple[str, str, str]]:
        """Every cell that either side changed and the two leave different."""
        rows = _changed_rows(before, after, "accounts", "questers"), _changed_rows(before, after, "kamis")
        old, new = self._cells(before, *rows), self._cells(after, *rows)
        ours = {key: new.get(key, (b"",))[0] for key in old | new if old.get(key) != new.get(key)}
        self._cover_statistics(after, play.timestamp)
        chain = self._replica.cells
        theirs = {(component, entity): content or b"" for component, entity, content in play.writes}
        differences = []
        for key in ours | theirs:
            stored = chain.raw(*key)
            simulated, recorded = ours.get(key, stored), theirs.get(key, stored)
            if key in self._statistics or simulated == recorded == stored:
                continue
            self.report.cells += 1
            if simulated != recorded:
                label = (old | new).get(key, (b"", "entity"))[1]
                name = f"{PREFIX}{key[0]} of {label} ({key[1]:#066x})"
                differences.append((name, _show(key[0], simulated), _show(key[0], recorded)))
        return differences

    def _cover_statistics(self, world: World, timestamp: int) -> None:
        if self._statistics.catalog is not self._replica.catalog:
            self._statistics = Statistics(self._replica.catalog)
        self._statistics.cover_trades(world)
        holders = [(core_rows.from_words(row["entity"]), row) for row in world.accounts]
        accounts = {entity: int(row["index"]) for entity, row in holders if row["registered"]}
        others = [entity for entity, row in holders if not row["registered"]]
        self._statistics.cover(accounts, others, self._replica.cells.get("value", _SCORE_EPOCH), timestamp)
