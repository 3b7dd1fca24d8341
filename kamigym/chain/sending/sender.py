"""Get a transaction onto a live chain exactly once.

It is signed once and journalled before it is sent. After that only the same bytes are offered, and
nothing else is signed while they might land unnoticed.
"""

import itertools
import time
import warnings
from typing import Any

from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.client import Request, number
from kamigym.chain.rpc.faults import LONGEST_LAG_BLOCKS, PASSING, Fault, NodeError
from kamigym.chain.rpc.keys import Key
from kamigym.chain.rpc.networks import Network, most_wei
from kamigym.chain.sending.dry_run import Rehearsed, explain, revert_reason, unfunded
from kamigym.chain.sending.journal import OUT_OF_GAS, Entry, Journal
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.chain.sending.payments import Payment, paid_wei
from kamigym.errors import ChainError, printable

CONFIRM_S = 30.0
_SEND_TIMEOUT_S = 10
_OFFER_AGAIN_S = 5
_FIRST_POLL_S, _LAST_POLL_S = 0.05, 2
_POLLS_BEFORE_SEARCH = 3
_SEARCHED_BLOCKS = 200
_GIVE_UP_S = 600
_OUT_OF_GAS_PERCENT = 98
_FINAL = (Fault.UNFUNDED, Fault.OVER_GAS_LIMIT, Fault.UNDERPRICED)


def _receipt_request(entry: Entry) -> Request:
    return "eth_getTransactionReceipt", [entry.hash]


class Sender:
    def __init__(self, mirror: Mirror, network: Network, journal: Journal) -> None:
        self._mirror, self._rpc, self._network, self._journal = mirror, mirror.rpc, network, journal
        self.is_waiting = False
        """Whether one may be on its way. It can be asked once the journal is closed."""

    def _nonce_is_used(self, entry: Entry) -> bool:
        wallet = self._mirror.wallets.get(entry.signer)
        return wallet is not None and wallet.nonce > entry.nonce

    def in_doubt(self) -> list[Entry]:
        """Those that may have landed, or are expected to."""
        unsettled = self._journal.unsettled()
        entries = [entry for entry in unsettled if entry.status == "open" or self._nonce_is_used(entry)]
        self.is_waiting = bool(entries)
        return entries

    def send(
        self, key: Key, plan: Rehearsed, origin: str, payment: Payment, at_stake_wei: int, spent_musu: int
    ) -> TxOutcome:
        nonce = max(plan.nonce, self._journal.next_nonce(key.address))
        if any(entry.signer == key.address and entry.nonce < nonce for entry in self._journal.unsettled()):
            return TxOutcome("rejected", "an earlier transaction may just have landed")
        data = f"0x{plan.calldata.hex()}"
        message = {"to": plan.to, "data": data, "value": payment.value_wei, "gas": plan.gas_limit}
        signed = key.sign(message | {"nonce": nonce}, self._network.chain_id, self._network.tip_wei)
        entry = Entry(
            hash=signed.hash.to_0x_hex(),
            signer=key.address,
            nonce=nonce,
            raw=signed.raw_transaction.to_0x_hex(),
            system=plan.system,
            calldata=data,
            action=plan.action,
            gas_limit=plan.gas_limit,
            signed_block=self._mirror.block,
            signed_at=self._mirror.block_time,
            spent_wei=most_wei(plan.gas_limit) + at_stake_wei,
            spent_musu=spent_musu,
            origin=origin,
            **payment._asdict(),
        )
        self._journal.add(entry)
        self.is_waiting = True
        try:
            return self._see_through(entry, is_new=True)
        except ChainError as error:  # raising would say that it was not sent
            return TxOutcome("unconfirmed", str(error), entry.hash)

    def settle(self, *, patiently: bool) -> None:
        """Book what has landed. `patiently` also offers the rest again, and waits for it."""
        while entries := self.in_doubt():
            receipts = self._rpc.attempt([*map(_receipt_request, entries)])
            landed = [pair for pair in zip(entries, receipts, strict=True) if isinstance(pair[1], dict)]
            for entry, receipt in landed:
                self._book(entry, receipt)
            if not landed:
                break
        for entry in entries if patiently else ():
            if entry not in self._journal.unsettled():  # another with its nonce has landed meanwhile
                continue
            stale = None if self._nonce_is_used(entry) else self._refusal(entry, self._mirror.block)
            if stale is None:
                self._see_through(entry, is_new=False)
            else:  # sent now, it would only burn its gas
                self._journal.mark(entry, "shelved", stale)

    def _refusal(self, entry: Entry, block: int) -> str | None:
        to = self._mirror.registry.systems.get(entry.system)
        return (
            revert_reason(self._rpc, entry.signer, to, entry.calldata, block, entry.value_wei) if to else None
        )

    def _explain(self, error: NodeError, entry: Entry) -> str:
        return explain(
            error, unfunded(self._mirror, entry.signer, most_wei(entry.gas_limit) + entry.value_wei)
        )

    def _offer(self, entry: Entry) -> NodeError | None:
        (answer,) = self._rpc.attempt([("eth_sendRawTransaction", [entry.raw])], _SEND_TIMEOUT_S)
        return answer if isinstance(answer, NodeError) else None

    def _see_through(self, entry: Entry, *, is_new: bool) -> TxOutcome:
        error = self._offer(entry)
        if is_new and error and error.fault in _FINAL:
            self._journal.mark(entry, "shelved", str(error))
            return TxOutcome("rejected", self._explain(error, entry))
        started = offered_at = time.monotonic()
        used_polls = 0  # those that found the nonce used, but no receipt
        for poll in itertools.count():
            count: Request = "eth_getTransactionCount", [entry.signer, "latest"]
            receipt, nonce = self._rpc.attempt([_receipt_request(entry), count], _SEND_TIMEOUT_S)
            if isinstance(receipt, dict):
                return self._book(entry, receipt)
            used_polls += not isinstance(nonce, NodeError) and number(nonce) > entry.nonce
            if used_polls and used_polls % _POLLS_BEFORE_SEARCH == 0 and (taker := self._taker(entry)):
                return self._drop(entry, taker)
            if time.monotonic() - started >= CONFIRM_S:
                break
            self._rpc.pause(min(_FIRST_POLL_S * 1.6 ** min(poll, 20) * (10 if error else 1), _LAST_POLL_S))
            is_admitted = error is None or error.fault is Fault.ALREADY_KNOWN
            if not used_polls and (not is_admitted or time.monotonic() - offered_at >= _OFFER_AGAIN_S):
                error, offered_at = self._offer(entry), time.monotonic()
        return self._leave(entry, error, nonce_is_used=used_polls > 0)

    def _leave(self, entry: Entry, error: NodeError | None, *, nonce_is_used: bool) -> TxOutcome:
        """Leave it unconfirmed, but not so that it blocks the account for ever."""
        if nonce_is_used:
            fact, now = f"no receipt for {entry.hash} since", self._mirror.block_time
            since = self._journal.fact(fact) or now
            self._journal.set_fact(fact, since)
            if now - since >= _GIVE_UP_S:
                self._journal.mark(entry, "untraced", "its nonce is used, and no node has its receipt")
                warnings.warn(f"No node has a receipt for {entry.hash}. Any fee is a loss.", stacklevel=2)
        elif error and error.fault not in (*PASSING, Fault.ALREADY_KNOWN, Fault.NONCE_USED):
            self._journal.mark(entry, "shelved", str(error))  # the next one takes its nonce
        cause = f": {self._explain(error, entry)}" if error and error.fault is not Fault.ALREADY_KNOWN else ""
        return TxOutcome("unconfirmed", f"no receipt within {CONFIRM_S:g} s{cause}", entry.hash)

    def _taker(self, entry: Entry) -> str | None:
        """What took the entry's nonce, if the blocks prove that it was not the entry itself."""
        (head,) = self._rpc.attempt([("eth_blockNumber", [])])
        earliest = max(0, entry.signed_block - LONGEST_LAG_BLOCKS)
        if isinstance(head, NodeError) or number(head) < earliest:
            return None
        numbers = range(max(earliest, number(head) - _SEARCHED_BLOCKS), number(head) + 1)
        requests: list[Request] = [("eth_getBlockByNumber", [hex(block), True]) for block in numbers]
        *blocks, nonce = self._rpc.attempt([*requests, ("eth_getTransactionCount", [entry.signer, head])])
        sent = [tx for block in blocks if isinstance(block, dict) for tx in block["transactions"]]
        for found in (tx for tx in sent if isinstance(tx, dict)):
            if str(found.get("from")).lower() == entry.signer and number(found.get("nonce")) == entry.nonce:
                return None if found.get("hash") == entry.hash else printable(str(found.get("hash")))
        saw_all = numbers[0] == earliest and all(isinstance(part, dict) for part in (*blocks, *sent))
        is_used = not isinstance(nonce, NodeError) and number(nonce) > entry.nonce
        return "an older transaction" if saw_all and is_used else None

    def _drop(self, entry: Entry, taker: str) -> TxOutcome:
        reason = f"an earlier transaction, {taker}, landed in its place"
        if taker not in self._journal:
            reason = f"{taker} took its nonce: the key of {entry.signer} is shared with another program"
            warnings.warn(f"{entry.action} was not carried out, since {reason}. Stop that one.", stacklevel=2)
        self._journal.mark(entry, "dropped", reason)
        return TxOutcome("rejected", reason)

    def _book(self, entry: Entry, receipt: dict[str, Any]) -> TxOutcome:
        block, status, reason = number(receipt["blockNumber"]), "success", ""
        if number(receipt["status"]) != 1:
            starved = 100 * number(receipt["gasUsed"]) >= _OUT_OF_GAS_PERCENT * entry.gas_limit
            replayed = OUT_OF_GAS if starved else self._refusal(entry, block)
            status, reason = "reverted", "the node cannot say why" if replayed is None else replayed
        fee_wei = self._network.fee_wei(receipt, entry.signer, entry.gas_limit)
        kept_wei = paid_wei(Payment(entry.value_wei, entry.paid_wei), receipt) if status == "success" else 0
        self._journal.book(entry, status, reason, block, fee_wei, kept_wei, receipt)
        used = f" (it used {number(receipt['gasUsed']):,} of {entry.gas_limit:,})" * (reason == OUT_OF_GAS)
        return TxOutcome(status, reason + used, entry.hash)
