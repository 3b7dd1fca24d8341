"""Tell an account's earnings from its gifts, by the transactions that changed its MUSU and its shards.

A rise counts as earned only if a transaction explains it. Anything else is an incoming transfer.
"""

import warnings
from collections.abc import Callable, Container

from kamigym.chain import abi, follower
from kamigym.chain.mirror import Mirror
from kamigym.ecs import ids
from kamigym.errors import ChainError
from kamigym.world.codes import NONE
from kamigym.world.ruleset import ETHER_SHARD, MUSU

LOG_LIFE_BLOCKS = 1_000_000  # 20,000 inside Yominet's ragged edge
_BLOCKS_PER_REQUEST = 10_000
_FIELDS = {MUSU: "gifted_musu", ETHER_SHARD: "gifted_shards"}
_MOST = 2**60


def held_by(mirror: Mirror) -> dict[int, int]:
    rows = {item: mirror.catalog.item_rows.get(item, NONE) for item in _FIELDS}
    return {
        item: 0 if row == NONE else max(0, int(mirror.world.inventory[0, row])) for item, row in rows.items()
    }


class Income:
    """`own` has the hashes of the transactions that the env sent. `on_spending` gets a hash and its MUSU."""

    def __init__(
        self,
        account: int,
        held: dict[int, int],
        own: Container[str],
        on_spending: Callable[[str, int], None] = lambda tx_hash, musu: None,
    ) -> None:
        self.held, self._own, self._on_spending = dict(held), own, on_spending
        self._items = {ids.inventory(account, item): item for item in _FIELDS}
        self._gifts = dict.fromkeys(_FIELDS, 0)

    def see(self, mirror: Mirror, changes: abi.Changes) -> None:
        values = [
            (entity, int.from_bytes(content or b""))
            for name, entity, content in changes.writes
            if name == "value"
        ]
        amounts = {self._items[entity]: value for entity, value in values if entity in self._items}
        if not amounts:
            return
        rises = {item: amount - self.held[item] for item, amount in amounts.items()}
        self.held |= amounts
        if changes.hash in self._own:
            if rises.get(MUSU, 0) < 0:
                self._on_spending(changes.hash, -rises[MUSU])
            return
        reserves = ids.inventory(ids.pool(MUSU, ETHER_SHARD), MUSU)
        signed_by_account = any(write[:2] == ("Time.Last", mirror.account) for write in changes.writes)
        if signed_by_account and any(entity == reserves for entity, _ in values):
            return
        # A claim or a salvage pays at most the bounty, which is written just before it is cleared.
        harvests = {ids.harvest(ids.kami(index)) for index in mirror.party}
        bounties = {entity: value for entity, value in sorted(values) if entity in harvests}
        cleared = {entity for entity, value in dict(values).items() if not value}
        earned = {
            MUSU: sum(bounty for harvest, bounty in bounties.items() if harvest in cleared),
            ETHER_SHARD: 0,
        }
        for item, rise in rises.items():
            self._gifts[item] += max(0, rise - earned[item])

    def bridge(self, mirror: Mirror, after: int, until: int) -> None:
        """Look only at the transactions in these blocks that touched the two inventories."""
        events = [abi.topic(abi.VALUE_SET), abi.topic(abi.VALUE_REMOVED)]
        topics = [events, abi.topic(abi.component_id("value")), None, [*map(abi.topic, self._items)]]
        world, names = mirror.registry.world, mirror.registry.names
        try:
            query, after = {"address": world, "topics": topics}, max(after, until - LOG_LIFE_BLOCKS)
            found = abi.decode_logs(
                follower.logs_between(mirror.rpc, query, after, until, _BLOCKS_PER_REQUEST), world, names
            )
            foreign = [changes.hash for changes in found if changes.hash not in self._own]
            receipts = mirror.rpc.gather_many(
                [("eth_getTransactionReceipt", [tx_hash]) for tx_hash in foreign]
            )
        except ChainError as error:
            warnings.warn(
                f"{error} What the account gained since block {after} counts as a transfer.", stacklevel=2
            )
            return
        logs = [log for receipt in receipts if receipt for log in receipt["logs"]]
        whole = {changes.hash: changes for changes in abi.decode_logs(logs, world, names)}
        for changes in found:
            self.see(mirror, whole.get(changes.hash, changes))

    def hand_over(self, mirror: Mirror) -> None:
        """Tell the refreshed world's meter of the gifts so far."""
        actual = held_by(mirror)
        for item, field in _FIELDS.items():
            gift = self._gifts[item] + max(0, actual[item] - self.held[item])
            mirror.world.accounts[0][field] += min(gift, _MOST)
        self.held, self._gifts = actual, dict.fromkeys(_FIELDS, 0)
