"""Every player's public actions, as a folder of Parquet files. A stop loses at most one file's work."""

import contextlib
import itertools
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kamigym.chain.activity import Activity, MinedAction, in_parts, open_range, transactions_in
from kamigym.chain.rpc.client import address_of
from kamigym.chain.rpc.faults import NodeError
from kamigym.chain.rpc.networks import genesis_hash
from kamigym.chain.rpc.target import Target
from kamigym.errors import ConfigError
from kamigym.files import Model, read_json, replacing, write_text
from kamigym.files.reading import opened
from kamigym.progress import progress
from kamigym.text.verbs import to_tool_call

FORMAT = 1
MAX_DESCRIPTION_BYTES = 2**20
BLOCKS_PER_FILE = 5000
_DESCRIPTION = "_history.json"  # readers of Parquet folders skip names that start so
_WEI = pa.decimal128(38, 0)
_SCHEMA = pa.schema(
    {
        "block": pa.int64(),
        "position": pa.int32(),
        "time": pa.timestamp("ms", "UTC"),
        **dict.fromkeys(
            ("hash", "sender", "account", "name", "system", "tool", "arguments", "calldata"), pa.string()
        ),
        "succeeded": pa.bool_(),
        "fee_wei": _WEI,
        "value_wei": _WEI,
    }
)


class Identity(Model):
    format: int = FORMAT
    chain_id: int
    world: str
    genesis: str | None
    """The hash of a local chain's first block."""


def read_identity(folder: Path) -> Identity:
    path = folder / _DESCRIPTION
    return Identity.parse(read_json(path, FORMAT, MAX_DESCRIPTION_BYTES), str(path), "Copy it again.")


def _row(action: MinedAction) -> dict[str, Any]:
    tool, arguments = to_tool_call(action.transaction) if action.transaction else (None, None)
    return action.sent._asdict() | {
        "time": 1000 * action.sent.time,
        "account": address_of(action.account) if action.account else None,
        "name": action.name,
        "system": action.system or None,
        "tool": tool,
        "arguments": tool and json.dumps(arguments),
        "succeeded": action.succeeded,
        "fee_wei": action.fee_wei,
    }


def _files(folder: Path) -> dict[Path, range]:
    names = (
        (path, re.fullmatch(r"blocks-(\d+)-(\d+)\.parquet", path.name)) for path in sorted(folder.iterdir())
    )
    return {path: range(int(found[1]), int(found[2]) + 1) for path, found in names if found}


def _missing(folder: Path, first: int, last: int) -> Iterator[range]:
    for have in (*_files(folder).values(), range(last + 1, last + 1)):
        yield from in_parts(first, min(have.start - 1, last), BLOCKS_PER_FILE)
        first = max(first, have.stop)


@contextlib.contextmanager
def _claimed(folder: Path, identity: Identity) -> Iterator[None]:
    description = folder / _DESCRIPTION
    if folder.exists() and not description.exists() and (not folder.is_dir() or any(folder.glob("[!._]*"))):
        raise ConfigError(f"{folder} is neither a history nor an empty folder. Give --out a new one.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except OSError as error:  # a timeout is one
        raise ConfigError(
            f"Cannot write to {folder}: {error.strerror or 'it is in use'}. Choose another folder."
        ) from None
    with lock:
        if not description.exists():
            write_text(description, json.dumps(identity.model_dump()))
        elif read_identity(folder) != identity:
            raise ConfigError(
                f"{folder} holds the history of another chain or World. Give --out a new folder."
            )
        yield


def export(target: Target, first: int, last: int | None, folder: Path) -> dict[str, Any]:
    with open_range(target, first, last) as span:
        genesis = None
        with contextlib.suppress(NodeError):  # it may have pruned that block
            genesis = None if span.network.name else genesis_hash(span.rpc)
        activity = Activity(span.rpc, span.network, span.world, span.first)
        with _claimed(folder, Identity(chain_id=span.network.chain_id, world=span.world, genesis=genesis)):
            actions = count_actions(folder)  # first, so that a damaged file is named before the long part
            gaps, done = list(_missing(folder, span.first, span.last)), 0
            with progress("Reading blocks", sum(map(len, gaps))) as update:
                for gap in gaps:
                    rows: list[dict[str, Any]] = []
                    for part in in_parts(gap.start, gap.stop - 1):
                        rows += map(_row, activity.actions(list(transactions_in(span.rpc, part))))
                        update(done := done + len(part))
                    write_blocks(folder, gap, rows)
                    actions += len(rows)
    return {
        "out": str(folder),
        "from_block": span.first,
        "to_block": span.last,
        "blocks_read": done,
        "actions": actions,
    }


def write_blocks(folder: Path, blocks: range, rows: list[dict[str, Any]]) -> None:
    with replacing(folder / f"blocks-{blocks.start:012}-{blocks.stop - 1:012}.parquet") as temporary:
        pq.write_table(pa.Table.from_pylist(rows, _SCHEMA), temporary, write_page_checksum=True)


def count_actions(folder: Path) -> int:
    return sum(map(_count, _files(folder)))


def _count(path: Path) -> int:
    with _parquet(path) as parquet:
        return sum(batch.num_rows for batch in parquet.iter_batches())


def unbroken_files(folder: Path) -> list[Path]:
    """A history's files in order, if they hold each block of their range once."""
    if not os.path.exists(folder / _DESCRIPTION):  # noqa: PTH110 (raises for no path)
        raise ConfigError(f"{folder} is not a history. Name a folder that `kamigym history --out` wrote.")
    read_identity(folder)
    files = _files(folder)
    for (_, earlier), (path, later) in itertools.pairwise(files.items()):
        if later.start < earlier.stop:
            raise damaged(path)
        if later.start > earlier.stop:
            raise ConfigError(
                f"{folder} lacks blocks {earlier.stop:,} to {later.start - 1:,}. Add them with `kamigym "
                f"history --from-block {earlier.stop} --to-block {later.start - 1}` and the same --out."
            )
    return list(files)


def read_columns(path: Path, names: Sequence[str]) -> dict[str, list[Any]]:
    """Of one file, with `time` in Unix seconds."""
    with _parquet(path) as parquet:
        table = parquet.read(list(names))
        columns = {name: table[name] for name in names}
        if "time" in columns:
            columns["time"] = pc.divide(columns["time"].cast(pa.int64()), 1000)
        return {name: column.to_pylist() for name, column in columns.items()}


def damaged(path: Path) -> ConfigError:
    return ConfigError(
        f"{path} is damaged, or is not part of a history. Delete it, and run `kamigym history` again."
    )


@contextlib.contextmanager
def _parquet(path: Path) -> Iterator[pq.ParquetFile]:
    with opened(path) as file:
        try:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            if not parquet.schema_arrow.equals(_SCHEMA):
                raise damaged(path)
            yield parquet
        except (OSError, ValueError, pa.ArrowException):
            raise damaged(path) from None
