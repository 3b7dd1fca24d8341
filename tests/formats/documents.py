"""Each kind of file as plain data that a test can change, and back."""

import contextlib
import gzip
import json
import sqlite3
import tomllib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


class Syntax(NamedTuple):
    load: Callable
    dump: Callable


def unpacked(path):
    data = path.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if value is None:
        return "1979-05-27"  # TOML has no null, and JSON no date
    return repr(value) if isinstance(value, float) else json.dumps(value)


def _dump_toml(document, path):
    path.write_text("".join(f"{json.dumps(key)} = {_toml(value)}\n" for key, value in document.items()))


def _load_arrays(path):
    with np.load(path) as arrays:
        return {
            name: json.loads(values.tobytes()) if name.endswith(".json") else values
            for name, values in arrays.items()
        }


def _dump_arrays(document, path):
    arrays = {
        name: value if isinstance(value, np.ndarray) else np.frombuffer(json.dumps(value).encode(), np.uint8)
        for name, value in document.items()
    }
    with path.open("wb") as file:
        np.savez(file, **arrays)


def _load_journal(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {
            "format": database.execute("PRAGMA user_version").fetchone()[0],
            "facts": {name: json.loads(text) for name, text in database.execute("SELECT * FROM facts")},
            "transactions": [dict(row) for row in database.execute("SELECT * FROM transactions")],
        }


def _cell(value):
    fits = isinstance(value, float | None) or (isinstance(value, int) and abs(value) < 2**63)
    return value if fits or (isinstance(value, str) and value.isascii()) else json.dumps(value)


def _dump_journal(document, path):
    """Into the sample's copy, as far as SQLite takes it."""
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA synchronous = OFF; DELETE FROM facts; DELETE FROM transactions")
        with contextlib.suppress(sqlite3.Error, AttributeError, TypeError, KeyError):
            for name, value in document["facts"].items():
                database.execute("INSERT INTO facts VALUES (?, ?)", (name, json.dumps(value)))
            for row in document["transactions"]:
                query = f"INSERT INTO transactions ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
                database.execute(query, [*map(_cell, row.values())])
            version = document["format"]
            database.execute(f"PRAGMA user_version = {version if type(version) is int else 0}")


def _dump_table(document, path):
    columns = {
        name: column if isinstance(column, pa.ChunkedArray) else pa.array([json.dumps(column)] * 3)
        for name, column in document.items()
    }
    pq.write_table(pa.table(columns), path)


def _load_table(path):
    table = pq.ParquetFile(path).read()
    return dict(zip(table.column_names, table.columns, strict=True))


TOML = Syntax(lambda path: tomllib.loads(path.read_text()), _dump_toml)
JSON = Syntax(
    lambda path: json.loads(unpacked(path)), lambda document, path: path.write_text(json.dumps(document))
)
LINES = Syntax(
    lambda path: [*map(json.loads, unpacked(path).splitlines())],
    lambda lines, path: path.write_text("".join(f"{json.dumps(line)}\n" for line in lines)),
)
ARRAYS = Syntax(_load_arrays, _dump_arrays)
SQLITE = Syntax(_load_journal, _dump_journal)
PARQUET = Syntax(_load_table, _dump_table)
