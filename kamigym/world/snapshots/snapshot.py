"""Snapshot files: a chain's rules and players at one block, as JSON. docs/scenarios.md has the format."""

import gzip
import json
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from kamigym.errors import ConfigError
from kamigym.files import Model, check_format, replacing, user_path
from kamigym.files.json_text import parse_json
from kamigym.files.reading import GZIP_MARK, opened, unpacked
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.ruleset import Ruleset
from kamigym.world.scenarios.scenario import MAX_SNAPSHOT_BYTES, MAX_WALLET_WEI, bundled_scenarios
from kamigym.world.snapshots.checks import check_stored
from kamigym.world.snapshots.players import Players, describe_players, restore_players
from kamigym.world.snapshots.ruleset import INCONSISTENCIES, checked_catalog, describe_inconsistency
from kamigym.world.state.world import World

FORMAT = 3
_REMEDY = "Copy it again, or take one with `kamigym snapshot`."
_BEFORE_JSON = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # byte-order marks and blanks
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
        with opened(path := user_path(scenario)) as file:
            start = file.read(1024)
    except ConfigError:
        return None
    return path if start.startswith(GZIP_MARK) or start.lstrip(_BEFORE_JSON).startswith(b"{") else None


def _read(path: Path) -> Snapshot:
    with unpacked(path, MAX_SNAPSHOT_BYTES) as file:
        data = file.read(MAX_SNAPSHOT_BYTES)
    try:
        content = parse_json(data)
    except ValueError as error:
        raise ConfigError(f"{path} is damaged, or is not a snapshot ({error}). {_REMEDY}") from None
    if "format" in content:
        check_format(content["format"], FORMAT, str(path))
    if not {"format", "origin"} <= content.keys():
        raise ConfigError(f"{path} is not a snapshot. Take one with `kamigym snapshot`.")
    return Snapshot.parse(content, str(path), _REMEDY)


def is_snapshot(path: Path) -> bool:
    """Whether the whole file is one, and not only starts as one does."""
    try:
        return find_snapshot(path) is not None and bool(_read(path))
    except ConfigError:
        return False


def load_snapshot(path: Path) -> tuple[World, Catalog]:
    """The world has its wallets set. Its derived fields and its books are the caller's to fill."""
    snapshot = _read(path)
    try:
        catalog = checked_catalog(snapshot.ruleset)
        world = restore_players(snapshot.players, catalog)
        check_stored(world, catalog)
    except INCONSISTENCIES as error:
        raise ConfigError(
            f"The snapshot {path} is inconsistent: {describe_inconsistency(error)}. {_REMEDY}"
        ) from None
    world.set_block(min(snapshot.origin.block, 2**60) + 1)
    world.ledgers["owner_wei"] = min(snapshot.origin.owner_wei, MAX_WALLET_WEI)
    world.ledgers["operator_wei"] = min(snapshot.origin.operator_wei, MAX_WALLET_WEI)
    return world, catalog
