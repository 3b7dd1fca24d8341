"""The meter's terms, worked out again from a chain's transactions, in unbounded integers."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from kamigym import transactions as tx
from kamigym.bench.audit.evidence import ITEMS, AuditedTransaction, Evidence
from kamigym.chain.account.holdings import escrows_of
from kamigym.chain.account.income import Income, held_by
from kamigym.chain.activity import pruned
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.registry import call
from kamigym.chain.sending.payments import Payment, paid_wei
from kamigym.ecs import ids
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.meter import books
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU
from kamigym.world.state.world import World

_SWAP_IN, _SWAP_OUT, _AMOUNT_IN, _AMOUNT_OUT = range(2, 6)  # fields of the event


@dataclass
class Totals:
    gas_wei: int = 0
    reverted_gas_wei: int = 0
    transactions: int = 0
    reverts: int = 0
    realised_earnings_wei: int = 0
    transfers_wei: int = 0
    """As the realised valuation has them."""
    marked_earnings_wei: int | None = None
    marked_transfers_wei: int | None = None
    notes: list[str] = field(default_factory=list)


def _writes(record: AuditedTransaction, entity: int) -> list[int]:
    return [
        int.from_bytes(content or b"")
        for name, key, content in record.changes.writes
        if (name, key) == ("value", entity)
    ]


class Tally:
    """From block `first` to `last`, which lie within the evidence."""

    def __init__(self, evidence: Evidence, first: int, last: int) -> None:
        self._evidence, self._first, self.totals = evidence, first, Totals()
        self._opening, self._closing = evidence.state_after(first - 1), evidence.state_after(last)
        self._account, self._network = evidence.today.account, evidence.span.network
        self._records = [record for record in evidence.records if first <= record.sent.block <= last]
        own = {record.sent.hash for record in self._records if record.sent.sender in evidence.wallets}
        held = (
            held_by(self._opening) if self._opening else {item: self._opening_amount(item) for item in ITEMS}
        )
        self._income = Income(self._account, held, escrows_of(self._opening) if self._opening else {}, own)
        self._pooled: Counter[int] = Counter()
        self._game_wei = self._topped_up_wei = self._lost_wei = 0
        self._unsold_gifts = self._marked_gifts_wei = 0
        if self._opening and self._closing:
            self._open_books(self._opening)
        opening_shards = self._owned()[ETHER_SHARD]
        for record in self._records:
            self._book_ether(record, record.sent.hash in own)
            self._book_items(record, record.sent.hash in own)
        self._close(self._owned()[ETHER_SHARD] - opening_shards)

    def _open_books(self, opening: Mirror) -> None:
        """Note what is owned at the start, and the block at which each bounty of then is cleared."""
        world = _opened(opening)
        self._opening_ledger = world.ledgers[0].copy()
        bounties = zip(world.kamis["index"].tolist(), world.opening_bounties["musu"].tolist(), strict=True)
        self._bounties = {kami: (musu, self._cleared_at(kami)) for kami, musu in bounties if musu}

    def _cleared_at(self, kami: int) -> float:
        harvest = ids.harvest(ids.kami(kami))
        return min(
            (record.sent.block for record in self._records if 0 in _writes(record, harvest)), default=math.inf
        )

    def _transaction(self, record: AuditedTransaction) -> Any:
        return self._evidence.transaction_of(record.sent)

    def _opening_amount(self, item: int) -> int:
        """A log gives only the new amount. The old one is in an earlier log, or follows from the call."""
        entity = ids.inventory(self._account, item)
        record = next((record for record in self._records if _writes(record, entity)), None)
        if record is None:
            return 0  # it never changes, so its level does not matter
        if (earlier := self._evidence.earlier_amount(item, self._first)) is not None:
            return earlier
        after = _writes(record, entity)[0]
        sent = self._transaction(record)
        is_own = record.sent.sender in self._evidence.wallets
        for swap in abi.game_events(record.receipt["logs"], "POOL_SWAP"):
            return (
                after
                + swap[_AMOUNT_IN] * (swap[_SWAP_IN] == item)
                - swap[_AMOUNT_OUT] * (swap[_SWAP_OUT] == item)
            )
        if item in getattr(sent, "items", ()) and isinstance(sent, tx.TransferItems | tx.BurnItems):
            return after + sent.amounts[sent.items.index(item)] * (1 if is_own else -1)
        if isinstance(sent, tx.Withdraw | tx.WithdrawToOperator) and sent.item == item:
            return after + sent.amount
        if item == MUSU and (
            isinstance(sent, tx.Liquidate) or (is_own and not isinstance(sent, tx.AddLiquidity))
        ):
            return after  # earned or spent in play, which realises nothing
        raise pruned(
            self._evidence.span.rpc, f"what the account held of item {item} before block {self._first:,}"
        )

    def _owned(self) -> Counter[int]:
        owned = Counter(self._income.held)
        owned.update(self._pooled)
        for escrow in self._income.escrows.values():
            owned[escrow.owned[0]] += escrow.owned[1]
        return owned

    def _book_ether(self, record: AuditedTransaction, is_own: bool) -> None:
        sent, totals = record.sent, self.totals
        wallets = {int(wallet, 16) for wallet in self._evidence.wallets}
        if is_own:
            fee_wei = self._network.fee_wei(record.receipt, sent.sender, sent.gas_limit)
            totals.gas_wei, totals.transactions = totals.gas_wei + fee_wei, totals.transactions + 1
            totals.reverted_gas_wei += fee_wei * (not record.succeeded)
            totals.reverts += not record.succeeded
        system = self._evidence.activity.systems.get(sent.to, "")
        is_payout = not is_own and "portal" in system  # which is booked with its receipt
        if not record.succeeded or is_payout:
            return
        moves = self._network.ether_moves(record.receipt)
        if is_own and system:
            logged_wei = sum(wei * ((sender in wallets) - (to in wallets)) for sender, to, wei in moves)
            if isinstance(deposit := self._transaction(record), tx.Deposit):
                self._game_wei -= deposit.amount * SHARD_WEI * (deposit.item == ETHER_SHARD)
            elif sent.value_wei:
                self._game_wei -= logged_wei or self._kept_wei(record)
            return
        for sender, to, wei in moves or [(int(sent.sender, 16), int(sent.to or "0", 16), sent.value_wei)]:
            self._topped_up_wei += wei * (to in wallets and sender not in wallets)
            self._lost_wei += wei * (sender in wallets and to not in wallets)

    def _kept_wei(self, record: AuditedTransaction) -> int:
        """Of the ETH that a transaction carried. The game returns any excess."""
        price_wei = value_wei = record.sent.value_wei
        if self._opening and isinstance(purchase := self._transaction(record), tx.BuyListedKamis):
            prices = self._values(list(purchase.listings), record.sent.block - 1)
            price_wei = min(sum(prices), value_wei) if all(prices) else value_wei
        return paid_wei(Payment(value_wei, price_wei), record.receipt)

    def _values(self, entities: list[int], block: int) -> list[int]:
        today = self._evidence.today
        (answer,) = today.rpc.gather(
            [call(str(today.registry.components["value"]), abi.get_raw(entities), block)]
        )
        return [*map(int.from_bytes, abi.decode_contents(answer, len(entities)))]

    def _book_items(self, record: AuditedTransaction, is_own: bool) -> None:
        before = self._owned()
        self._income.see(self._evidence.today, record.changes)
        gifts, claimed_wei = self._income.take()
        if is_own and isinstance(self._transaction(record), tx.AddLiquidity | tx.RemoveLiquidity):
            moved = self._owned()
            self._pooled.update({item: before[item] - moved[item] for item in ITEMS})
        after = self._owned()
        self._game_wei += claimed_wei
        self._unsold_gifts += gifts[MUSU]
        self._marked_gifts_wei += gifts[ETHER_SHARD] * SHARD_WEI
        self.totals.transfers_wei += gifts[ETHER_SHARD] * SHARD_WEI
        if gifts[MUSU] and self._opening and self._closing:
            musu = after[MUSU] + sum(self._unclaimed(record.sent.block).values())
            without_gift_wei = self._worth_wei(max(0, musu - gifts[MUSU]), record)
            self._marked_gifts_wei += self._worth_wei(musu, record) - without_gift_wei
        sold = before[MUSU] + gifts[MUSU] - after[MUSU]
        bought = after[ETHER_SHARD] - gifts[ETHER_SHARD] - before[ETHER_SHARD]
        if sold > 0 and bought > 0:  # gifts are swapped first
            swapped = min(sold, self._unsold_gifts)
            self._unsold_gifts -= swapped
            self.totals.transfers_wei += bought * SHARD_WEI * swapped // sold

    def _worth_wei(self, musu: int, record: AuditedTransaction) -> int:
        """What the pool would have paid after this transaction's block."""
        today, pool = self._evidence.today, ids.pool(*ITEMS)
        if today.catalog.rules.cash_pool == NONE:
            return 0
        reserve, shards = self._values([ids.inventory(pool, item) for item in ITEMS], record.sent.block)
        offered = musu * (BASIS_POINTS - today.catalog.ruleset.pools[today.catalog.rules.cash_pool].fee_bps)
        return int(offered and offered * shards * SHARD_WEI // (BASIS_POINTS * reserve + offered))

    def _unclaimed(self, block: int) -> dict[int, int]:
        """By kami index, the bounty that was there at the start and has not been cleared by this block."""
        return {kami: musu for kami, (musu, cleared_at) in self._bounties.items() if block < cleared_at}

    def _close(self, gained_shards: int) -> None:
        totals, opening, closing = self.totals, self._opening, self._closing
        ether_wei = self._game_wei - self._lost_wei
        if opening and closing:
            if any(held_by(closing)[item] != self._income.held[item] for item in ITEMS):
                raise pruned(closing.rpc, "all the logs that changed the account's MUSU and shards")
            start, end = self._opening_ledger, self._closing_ledger(closing)
            wallets_wei = sum(closing.balances_wei().values()) - sum(opening.balances_wei().values())
            unexplained_wei = wallets_wei - (ether_wei + self._topped_up_wei - totals.gas_wei)
            self._topped_up_wei = self._topped_up_wei + max(unexplained_wei, 0)
            ether_wei = ether_wei + min(unexplained_wei, 0)
            gained_shards = int(end["shards"]) - int(start["shards"])
            gain_wei = (
                gained_shards * SHARD_WEI + ether_wei + int(end["musu_value"]) - int(start["musu_value"])
            )
            totals.marked_earnings_wei = gain_wei - self._marked_gifts_wei
            totals.marked_transfers_wei = self._marked_gifts_wei + self._topped_up_wei
        else:
            totals.notes.append(
                "The node lacks the state at an end of the range, so there are no marked earnings. ETH that "
                "moved outside any transaction is not seen, nor are trades and receipts that were open at "
                "the start. Pool shares count at their cost."
            )
        totals.realised_earnings_wei = gained_shards * SHARD_WEI + ether_wei - totals.transfers_wei
        totals.transfers_wei += self._topped_up_wei

    def _closing_ledger(self, closing: Mirror) -> Any:
        unclaimed, world = self._unclaimed(closing.block), _opened(closing)
        world.opening_bounties["musu"] = [unclaimed.get(kami, 0) for kami in world.kamis["index"].tolist()]
        world.ledgers["opening_bounty"] = sum(unclaimed.values())
        books.read_holdings(world, closing.catalog.rules)
        return world.ledgers[0].copy()


def _opened(mirror: Mirror) -> World:
    """Its world with new books, which say what it owns."""
    mirror.world.ledgers[:] = 0
    books.open_books(mirror.world, mirror.catalog.rules)
    return mirror.world
