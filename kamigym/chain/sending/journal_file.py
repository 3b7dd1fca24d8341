"""The journal's SQLite file: its schema and formats, and the checks before it is trusted."""

import contextlib
import sqlite3
from pathlib import Path
from typing import Any

from kamigym.ecs import ids
from kamigym.files import check_format
from kamigym.files.reading import too_large

FORMAT = 3
MAX_BYTES = 2**36
_SMALLEST_PAGE_BYTES = 512
_APPLICATION_ID = int.from_bytes(b"KAMI")
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE transactions (
        hash TEXT PRIMARY KEY, signer TEXT NOT NULL, nonce INTEGER NOT NULL, raw TEXT NOT NULL,
        system TEXT NOT NULL, calldata TEXT NOT NULL, action TEXT NOT NULL, gas_limit INTEGER NOT NULL,
        signed_block INTEGER NOT NULL, signed_at INTEGER NOT NULL, spent_wei INTEGER NOT NULL,
        spent_musu INTEGER NOT NULL, status TEXT NOT NULL,
        block INTEGER, fee_wei INTEGER, reason TEXT, receipt TEXT
    );
    CREATE INDEX by_status ON transactions (status, signed_at, spent_wei, spent_musu, fee_wei, block);
    CREATE INDEX by_nonce ON transactions (signer, nonce);
    CREATE INDEX by_reason ON transactions (reason, system);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = 1;
    COMMIT;
"""
_UPGRADES = {
    1: """
        ALTER TABLE transactions ADD COLUMN value_wei INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE transactions ADD COLUMN paid_wei INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE transactions ADD COLUMN pledged_wei INTEGER NOT NULL DEFAULT 0;
    """,
    2: """
        ALTER TABLE transactions ADD COLUMN origin TEXT NOT NULL DEFAULT 'agent';
        DROP INDEX IF EXISTS by_payment;
        CREATE INDEX by_block ON transactions (block);
    """,
}
"""From each format to the next."""
_TEXTS = "hash", "signer", "raw", "system", "calldata", "action", "origin"
_AMOUNTS = (
    *("nonce", "gas_limit", "signed_block", "signed_at", "spent_wei", "spent_musu"),
    *("value_wei", "pledged_wei"),
)
_IS_SOUND = " AND ".join(
    [
        *(f"typeof({name}) = 'text'" for name in _TEXTS),
        *(f"typeof({name}) = 'integer' AND {name} >= 0" for name in _AMOUNTS),
        "typeof(paid_wei) = 'integer'",
        """CASE WHEN status IN ('success', 'reverted')
            THEN typeof(block) = 'integer' AND typeof(fee_wei) = 'integer' AND min(block, fee_wei) >= 0
                AND json_type(receipt) = 'object'
                AND (status = 'reverted' OR json_type(receipt, '$.logs') = 'array')
            ELSE status IN ('open', 'shelved', 'dropped', 'untraced') END""",
    ]
)


def check_kind_and_size(path: Path) -> None:
    """Without opening it: closing a file drops the locks that SQLite has on it elsewhere in the process."""
    if not path.exists():
        return
    if not path.is_file():
        raise OSError("it is a folder" if path.is_dir() else "it is a pipe or a device")
    if (size_bytes := path.stat().st_size) > MAX_BYTES:
        raise too_large(path, MAX_BYTES)
    if 0 < size_bytes < _SMALLEST_PAGE_BYTES:  # SQLite would write over a single byte
        raise sqlite3.DatabaseError("it is not a database, or is cut short")


def _pragma(database: sqlite3.Connection, name: str) -> Any:
    return database.execute(f"PRAGMA {name}").fetchone()[0]


def _check_stored(database: sqlite3.Connection, path: Path) -> None:
    is_ours = _pragma(database, "application_id") == _APPLICATION_ID
    if not is_ours and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        return
    if not is_ours:
        raise sqlite3.DatabaseError("it is another program's database")
    check_format(_pragma(database, "user_version"), FORMAT, str(path))
    if path.stat().st_size % _pragma(database, "page_size"):
        raise sqlite3.DatabaseError("it is cut short")
    if _pragma(database, "integrity_check(1)") != "ok":  # the spending limits are read from an index
        raise sqlite3.DatabaseError("it is damaged")


def connect(path: Path, writing: bool) -> sqlite3.Connection:
    """To a database in the newest format. Without `writing` it is a temporary copy."""
    with contextlib.ExitStack() as on_failure:
        database = sqlite3.connect(path if writing else "", check_same_thread=False)
        on_failure.callback(database.close)
        if writing:
            database.execute("PRAGMA synchronous = EXTRA")  # a signature must outlive a power cut
            _check_stored(database, path)
        elif path.exists():
            with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as stored:
                _check_stored(stored, path)
                stored.backup(database)
        _pragma(database, f"max_page_count = {MAX_BYTES // _pragma(database, 'page_size')}")
        if _pragma(database, "application_id") != _APPLICATION_ID:
            database.executescript(_SCHEMA)
        if upgrades := "".join(map(_UPGRADES.__getitem__, range(_pragma(database, "user_version"), FORMAT))):
            # Not committed here, so that a journal that is then refused keeps its format.
            database.executescript(f"BEGIN; {upgrades} PRAGMA user_version = {FORMAT};")
        on_failure.pop_all()
    return database


def check_entries(database: sqlite3.Connection) -> None:
    """SQLite keeps no checksums, and takes any value in any column."""
    for (row,) in database.execute(f"SELECT rowid FROM transactions WHERE ({_IS_SOUND}) IS NOT 1 LIMIT 1"):
        raise sqlite3.DatabaseError(f"its transaction {row} is damaged")
    for row, tx_hash, raw, *_ in database.execute(
        "SELECT rowid, hash, raw, * FROM transactions WHERE status IN ('open', 'shelved')"
    ):
        if tx_hash != f"0x{ids.keccak(bytes.fromhex(raw[2:])).hex()}":  # these bytes may be sent again
            raise sqlite3.DatabaseError(f"its transaction {row} is damaged")
