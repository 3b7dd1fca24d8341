"""The World's read calls and events, as bytes. By hand, since a sweep decodes a million values."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from kamigym.chain.rpc.client import number
from kamigym.chain.rpc.faults import Fault, NodeError
from kamigym.ecs import ids
from kamigym.ecs.cells import Write
from kamigym.ecs.values import PREFIX, WORD_BYTES, pack_list, unpack_list

VALUE_SET = ids.hashed("ComponentValueSet(uint256,address,uint256,bytes)")
VALUE_REMOVED = ids.hashed("ComponentValueRemoved(uint256,address,uint256)")
COMPONENT_REGISTERED = ids.hashed("ComponentRegistered(uint256,address)")
SYSTEM_REGISTERED = ids.hashed("SystemRegistered(uint256,address)")
_WORLD_EVENT = ids.hashed("WorldEvent(string,uint8[],bytes)")


def selector(signature: str) -> str:
    return "0x" + ids.keccak(signature.encode())[:4].hex()


_GET_RAW, _FIND = selector("getRaw(uint256[])"), selector("getEntitiesWithValue(uint256)")


def component_id(name: str) -> int:
    return ids.hashed(PREFIX + name)


def topic(value: int) -> str:
    return f"0x{value:064x}"


def writes_filter(world: str, component: str, entities: Iterable[int]) -> dict[str, Any]:
    """For the logs that set or remove these cells."""
    events = [topic(VALUE_SET), topic(VALUE_REMOVED)]
    return {
        "address": world,
        "topics": [events, topic(component_id(component)), None, [*map(topic, entities)]],
    }


def get_raw(entities: Sequence[int]) -> str:
    return _GET_RAW + pack_list(entities).hex()


def find(value: int) -> str:
    return f"{_FIND}{value:064x}"


def _bytes(answer: Any) -> bytes:
    try:
        return bytes.fromhex(answer[2:])
    except (TypeError, ValueError, KeyError):
        raise _malformed() from None


def _malformed() -> NodeError:
    return NodeError("A contract's answer does not have the form that the game's give.", Fault.OTHER)


def _word(data: bytes, start: int) -> int:
    if start + WORD_BYTES > len(data):
        raise _malformed()
    return int.from_bytes(data[start : start + WORD_BYTES])


def _content(data: bytes, start: int) -> bytes:
    first = start + WORD_BYTES
    end = first + int.from_bytes(data[start:first])
    if end > len(data):
        raise _malformed()
    return data[first:end]


def _words(data: bytes) -> tuple[int, ...]:
    end = WORD_BYTES * (2 + _word(data, WORD_BYTES))
    if end > len(data):
        raise _malformed()
    return unpack_list(data[:end])


def decode_entities(answer: Any) -> tuple[int, ...]:
    return _words(_bytes(answer))


def decode_contents(answer: Any, count: int) -> list[bytes]:
    data = _bytes(answer)
    offsets = _words(data)
    if len(offsets) != count:
        raise _malformed()
    return [_content(data, 2 * WORD_BYTES + offset) for offset in offsets]


def game_events(logs: Iterable[dict[str, Any]], identifier: str) -> list[list[int]]:
    """The fields of the emitter's events of one kind, as words. A malformed one is left out."""
    events = []
    for log in logs:
        if [*map(number, log["topics"])] == [_WORLD_EVENT, ids.hashed(identifier)]:
            with contextlib.suppress(NodeError):
                data = _bytes(log["data"])
                fields = _content(data, _word(data, WORD_BYTES))
                events.append([_word(fields, start) for start in range(0, len(fields), WORD_BYTES)])
    return events


class Changes(NamedTuple):
    """What one transaction did to the World."""

    hash: str
    writes: list[Write]
    systems: dict[int, int]
    """New addresses, by id."""
    components: dict[int, int]


def decode_logs(logs: Iterable[dict[str, Any]], world: str, names: Mapping[int, str]) -> list[Changes]:
    """`logs` are in the chain's order. Writes to components without an entry in `names` are left out."""
    transactions: dict[str, Changes] = {}
    for log in logs:
        topics = log["topics"]
        if log.get("address", world).lower() != world or log.get("removed") or len(topics) < 3:
            continue
        tx_hash = log.get("transactionHash", "")
        if tx_hash not in transactions:
            transactions[tx_hash] = Changes(tx_hash, [], {}, {})
        changes, event, subject = transactions[tx_hash], number(topics[0]), number(topics[1])
        if event in (VALUE_SET, VALUE_REMOVED) and subject in names and len(topics) == 4:
            content = _content(_bytes(log["data"]), WORD_BYTES) if event == VALUE_SET else None
            changes.writes.append((names[subject], number(topics[3]), content))
        elif event in (SYSTEM_REGISTERED, COMPONENT_REGISTERED):
            addresses = changes.systems if event == SYSTEM_REGISTERED else changes.components
            addresses[subject] = number(topics[2])
    return list(transactions.values())
