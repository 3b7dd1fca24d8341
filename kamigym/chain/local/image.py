"""The devnet as code to put at addresses: its contracts, and a world's cells.

Loading a world takes no transaction and no storage. contracts/store/Image.sol describes the layout.
"""

import functools
import itertools
import json
from array import array
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import Any, NamedTuple

import eth_abi
import numpy as np

from kamigym.chain.rpc.client import address_of
from kamigym.ecs import ids
from kamigym.ecs.values import PREFIX, WORD_BYTES, word
from kamigym.errors import ConfigError

WORLD = "0x4b414d4900000000000000000000000000000000"
ADMIN = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266"
"""anvil's first dev account. Its key is public."""

_COMPONENTS, _SYSTEMS = _REGISTRIES = "world.component.components", "world.component.systems"
_UNPREFIXED = ("world.", "components.", PREFIX)
_EMITTER, _FIRST_COMPONENT, _FIRST_SYSTEM = (int(WORLD, 16) + offset for offset in (1, 0x100, 0x200))
_SHAPES = {"bool": 1, "string": 2, "uint32[]": 2, "uint256[]": 2, "Stat": 3, "Coord": 4}  # Component.Shape
_ROWS_TYPE = "(uint8,uint256,bytes)[]"  # of `adminWrite`

# These are as in Image.sol and Columns.sol.
_FIRST_CHUNK, _CHUNK_BYTES = 0xDA7A << 144, 1 << 19
_FIRST_BARE, _FIRST_LIST, _COLUMNS = 24, 104, 128
_INDEX = WORD_BYTES * (1 + _COLUMNS)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MAX_CELL_BYTES = 2**24 - WORD_BYTES


@functools.cache
def _artifact() -> dict[str, Any]:
    return json.loads((resources.files(__package__) / "data" / "devnet.json").read_bytes())


@functools.cache
def _columns() -> dict[str, int]:
    return {name: component["column"] for name, component in _artifact()["components"].items()}


def _component_id(name: str) -> int:
    return ids.hashed(name if name.startswith(_UNPREFIXED) else PREFIX + name)


def system_names() -> list[str]:
    return list(_artifact()["systems"])


def system_address(name: str) -> str:
    return address_of(_FIRST_SYSTEM + system_names().index(name))


def contract_code() -> dict[str, bytes]:
    """Runtime code by address. It is the same for every world."""
    artifact = _artifact()
    code = {WORLD: bytes.fromhex(artifact["world"]), address_of(_EMITTER): bytes.fromhex(artifact["emitter"])}
    view = bytes.fromhex(artifact["component"])
    for component in artifact["components"].values():
        column, shape = component["column"], _SHAPES.get(component["type"], 0)
        code[address_of(_FIRST_COMPONENT + column)] = view + bytes([column, shape])
    for address, system in enumerate(artifact["systems"].values(), _FIRST_SYSTEM):
        code[address_of(address)] = bytes.fromhex(system)
    return code


def _registry_cells() -> Iterator[tuple[str, int, bytes]]:
    for name, column in _columns().items():
        yield _COMPONENTS, _FIRST_COMPONENT + column, word(_component_id(name))
    for address, name in enumerate(_artifact()["systems"], _FIRST_SYSTEM):
        yield _SYSTEMS, address, word(ids.hashed(name))


def _checked(cells: Iterable[tuple[str, int, bytes | None]]) -> Iterator[tuple[int, bytes, bytes]]:
    """Column, entity and content, which is empty for a removal."""
    columns = _columns()
    for name, entity, content in cells:
        if name not in columns:
            raise ConfigError(f"The devnet has no component {name!r}. Leave its cells out.")
        content = content or b""
        if len(content) % WORD_BYTES or len(content) > _MAX_CELL_BYTES or not 0 <= entity < 1 << 256:
            raise ConfigError(
                f"{name} of entity {entity:#x} is no cell: it needs a 256-bit entity, and whole 32-byte "
                f"words up to 16 MiB, but has {len(content)} bytes."
            )
        yield columns[name], entity.to_bytes(WORD_BYTES), content


class _Records(NamedTuple):
    """Each distinct entity or value is one record, and is named by its number."""

    records: list[bytes]
    entity: np.ndarray
    column: np.ndarray
    value: np.ndarray
    list_key: np.ndarray
    """By record: the entity that its reverse lists hang from. A word is its own, all else is hashed."""


def _gather(cells: Iterable[tuple[int, bytes, bytes]]) -> _Records:
    """The cells that are left at the end, in the order of their last writes."""
    numbers, hashes, rows = {b"": 0}, {}, array("i")
    number = numbers.setdefault
    for column, entity, content in cells:
        rows.extend((number(entity, len(numbers)), column, number(content, len(numbers))))
        if column < _FIRST_BARE and len(content) > WORD_BYTES:
            hashes[rows[-1]] = number(ids.keccak(content), len(numbers))
    table = np.frombuffer(rows, np.intc).reshape(-1, 3)[::-1]
    _, last = np.unique(table[:, 0].astype(np.int64) * _COLUMNS + table[:, 1], return_index=True)
    table = table[np.sort(last)][::-1]
    table = table[table[:, 2] != 0]
    list_key = np.arange(len(numbers))
    list_key[list(hashes)] = list(hashes.values())
    return _Records(list(numbers), table[:, 0], table[:, 1], table[:, 2], list_key)


class _Lists(NamedTuple):
    key: np.ndarray
    column: np.ndarray
    length: np.ndarray
    members: np.ndarray


def _reverse_lists(cells: _Records) -> _Lists:
    listed = cells.column < _FIRST_BARE
    names = cells.list_key[cells.value[listed]] * _COLUMNS + cells.column[listed] + _FIRST_LIST
    distinct, lengths = np.unique(names, return_counts=True)
    members = cells.entity[listed][np.argsort(names, kind="stable")]
    return _Lists(distinct // _COLUMNS, distinct % _COLUMNS, lengths, members)


def _hash_slots(entities: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    """The number of home slots, and each entity's hash and slot: its home, or the next free one."""
    limbs = entities.view(">u8").reshape(-1, 4).astype(np.uint64)
    hashes = (np.bitwise_xor.reduce(limbs, axis=1) * _MIXER >> np.uint64(32)).astype(np.int64)
    homes, order, rank = len(hashes) * 4 // 3, np.argsort(hashes, kind="stable"), np.arange(len(hashes))
    slots = np.empty_like(hashes)
    slots[order] = np.maximum.accumulate((hashes[order] * homes >> 32) - rank) + rank
    return homes, hashes, slots


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes


def _at_every_byte(image: bytearray, dtype: str) -> np.ndarray:
    """A view whose element `i` starts at byte `i`, to write many unaligned values at once."""
    return np.ndarray(len(image) - np.dtype(dtype).itemsize + 1, dtype, image, strides=(1,))


def _lay_out(cells: _Records) -> bytearray:
    lists, records = _reverse_lists(cells), cells.records
    owner = np.concatenate([cells.entity, lists.key])
    count = np.bincount(owner, minlength=len(records))
    size = np.fromiter(map(len, records), np.int64, len(records))
    words = np.array(records, f"S{WORD_BYTES}")  # longer records are cut short here, and written apart
    entities = np.flatnonzero(count)
    homes, hashes, slots = _hash_slots(words[entities])

    index_end = _INDEX + 8 * (max(homes, int(slots.max())) + 2)  # an empty slot ends every search
    sizes = np.concatenate([4 + size + 5 * count, 4 + 4 * lists.length])
    record_at, list_at = np.split(index_end + _starts(sizes), [len(records)])
    if (total := index_end + int(sizes.sum())) >= 2**32:
        raise ConfigError("This world needs over 4 GiB, which is more than the devnet can hold.")
    image = bytearray(total)
    put_byte, put_number, put_word = (_at_every_byte(image, kind) for kind in ("u1", ">u4", "S32"))

    put_word[0] = word(homes)
    for name, column in _columns().items():
        put_word[WORD_BYTES * (1 + column)] = word(_component_id(name))
    put_number[_INDEX + 8 * slots] = hashes
    put_number[_INDEX + 8 * slots + 4] = record_at[entities]

    put_number[record_at] = size << 8 | count
    put_word[record_at[size == WORD_BYTES] + 4] = words[size == WORD_BYTES]
    for long in np.flatnonzero(size > WORD_BYTES).tolist():
        image[record_at[long] + 4 : record_at[long] + 4 + size[long]] = records[long]
    order = np.argsort(owner, kind="stable")
    owner = owner[order]
    place, columns_at = np.arange(len(owner)) - _starts(count)[owner], record_at[owner] + 4 + WORD_BYTES
    put_byte[columns_at + place] = np.concatenate([cells.column, lists.column])[order]
    put_number[columns_at + count[owner] + 4 * place] = np.concatenate([record_at[cells.value], list_at])[
        order
    ]

    put_number[list_at] = lists.length
    members_at = np.repeat(list_at + 4 - 4 * _starts(lists.length), lists.length)
    put_number[members_at + 4 * np.arange(len(lists.members))] = record_at[lists.members]
    return image


def cell_code(cells: Iterable[tuple[str, int, bytes]]) -> Iterator[tuple[str, bytes]]:
    """The data contracts of a world, as addresses and code. They replace any earlier world's.

    A later cell replaces an earlier one with the same key, and their order is that of the reverse lists.
    The devnet has its own registries, so another chain's are left out.
    """
    given = (cell for cell in cells if cell[0] not in _REGISTRIES)
    image = _lay_out(_gather(_checked(itertools.chain(_registry_cells(), given))))
    for address, start in enumerate(range(0, len(image), _CHUNK_BYTES), _FIRST_CHUNK):
        yield address_of(address), b"\0" + image[start : start + _CHUNK_BYTES + WORD_BYTES]


def admin_write(writes: Iterable[tuple[str, int, bytes | None]]) -> bytes:
    """Calldata from ADMIN to WORLD that writes these cells, with their events. None removes one."""
    rows = [(column, int.from_bytes(entity), content) for column, entity, content in _checked(writes)]
    return ids.keccak(f"adminWrite({_ROWS_TYPE})".encode())[:4] + eth_abi.encode([_ROWS_TYPE], [rows])
