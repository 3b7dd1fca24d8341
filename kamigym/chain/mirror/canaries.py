"""A few cells that are read at each new block, to catch a node that drops logs without a word."""

from typing import Any

from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import Request
from kamigym.chain.rpc.registry import Registry, call
from kamigym.ecs import ids
from kamigym.ecs.partial import PartialCells
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU

_MOST_KAMIS = 200


class Canaries:
    """All that the meter reads, and a cell that each transaction of the account, or on its kamis, writes."""

    def __init__(self, registry: Registry, account: int, party: list[int]) -> None:
        holders = account, ids.pool(MUSU, ETHER_SHARD)
        cells = {
            "value": [ids.inventory(holder, item) for holder in holders for item in (MUSU, ETHER_SHARD)],
            "Time.Last": [account, *map(ids.kami, party[:_MOST_KAMIS])],
        }
        self._addresses = {name: address for name in cells if (address := registry.components.get(name))}
        self._cells = {name: cells[name] for name in self._addresses}

    def requests(self, block: str) -> list[Request]:
        return [
            call(self._addresses[name], abi.get_raw(entities), block)
            for name, entities in self._cells.items()
        ]

    def agree(self, answers: list[Any], cells: PartialCells, transactions: list[abi.Changes]) -> bool:
        """Whether the cells, after these transactions, would be as the node has answered."""
        written = {write[:2]: write[2] or b"" for changes in transactions for write in changes.writes}
        read = {
            (name, entity): content
            for (name, entities), answer in zip(self._cells.items(), answers, strict=True)
            for entity, content in zip(entities, abi.decode_contents(answer, len(entities)), strict=True)
        }
        if any(written.get(key, cells.known(*key)) not in (None, content) for key, content in read.items()):
            return False
        for key, content in read.items():
            if cells.known(*key) is None:
                cells.learn_cell(*key, content)
        return True
