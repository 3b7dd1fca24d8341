"""What players have sent, read from whole blocks: a revert leaves no log, but its block has it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kamigym.chain.connection import connected, find_block
from kamigym.chain.local import image
from kamigym.chain.mirror import follower
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import BACKOFF_S, Request, Rpc, address_of, number
from kamigym.chain.rpc.faults import Fault, NodeError
from kamigym.chain.rpc.networks import Network
from kamigym.chain.rpc.registry import Registry, call
from kamigym.chain.rpc.target import Target
from kamigym.ecs import ids
from kamigym.ecs.values import codec
from kamigym.errors import ChainError, ConfigError
from kamigym.transactions import Transaction
from kamigym.transactions.calldata import from_calldata

BLOCKS_PER_REQUEST = 200
_LOG_SPAN_BLOCKS = 100_000
_IDENTITY = "address.owner", "cache.operator", "name", "Time.Last"


class Sent(NamedTuple):
    block: int
    position: int
    time: int
    hash: str
    sender: str
    to: str
    nonce: int
    value_wei: int
    gas_limit: int
    calldata: str


class MinedAction(NamedTuple):
    sent: Sent
    system: str
    """Empty for a system that kamigym has no verb for."""
    succeeded: bool
    fee_wei: int
    account: int
    """0 if the sender has none."""
    name: str
    transaction: Transaction | None


def pruned(rpc: Rpc, what: str) -> ChainError:
    return ChainError(
        f"The node at {rpc.url} no longer has {what}: it is pruned. "
        "Start at a later block, or use an archive node."
    )


def kept(rpc: Rpc, requests: Sequence[Request], what: str) -> list[Any]:
    """Every answer, or an error. A lagging replica also answers null, so that is asked again."""
    for pause_s in (*BACKOFF_S[:2], 0):
        answers = rpc.gather_many(requests, [Fault.PRUNED, Fault.BEHIND], BLOCKS_PER_REQUEST)
        if all(answer and not isinstance(answer, NodeError) for answer in answers):
            return answers
        rpc.pause(pause_s)
    raise pruned(rpc, what)


def transactions_in(rpc: Rpc, blocks: range) -> Iterator[Sent]:
    requests: list[Request] = [("eth_getBlockByNumber", [hex(block), True]) for block in blocks]
    for block in kept(rpc, requests, f"all of blocks {blocks.start:,} to {blocks.stop - 1:,}"):
        for position, tx in enumerate(block["transactions"]):
            try:
                yield Sent(
                    number(block["number"]),
                    position,
                    number(block["timestamp"]),
                    tx["hash"].lower(),
                    tx["from"].lower(),
                    (tx.get("to") or "").lower(),
                    *(number(tx.get(key) or 0) for key in ("nonce", "value", "gas")),  # type: ignore[call-arg, arg-type]
                    f"0x{bytes.fromhex((tx.get('input') or '0x')[2:]).hex()}",
                )
            except (TypeError, KeyError, AttributeError, ValueError):
                raise ChainError(
                    f"The node at {rpc.url} gave a malformed transaction. Use another."
                ) from None


def receipts_of(rpc: Rpc, sents: Sequence[Sent]) -> list[dict[str, Any]]:
    what = f"the receipts from block {sents[0].block:,} on" if sents else ""
    return kept(rpc, [("eth_getTransactionReceipt", [sent.hash]) for sent in sents], what)


class Span(NamedTuple):
    """Blocks of one chain, from `first` to `last`."""

    rpc: Rpc
    network: Network
    world: str
    first: int
    last: int


@contextlib.contextmanager
def open_range(target: Target, first: int, last: int | None) -> Iterator[Span]:
    """By default up to the head. A range that starts in pruned blocks is refused at once."""
    target = target.with_variables()
    with connected(target) as (rpc, network):
        last = find_block(rpc, network, last)
        if first > last:
            raise ConfigError(
                f"--from-block is {first}, which is after the last block, {last}. Give an earlier one."
            )
        first = min(max(first, 1), last)  # a chain's block 0 has no transaction, and may not be served
        list(transactions_in(rpc, range(first, first + 1)))
        yield Span(rpc, network, target.world or network.world or image.WORLD, first, last)


def in_parts(first: int, last: int, size: int = BLOCKS_PER_REQUEST) -> Iterator[range]:
    return (range(start, min(start + size, last + 1)) for start in range(first, last + 1, size))


class Activity:
    """Names are today's, since a node keeps old blocks for far longer than old state."""

    def __init__(self, rpc: Rpc, network: Network, world: str, first: int) -> None:
        self.rpc, self.network, self.systems = rpc, network, dict[str, str]()
        head = number(rpc.ask("eth_blockNumber"))
        self.registry = self._learn_systems(world, head)
        with contextlib.suppress(NodeError, ConfigError):  # an upgrade may have moved one since
            self._learn_systems(world, min(first, head))
        names = {ids.hashed(name): name for name in self.registry.systems}
        query = {"address": world, "topics": [abi.topic(abi.SYSTEM_REGISTERED)]}
        logs = follower.logs_between(rpc, query, first - 1, head, _LOG_SPAN_BLOCKS)
        for changes in abi.decode_logs(logs, world, {}):
            self.systems |= {
                address_of(to): names[key] for key, to in changes.systems.items() if key in names
            }
        self._cells: dict[tuple[str, int], bytes] = {}

    def _learn_systems(self, world: str, block: int) -> Registry:
        registry = Registry(self.rpc, world, block)
        registry.look_up(self.rpc, _IDENTITY, block)
        self.systems |= {address: name for name, address in registry.systems.items() if address}
        return registry

    def _read(self, component: str, entities: Sequence[int]) -> list[bytes]:
        new = [entity for entity in dict.fromkeys(entities) if (component, entity) not in self._cells]
        address = self.registry.components[component]
        for part in (new[start : start + 500] for start in range(0, len(new) if address else 0, 500)):
            (answer,) = self.rpc.gather([call(str(address), abi.get_raw(part), "latest")])
            keys = [(component, entity) for entity in part]
            self._cells.update(zip(keys, abi.decode_contents(answer, len(part)), strict=True))
        return [self._cells.get((component, entity), b"") for entity in entities]

    def transaction_of(self, sent: Sent, account: int) -> Transaction | None:
        try:
            return from_calldata(self.systems.get(sent.to, ""), bytes.fromhex(sent.calldata[2:]), account)
        except ConfigError:
            return None

    def actions(self, sents: Sequence[Sent]) -> list[MinedAction]:
        """Those of these transactions that went to a known system, or that marked a player as active."""
        senders = [int(sent.sender, 16) for sent in sents]
        owned, operated = (map(int.from_bytes, self._read(name, senders)) for name in _IDENTITY[:2])
        found = []
        for sent, receipt, *accounts in zip(
            sents, receipts_of(self.rpc, sents), owned, operated, strict=True
        ):
            active = [
                entity
                for changes in abi.decode_logs(receipt["logs"], self.registry.world, self.registry.names)
                for name, entity, _ in changes.writes
                if name == "Time.Last" and entity < 2**160  # any other is a hash, such as a kami's id
            ]
            if active or sent.to in self.systems:
                found.append((sent, receipt, next(filter(None, [*active, *accounts]), 0)))
        names = self._read("name", [account for *_, account in found])
        return [
            MinedAction(
                sent,
                self.systems.get(sent.to, ""),
                number(receipt["status"]) == 1,
                self.network.fee_wei(receipt, sent.sender, sent.gas_limit),
                account,
                codec("name").decode(name).encode(errors="replace").decode(),
                self.transaction_of(sent, account),
            )
            for (sent, receipt, account), name in zip(found, names, strict=True)
        ]
