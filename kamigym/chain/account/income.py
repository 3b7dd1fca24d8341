"""Tell an account's earnings from its gifts, by the transactions that changed its MUSU and its shards.

A rise counts as earned only if a transaction explains it. Anything else is an incoming transfer.
So is what a trade pays, from the moment that it is executed. What comes back from an escrow is neither.
"""

import warnings
from collections import ChainMap, Counter
from collections.abc import Callable, Container

from kamigym.chain.account.holdings import RECEIPT_OWNER, TRADE_OWNER, Escrow, escrows_of, escrows_opened
from kamigym.chain.mirror import follower
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import BACKOFF_S
from kamigym.chain.rpc.faults import UNAVAILABLE, Fault, NodeError
from kamigym.chain.rpc.registry import call
from kamigym.ecs import ids
from kamigym.ecs.values import codec
from kamigym.engine.inventory import balance
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU
from kamigym.world.state.core_rows import GIFT_FIELDS

LOG_LIFE_BLOCKS = 1_000_000  # 20,000 inside Yominet's ragged edge
_BLOCKS_PER_REQUEST = 10_000
_FIELDS = dict(zip((MUSU, ETHER_SHARD), GIFT_FIELDS, strict=True))
_MOST = 2**60
_EXECUTED = codec("state").encode("EXECUTED")


def held_by(mirror: Mirror) -> dict[int, int]:
    rows = mirror.catalog.item_rows
    return {item: int(balance(mirror.world, mirror.row, rows.get(item, NONE))) for item in _FIELDS}


def _values(changes: abi.Changes) -> list[tuple[int, int]]:
    return [
        (entity, int.from_bytes(content or b""))
        for name, entity, content in changes.writes
        if name == "value"
    ]


class Income:
    """`own` has the hashes of the transactions that the env sent. `on_spending` gets a hash and its MUSU."""

    def __init__(
        self,
        account: int,
        held: dict[int, int],
        escrows: dict[int, Escrow],
        own: Container[str],
        on_spending: Callable[[str, int], None] = lambda tx_hash, musu: None,
    ) -> None:
        self.held, self._own, self._on_spending = dict(held), own, on_spending
        self._items = {ids.inventory(account, item): item for item in _FIELDS}
        self.escrows, self._claimed_shards = dict(escrows), 0
        self._gifts: Counter[int] = Counter()
        self._unexplained: Counter[int] = Counter()

    def _amounts(self, changes: abi.Changes) -> dict[int, int]:
        return {self._items[entity]: value for entity, value in _values(changes) if entity in self._items}

    def see(self, mirror: Mirror, changes: abi.Changes) -> None:
        self.escrows.update(escrows_opened(mirror, changes))
        was_escrow, amounts = self._see_escrows(changes), self._amounts(changes)
        if not amounts:
            return
        rises = {item: amount - self.held[item] for item, amount in amounts.items()}
        self.held |= amounts
        if changes.hash in self._own:
            self._on_spending(changes.hash, max(0, -rises.get(MUSU, 0)))
        elif not was_escrow:
            self._see_foreign(mirror, changes, rises)

    def _see_escrows(self, changes: abi.Changes) -> bool:
        """Book a transaction that executes a trade or closes an escrow, whoever sent it. False for others."""
        executed = [
            entity for name, entity, content in changes.writes if (name, content) == ("state", _EXECUTED)
        ]
        closed = [
            self.escrows.pop(entity)
            for name, entity, content in changes.writes
            if name in (TRADE_OWNER, RECEIPT_OWNER) and not content and entity in self.escrows
        ]
        if not executed and not closed:
            return False
        for entity in self.escrows.keys() & executed:
            self._execute(entity)
        credits = self._credits(changes)
        for escrow in closed:
            item, amount = escrow.owned
            if escrow.is_receipt and not credits[item]:
                self._claimed_shards += amount
            credits[item] -= amount
        self._gifts.update(+credits)
        return True

    def _execute(self, trade: int) -> None:
        if payout := self.escrows[trade].payout:
            self._gifts[payout[0]] += payout[1]
            self.escrows[trade] = self.escrows[trade].executed()

    def _credits(self, changes: abi.Changes) -> Counter[int]:
        """The sum of each item's rises, so that a fee does not hide part of a payment."""
        held, credits = dict(self.held), Counter[int]()
        for entity, value in _values(changes):
            if item := self._items.get(entity):
                credits[item] += max(0, value - held[item])
                held[item] = value
        return credits

    def _see_foreign(self, mirror: Mirror, changes: abi.Changes, rises: dict[int, int]) -> None:
        values, reserves = _values(changes), ids.inventory(ids.pool(MUSU, ETHER_SHARD), MUSU)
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
        """Account for blocks that the mirror has not followed. A passing failure is raised, not booked."""
        for pause_s in BACKOFF_S[:-1] if until - after <= LOG_LIFE_BLOCKS else ():
            actual, history = self._held_at(mirror, until), self._history(mirror, after, until)
            if (
                history is not None
                and self.held | dict(ChainMap(*map(self._amounts, history[::-1]))) == actual
            ):
                for changes in history:
                    self.see(mirror, changes)
                return
            mirror.rpc.pause(pause_s)
        if (actual := self._held_at(mirror, until)) != self.held:
            warnings.warn(
                f"The node's history since block {after} is not whole. Any gain is a transfer.", stacklevel=2
            )
        self._accept(actual)

    def _held_at(self, mirror: Mirror, block: int) -> dict[int, int]:
        mirror.registry.look_up(mirror.rpc, ["value"], block)
        request = call(str(mirror.registry.components["value"]), abi.get_raw(list(self._items)), block)
        for kept in ([Fault.PRUNED], [Fault.PRUNED], []):  # another replica may still have the block
            (answer,) = mirror.rpc.gather([request], keep=kept)
            if not isinstance(answer, NodeError):
                break
        contents = abi.decode_contents(answer, len(self._items))
        return dict(zip(self._items.values(), map(int.from_bytes, contents), strict=True))

    def _history(self, mirror: Mirror, after: int, until: int) -> list[abi.Changes] | None:
        """The transactions that touched the two inventories. None if the node lacks any of them."""
        rpc, world, names = mirror.rpc, mirror.registry.world, mirror.registry.names
        try:
            logs = follower.logs_between(
                rpc, abi.writes_filter(world, "value", self._items), after, until, _BLOCKS_PER_REQUEST
            )
            found = abi.decode_logs(logs, world, names)
            receipts = rpc.gather_many([("eth_getTransactionReceipt", [changes.hash]) for changes in found])
        except NodeError as error:
            if error.fault in UNAVAILABLE:
                raise
            return None
        if not all(receipts):
            return None
        whole = abi.decode_logs([log for receipt in receipts for log in receipt["logs"]], world, names)
        by_hash = {changes.hash: changes for changes in whole}
        return [by_hash.get(changes.hash, changes) for changes in found]

    def _accept(self, actual: dict[int, int]) -> None:
        for item, amount in actual.items():
            self._unexplained[item] += amount - self.held[item]
        self.held = actual

    def _accept_escrows(self, actual: dict[int, Escrow]) -> None:
        """Neither an execution nor a claim touches an inventory, so a `bridge` does not see them."""
        for entity in self.escrows.keys() & actual.keys():
            if actual[entity].payout is None:
                self._execute(entity)
        for sign, escrows in ((1, actual), (-1, self.escrows)):
            for escrow in escrows.values():
                self._unexplained[escrow.owned[0]] += sign * escrow.owned[1]
        gone = (escrow for entity, escrow in self.escrows.items() if entity not in actual)
        gone_shards = sum(escrow.owned[1] for escrow in gone if escrow.is_receipt)
        self._claimed_shards += min(gone_shards, max(0, -self._unexplained[ETHER_SHARD]))
        self.escrows = actual

    def take(self) -> tuple[Counter[int], int]:
        """The gifts since last time, by item, and the wei that the portal has paid."""
        taken = self._gifts + +self._unexplained, self._claimed_shards * SHARD_WEI
        self._gifts, self._unexplained, self._claimed_shards = Counter(), Counter(), 0
        return taken

    def hand_over(self, mirror: Mirror) -> int:
        """Tell the refreshed world's meter of the gifts since last time. Returns the wei claimed since."""
        self._accept(held_by(mirror))
        self._accept_escrows(escrows_of(mirror))
        gifts, claimed_wei = self.take()
        for item, field in _FIELDS.items():
            mirror.world.accounts[mirror.row][field] += min(gifts[item], _MOST)
        return claimed_wei
