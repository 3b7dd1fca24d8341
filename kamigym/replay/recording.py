"""Reading recordings and genesis files: JSON lines, gzipped or plain."""

import codecs
import contextlib
import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from kamigym.ecs.cells import Write
from kamigym.ecs.values import PREFIX
from kamigym.errors import ConfigError, unknown
from kamigym.files import check_format
from kamigym.files.json_text import parse_json
from kamigym.files.reading import too_large, unpacked
from kamigym.world.snapshots.ruleset import INCONSISTENCIES, describe_inconsistency

FORMAT = 1
MAX_LINE_BYTES = 16 * 2**20
MAX_TEXT_BYTES = 2**30
_MAX_BLANK_LINES = 10_000

T = TypeVar("T")


@dataclass(frozen=True)
class AdminWrites:
    """An administrator's writes, which are applied as given."""

    line: int
    writes: list[Write]
    entity_nonce: int | None = None
    """The World's counter of ids after this line, where the recording gives it."""


@dataclass(frozen=True)
class Play:
    line: int
    timestamp: int
    sender: int
    system: str
    calldata: bytes
    succeeded: bool
    revert: str
    writes: list[Write]
    entity_nonce: int | None = None
    block: int = 0
    entropy: dict[int, int] = field(default_factory=dict)
    """The hashes of the blocks that it read."""
    gacha_pool: tuple[int, ...] = ()


def _text_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank, with their numbers."""
    size_bytes = last_number = 0
    with unpacked(path, MAX_TEXT_BYTES) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
            if (size_bytes := size_bytes + len(line)) > MAX_TEXT_BYTES:
                raise too_large(path, MAX_TEXT_BYTES)
            if len(line) > MAX_LINE_BYTES or number - last_number > _MAX_BLANK_LINES:
                raise ConfigError(
                    f"{path}, line {number}: the limit is {MAX_LINE_BYTES:,} bytes a line, "
                    f"and {_MAX_BLANK_LINES:,} blank lines in a row. Is it the right file?"
                )
            if line.removeprefix(codecs.BOM_UTF8).strip():
                last_number = number
                yield number, line


def _parsed(path: Path, what: str, parse: Callable[[int, Any], T]) -> Iterator[T]:
    for number, line in _text_lines(path):
        try:
            data = parse_json(line)
            if data.get("kind") == "header":
                check_format(data.get("format"), FORMAT, "the header")
            yield parse(number, data)
        except ConfigError as error:
            raise ConfigError(f"{path}, line {number}: {error}") from None
        except (KeyError, ValueError, TypeError, AttributeError) as error:
            problem = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)[:250]
            raise ConfigError(
                f"{path}, line {number}: {problem}. Is this {what}, in UTF-8 JSON lines?"
            ) from None


def _bytes(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("0x"))


def _number(value: Any, bits: int) -> int:
    number = int(value, 16) if isinstance(value, str) else value
    if not isinstance(number, int) or not 0 <= number < 2**bits:
        raise ValueError(f"{reprlib.repr(value)} is not a whole number of at most {bits} bits")
    return number


def _write(component: str, entity: str, value: str | None) -> Write:
    return component.removeprefix(PREFIX), _number(entity, 256), None if value is None else _bytes(value)


def _line(number: int, data: Any) -> tuple[str, AdminWrites | Play]:
    kind = data["kind"]
    if kind not in ("header", "setup", "play"):
        raise unknown("kind of line", kind, ("header", "setup", "play"))
    nonce = None if data.get("entity_nonce") is None else _number(data["entity_nonce"], 62)
    writes = [] if kind == "header" else [_write(*write) for write in data["writes"]]
    if kind != "play":
        return kind, AdminWrites(number, writes, nonce)
    return kind, Play(
        line=number,
        timestamp=_number(data["timestamp"], 34),
        sender=_number(data["sender"], 160),
        system=str(data["system"]),
        calldata=_bytes(data["calldata"]),
        succeeded=bool(_number(data["status"], 1)),
        revert=str(data.get("revert") or ""),
        writes=writes,
        entity_nonce=nonce,
        block=_number(data.get("block", number), 60),
        entropy={
            _number(int(block), 60): _number(value, 256) for block, value in data.get("entropy", {}).items()
        },
        gacha_pool=tuple(_number(index, 15) for index in data.get("gacha_pool", ())),
    )


def read_recording(path: Path) -> list[AdminWrites | Play]:
    """The header is the first line, as a setup that writes nothing."""
    lines = _parsed(path, "a recording", _line)
    kind, header = next(lines, ("", None))
    if kind != "header" or header is None:
        raise ConfigError(f'{path} does not start with a line of kind "header". Is it a recording?')
    return [header, *(line for _, line in lines)]


def _cell(_: int, data: Any) -> Write | None:
    return None if data.get("kind") == "header" else _write(data["component"], data["entity"], data["value"])


def read_genesis(path: Path) -> list[Write]:
    """One without a header has format 1."""
    writes = list(filter(None, _parsed(path, "a genesis", _cell)))
    if not writes:
        raise ConfigError(f"{path} holds no cells. Is it a genesis?")
    return writes


@contextlib.contextmanager
def cells_of(path: Path) -> Iterator[None]:
    """Around the use of a file's cells, since only that shows whether their values make a world."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    except INCONSISTENCIES as error:
        raise ConfigError(
            f"{path} has a value that the simulator cannot hold: {describe_inconsistency(error)}. "
            "Copy it again."
        ) from None


def find_genesis(recording: Path) -> Path:
    """The genesis file beside the recording, or one folder up."""
    for folder in list(recording.absolute().parents)[:2]:
        for name in ("genesis.jsonl.gz", "genesis.jsonl"):
            if (folder / name).is_file():
                return folder / name
    raise ConfigError(f"No genesis.jsonl.gz beside {recording} or one folder up. Name one with --genesis.")
