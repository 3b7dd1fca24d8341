"""Snapshot files: a chain's rules and players at one block, as JSON. docs/snapshots.md has the format."""

import gzip
import json
import os
import zlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from kamigym.errors import ConfigError
from kamigym.files import Model, check_format, replacing, user_path
from kamigym.world.catalog import Catalog, catalog_of
from kamigym.world.ruleset import Ruleset
from kamigym.world.saved_players import Players, describe_players, restore_players
from kamigym.world.scenario import MAX_WALLET_WEI, bundled_scenarios
from kamigym.world.state import World

FORMAT = 2
MAX_BYTES = 2**27
_GZIP_MARK = b"\x1f\x8b"
_BEFORE_JSON = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # byte-order marks and blanks
_MAX_PLACE_INDEX = 255
_Wei = Annotated[int, Field(ge=0)]


class Origin(Model):
    chain_id: int
    world: str
    block: Annotated[int, Field(ge=0)]
    account: str
    """The player: the first of the accounts."""
    owner_wei: _Wei
    operator_wei: _Wei


class Snapshot(Model):
    format: int
    origin: Origin
    ruleset: Ruleset
    players: Players


def save_snapshot(path: Path, origin: Origin, world: World, catalog: Catalog) -> None:
    """Compressed if the name ends in .gz."""
    players = describe_players(world, catalog)
    snapshot = Snapshot(format=FORMAT, origin=origin, ruleset=catalog.ruleset, players=players)
    data = json.dumps(snapshot.model_dump(exclude_defaults=True), separators=(",", ":")).encode()
    with replacing(path) as temporary:
        temporary.write_bytes(gzip.compress(data, 6) if path.suffix == ".gz" else data)


def find_snapshot(scenario: Any) -> Path | None:
    """The path, if this scenario is a snapshot. Its content tells: TOML never starts with a brace."""
    if not isinstance(scenario, str | os.PathLike) or scenario in bundled_scenarios():
        return None
    try:
        with (path := user_path(scenario)).open("rb") as file:
            start = file.read(1024)
    except OSError:
        return None
    return path if start.startswith(_GZIP_MARK) or start.lstrip(_BEFORE_JSON).startswith(b"{") else None


def _read(path: Path) -> Snapshot:
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(_GZIP_MARK)
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
        content = json.loads(data) if len(data) <= MAX_BYTES else None
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise ConfigError(f"The snapshot {path} is damaged ({error}). Copy or take it again.") from None
    if not isinstance(content, dict) or "origin" not in content:
        raise ConfigError(
            f"{path} is not a snapshot of up to {MAX_BYTES:,} bytes. Take one with `kamigym snapshot`."
        )
    check_format(content.get("format"), FORMAT, str(path))
    return Snapshot.parse(content, str(path))


def is_snapshot(path: Path) -> bool:
    """Whether the whole file is one, and not only starts as one does."""
    try:
        return find_snapshot(path) is not None and bool(_read(path))
    except ConfigError:
        return False


def _compile(ruleset: Ruleset) -> Catalog:
    places = [entry.index for name in ("rooms", "nodes", "shopkeepers") for entry in getattr(ruleset, name)]
    if not all(0 < index <= _MAX_PLACE_INDEX for index in places):
        raise ValueError(f"rooms, nodes and shopkeepers have indices from 1 to {_MAX_PLACE_INDEX}")
    return catalog_of(ruleset)


def load_snapshot(path: Path) -> tuple[World, Catalog]:
    """The world has its wallets set. Its derived fields and its books are the caller's to fill."""
    snapshot = _read(path)
    try:
        catalog = _compile(snapshot.ruleset)
        world = restore_players(snapshot.players, catalog)
    except (LookupError, ArithmeticError, ValueError, TypeError) as error:
        problem = f"it names {error}, which it does not hold" if isinstance(error, KeyError) else error
        raise ConfigError(f"The snapshot {path} is inconsistent: {problem}. Take it again.") from None
    world.set_block(min(snapshot.origin.block, 2**60) + 1)
    world.ledgers["owner_wei"] = min(snapshot.origin.owner_wei, MAX_WALLET_WEI)
    world.ledgers["operator_wei"] = min(snapshot.origin.operator_wei, MAX_WALLET_WEI)
    return world, catalog
