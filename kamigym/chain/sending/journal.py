"""The journal: each signed transaction before it is sent, then its receipt; and the books."""

import contextlib
import functools
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any, Self

import filelock
import platformdirs

from kamigym.chain.rpc.faults import WrongChainError
from kamigym.chain.sending import journal_file
from kamigym.chain.sending.totals import JournalTotals
from kamigym.errors import ChainError, ConfigError, printable
from kamigym.files.json_text import load_json

OUT_OF_GAS = "it ran out of gas; the next one gets a higher limit"
AGENT, KEEPER, REFUEL, WIND_UP, APPROVAL = ORIGINS = "agent", "keeper", "refuel", "wind-up", "approval"
"""Who asked for a transaction."""


class JournalWriteError(ChainError):
    """Nothing is signed until the disk takes it."""


@dataclass(frozen=True, repr=False)
class Entry:
    """A signed transaction. docs/live.md explains the statuses."""

    hash: str
    signer: str
    nonce: int
    raw: str
    system: str
    calldata: str
    action: str
    gas_limit: int
    signed_block: int
    signed_at: int
    spent_wei: int
    """What counts against the limits: the most that it can cost, until its fee is known."""
    spent_musu: int
    status: str = "open"
    value_wei: int = 0
    paid_wei: int = 0
    pledged_wei: int = 0
    """These three are its `Payment`. Once it has landed, `paid_wei` is what the game kept."""
    origin: str = AGENT


_COLUMNS = [field.name for field in fields(Entry)]


def default_folder() -> Path:
    return platformdirs.user_data_path("kamigym") / "journals"


class Journal:
    def __init__(self, database: sqlite3.Connection, path: Path, lock: filelock.BaseFileLock | None) -> None:
        self.path, self._database, self._lock = path, database, lock

    @classmethod
    def open(cls, path: Path, identity: dict[str, Any] | None, *, writing: bool) -> Self:
        """Without `writing` it is a private copy and the file is left as it is. So is one that is refused.

        An audit gives no `identity`: it takes any account's journal, and judges the entries itself.
        """
        with contextlib.ExitStack() as on_failure, _naming(path):
            path = path.resolve()  # two names of one file share its lock
            journal_file.check_kind_and_size(path)
            lock = on_failure.enter_context(_locked(path)) if writing else None
            database = on_failure.enter_context(contextlib.closing(journal_file.connect(path, writing)))
            journal = cls(database, path, lock)
            if identity is not None:
                journal._claim(identity)
            database.commit()  # any upgrade
            on_failure.pop_all()
        return journal

    def _claim(self, identity: dict[str, Any]) -> None:
        journal_file.check_entries(self._database)
        stored = self.fact("identity")
        if stored is None and self._one("SELECT 1 FROM transactions UNION ALL SELECT 1 FROM facts"):
            raise sqlite3.DatabaseError("it is damaged, and does not say whose it is")
        if stored is None:
            self.set_fact("identity", identity)
        elif identity != stored:
            raise WrongChainError(
                f"The journal {self.path} belongs to {printable(str(stored))}, not to {identity}. "
                "Name another `journal`."
            )

    def close(self) -> None:
        self._database.close()
        if self._lock:
            self._lock.release()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except sqlite3.Error as error:
            raise JournalWriteError(
                f"Cannot write the journal {self.path}: {error}. Check the disk."
            ) from None

    @functools.cached_property
    def _totals(self) -> JournalTotals:
        return JournalTotals(self._database)

    def _change(self, tx_hash: str, query: str, *values: Any) -> None:
        with self._totals.following("hash = ?", tx_hash), self._writing() as database:
            database.execute(query, values)

    def _one(self, query: str, *values: Any) -> Any:
        return self._database.execute(query, values).fetchone()

    def fact(self, name: str) -> Any:
        with _naming(self.path):
            row = self._one("SELECT json FROM facts WHERE name = ?", name)
            return row and load_json(row[0])

    def set_fact(self, name: str, value: Any) -> None:
        with self._writing() as database:
            database.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def add(self, entry: Entry) -> None:
        """It may replace itself: signing a shelved transaction again gives the same hash."""
        marks = ", ".join("?" * len(_COLUMNS))
        query = f"REPLACE INTO transactions ({', '.join(_COLUMNS)}) VALUES ({marks})"
        self._change(entry.hash, query, *astuple(entry))

    def mark(self, entry: Entry, status: str, reason: str) -> None:
        query = "UPDATE transactions SET status = ?, reason = ? WHERE hash = ?"
        self._change(entry.hash, query, status, reason, entry.hash)

    def book(
        self, entry: Entry, status: str, reason: str, block: int, fee_wei: int, paid_wei: int, receipt: Any
    ) -> None:
        """It has landed, so no other transaction with its nonce ever can."""
        succeeded = status == "success"
        rivals, place = "signer = ? AND nonce = ?", (entry.signer, entry.nonce)
        with self._totals.following(rivals, *place), self._writing() as database:
            database.execute(f"UPDATE transactions SET status = 'dropped' WHERE {rivals}", place)
            database.execute(
                "UPDATE transactions SET status = ?, reason = ?, block = ?, fee_wei = ?, spent_wei = ?,"
                " paid_wei = ?, spent_musu = ?, receipt = ? WHERE hash = ?",
                (
                    status,
                    reason,
                    block,
                    fee_wei,
                    fee_wei + paid_wei + entry.pledged_wei * succeeded,
                    paid_wei,
                    entry.spent_musu * succeeded,
                    json.dumps(receipt),
                    entry.hash,
                ),
            )

    def note_spending(self, tx_hash: str, musu: int) -> None:
        self._change(tx_hash, "UPDATE transactions SET spent_musu = ? WHERE hash = ?", musu, tx_hash)

    def __contains__(self, tx_hash: object) -> bool:
        return bool(self._one("SELECT 1 FROM transactions WHERE hash = ?", tx_hash))

    def unsettled(self) -> list[Entry]:
        """Those that may still land."""
        query = f"SELECT {', '.join(_COLUMNS)} FROM transactions WHERE status IN ('open', 'shelved')"
        return [Entry(*row) for row in self._database.execute(query)]

    def rows(self, after_block: int | None = None) -> list[dict[str, Any]]:
        """All, or those that have landed after a block."""
        condition = "" if after_block is None else f"WHERE block > {after_block:d}"
        cursor = self._database.execute(f"SELECT * FROM transactions {condition}")
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]

    def next_nonce(self, signer: str) -> int:
        query = (
            "SELECT nonce + 1 FROM transactions WHERE signer = ? AND status != 'shelved' ORDER BY nonce DESC"
        )
        return int((self._one(query, signer) or [0])[0])

    def fees(self) -> tuple[int, int]:
        """Their sum in wei, and the last block that has one."""
        return self._totals.sums["gas_wei"], self._totals.last_block

    def paid_wei(self) -> int:
        """The ETH that has gone into the game."""
        return self._totals.sums["paid_wei"]

    def pledged_wei(self) -> int:
        """The sum of all bids."""
        return self._totals.sums["pledged_wei"]

    def last_signed_at(self) -> int:
        return self._totals.last_signed_at

    def by_origin(self) -> dict[str, dict[str, int]]:
        """How many have landed, and their fees."""
        sums = self._totals.sums
        return {each: {term: sums[each, term] for term in ("transactions", "gas_wei")} for each in ORIGINS}

    def receipts_since(self, block: int) -> list[dict[str, Any]]:
        with _naming(self.path):
            return [load_json(row["receipt"]) for row in self.rows(block - 1) if row["status"] == "success"]

    def status_of(self, tx_hash: str) -> str:
        """Nothing if it is not here."""
        return str((self._one("SELECT status FROM transactions WHERE hash = ?", tx_hash) or [""])[0])

    def receipt(self, tx_hash: str) -> dict[str, Any]:
        """Of one that has landed."""
        return load_json(self._one("SELECT receipt FROM transactions WHERE hash = ?", tx_hash)[0])

    def spending(self, since: int = 0) -> tuple[int, int]:
        """Wei and MUSU, from this time on the chain's clock."""
        return self._totals.spending(since)

    def times_out_of_gas(self, system: str) -> int:
        query = "SELECT count(*) FROM transactions WHERE reason = ? AND system = ?"
        return int(self._one(query, OUT_OF_GAS, system)[0])


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ConfigError:
        raise
    except (OSError, sqlite3.Error, ValueError, TypeError, AttributeError, RuntimeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise JournalWriteError(f"Cannot write the journal {path}: {error}. Check the disk.") from None
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise ConfigError(f"Another program has locked the journal {path}. Try again.") from None
        raise ConfigError(
            f"Cannot use {path} as a journal: {printable(str(error))}. Restore it, or name another `journal`."
        ) from None


def _locked(path: Path) -> contextlib.AbstractContextManager[filelock.BaseFileLock]:
    """The system drops the lock when its process ends, however it ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return filelock.FileLock(f"{path}.lock", thread_local=False).acquire(blocking=False)
    except filelock.Timeout:
        raise ConfigError(
            f"Another env is playing with the journal {path}. Stop that "
            "one first, or make this one a dry run."
        ) from None
