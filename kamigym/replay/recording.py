"""Reading recordings and genesis files: JSON lines, gzipped or plain."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from kamigym.ecs.cells import Write
from kamigym.ecs.values import PREFIX
from kamigym.errors import ConfigError, unknown
from kamigym.files import check_format

FORMAT = 1
MAX_LINE_BYTES = 16 * 2**20
MAX_TEXT_BYTES = 2**30
_GZIP_MAGIC = b"\x1f\x8b"

T = TypeVar("T")


@dataclass(frozen=True)
class Setup:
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


def _text_lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
            size_bytes = 0
            while line := file.readline(MAX_LINE_BYTES):
                size_bytes += len(line)
                if len(line) == MAX_LINE_BYTES or size_bytes > MAX_TEXT_BYTES:
                    raise ConfigError(f"{path} is over the limit of 16 MiB a line or 1 GiB in all. Split it.")
                yield line
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ConfigError(f"{path} is cut short or damaged. Copy it again.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _parsed(path: Path, what: str, parse: Callable[[int, Any], T]) -> list[T]:
    rows = []
    for number, line in enumerate(_text_lines(path), 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                rows.append(parse(number, json.loads(text)))
        except ConfigError as error:
            raise ConfigError(f"{path}, line {number}: {error}") from None
        except (KeyError, ValueError, TypeError, AttributeError, RecursionError) as error:
            problem = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)[:100]
            raise ConfigError(
                f"{path}, line {number}: {problem}. Is this {what}, in UTF-8 JSON lines?"
            ) from None
    return rows


def _bytes(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("0x"))


def _number(value: Any, bits: int) -> int:
    number = int(value, 16) if isinstance(value, str) else value
    if not isinstance(number, int) or not 0 <= number < 2**bits:
        raise ValueError(f"{value!r} is not a whole number of at most {bits} bits")
    return number


def _write(component: str, entity: str, value: str | None) -> Write:
    return component.removeprefix(PREFIX), _number(entity, 256), None if value is None else _bytes(value)


def _line(number: int, data: Any) -> tuple[str, Setup | Play]:
    kind = data["kind"]
    if kind not in ("header", "setup", "play"):
        raise unknown("kind of line", kind, ("header", "setup", "play"))
    if kind == "header":
        check_format(data.get("format"), FORMAT, "the recording")
    nonce = None if data.get("entity_nonce") is None else _number(data["entity_nonce"], 62)
    writes = [] if kind == "header" else [_write(*write) for write in data["writes"]]
    if kind != "play":
        return kind, Setup(number, writes, nonce)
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


def read_recording(path: Path) -> list[Setup | Play]:
    """The header is the first line, as a setup that writes nothing."""
    lines = _parsed(path, "a recording", _line)
    if not lines or lines[0][0] != "header":
        raise ConfigError(f'{path} does not start with a line of kind "header". Is it a recording?')
    return [line for _, line in lines]


def read_genesis(path: Path) -> list[Write]:
    return _parsed(path, "a genesis", lambda _, row: _write(row["component"], row["entity"], row["value"]))


def find_genesis(recording: Path) -> Path:
    """The genesis file beside the recording, or one folder up."""
    for folder in list(recording.absolute().parents)[:2]:
        for name in ("genesis.jsonl.gz", "genesis.jsonl"):
            if (folder / name).is_file():
                return folder / name
    raise ConfigError(f"No genesis.jsonl.gz beside {recording} or one folder up. Name one with --genesis.")
