"""What each component stores, and how. Names omit the `component.` prefix."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

PREFIX = "component."
WORD_BYTES = 32


def word(value: int) -> bytes:
    return (value % 2**256).to_bytes(WORD_BYTES)


def signed(value: int) -> int:
    """A word read as two's complement."""
    return value - 2**256 if value >= 2**255 else value


def stat_fields(value: int) -> tuple[int, ...]:
    """Base, shift, boost and current amount: 32 signed bits in each 64-bit lane."""
    raw = word(value)
    return tuple(int.from_bytes(raw[start : start + 4], signed=True) for start in range(4, WORD_BYTES, 8))


def config_slots(value: int) -> tuple[int, ...]:
    """The eight numbers of a config array, most significant first."""
    return tuple(value >> 32 * (7 - slot) & 0xFFFF_FFFF for slot in range(8))


def _number(raw: bytes) -> int:
    return int.from_bytes(raw[:WORD_BYTES])


def _pack_lanes(fields: Sequence[int]) -> bytes:
    return b"".join((field % 2**32).to_bytes(8) for field in fields).rjust(WORD_BYTES, b"\0")


def _unpack_text(raw: bytes) -> str:
    return raw[2 * WORD_BYTES :][: _number(raw[WORD_BYTES:])].decode(errors="surrogateescape")


def _pack_text(text: str) -> bytes:
    data = text.encode(errors="surrogateescape")
    return word(WORD_BYTES) + word(len(data)) + data + bytes(-len(data) % WORD_BYTES)


def unpack_list(raw: bytes) -> tuple[int, ...]:
    starts = range(2 * WORD_BYTES, len(raw), WORD_BYTES)
    return tuple([int.from_bytes(raw[at : at + WORD_BYTES]) for at in starts])


def pack_list(numbers: Sequence[int]) -> bytes:
    return b"".join(map(word, (WORD_BYTES, len(numbers), *numbers)))


class Codec(NamedTuple):
    """`decode(b"")` is the type's zero, which is what an absent cell reads as."""

    decode: Callable[[bytes], Any]
    encode: Callable[[Any], bytes]


_NUMBER = Codec(_number, word)
_GROUPS = {
    Codec(lambda raw: signed(_number(raw)), word): "balance decay period scale",
    Codec(_unpack_text, _pack_text): (
        "affiinity description description.alt for logictype mediaURI name state subtype type type.entity"
    ),
    Codec(unpack_list, pack_list): "blacklist exits keys values weights whitelist",
    Codec(lambda raw: stat_fields(_number(raw)), _pack_lanes): (
        "stat.harmony stat.health stat.power stat.slots stat.stamina stat.violence"
    ),
    Codec(lambda raw: stat_fields(_number(raw))[1:], _pack_lanes): "location",
}
_CODECS = {name: codec for codec, names in _GROUPS.items() for name in names.split()}


def codec(component: str) -> Codec:
    return _CODECS.get(component, _NUMBER)
