"""Get a transaction onto a live chain exactly once.

It is signed once and journalled before it is sent. After that only the same bytes are offered, and
nothing else is signed while they might land unnoticed.
"""

import itertools
import time
import warnings
from typing import Any, NamedTuple

from kamigym.chain.faults import PASSING, Fault, NodeError
from kamigym.chain.journal import OUT_OF_GAS, Entry, Journal
from kamigym.chain.keys import Key, Unsigned
from kamigym.chain.mirror import Mirror
from kamigym.chain.networks import GAS_PRICE_WEI, Network
from kamigym.chain.rehearsal import Plan, explain, revert_reason
from kamigym.chain.rpc import Request, number
from kamigym.errors import ChainError
from kamigym.meter.tariff import fee_wei

CONFIRM_S = 30.0
_SEND_TIMEOUT_S = 10
_OFFER_AGAIN_S = 5
_FIRST_POLL_S, _LAST_POLL_S = 0.05, 2
_POLLS_BEFORE_SEARCH = 3
_SEARCHED_BLOCKS = 200
_GIVE_UP_S = 600
_OUT_OF_GAS_PERCENT = 98
_ADMITTED = (None, Fault.ALREADY_KNOWN)
_FINAL = (Fault.UNFUNDED, Fault.OVER_GAS_LIMIT, Fault.UNDERPRICED)


class Ending(NamedTuple):
    status: str
    reason: str = ""
    tx_hash: str = ""


def _receipt_request(entry: Entry) -> Request:
    return "eth_getTransactionReceipt", [entry.hash]


def _is_receipt(answer: Any) -> bool:
    return isinstance(answer, dict) and answer.get("blockNumber") is not None


class Sender:
    def __init__(self, mirror: Mirror, network: Network, journal: Journal) -> None:
        self._mirror, self._rpc, self._network, self._journal = mirror, mirror.rpc, network, journal

    def _nonce_is_used(self, entry: Entry) -> bool:
        wallet = self._mirror.wallets.get(entry.signer)
        return wallet is not None and wallet.nonce > entry.nonce

    def in_doubt(self) -> list[Entry]:
        """Those that may have landed, or are expected to."""
        unsettled = self._journal.unsettled()
        return [entry for entry in unsettled if entry.status == "open" or self._nonce_is_used(entry)]

    def send(self, key: Key, plan: Plan, spent_musu: int) -> Ending:
        nonce = max(plan.nonce, self._journal.next_nonce(key.address))
        fields = self._network.chain_id, nonce, self._network.tip_wei, GAS_PRICE_WEI, plan.gas_limit
        signed = key.sign(Unsigned(*fields, bytes.fromhex(plan.to[2:]), 0, plan.calldata))
        entry = Entry(
            hash=signed.hash,
            signer=key.address,
            nonce=nonce,
            raw=signed.raw,
            system=plan.transaction.spec.system,
            calldata=f"0x{plan.calldata.hex()}",
            action=repr(plan.transaction),
            gas_limit=plan.gas_limit,
            signed_block=self._mirror.block,
            signed_at=self._mirror.block_time,
            spent_wei=fee_wei(GAS_PRICE_WEI, plan.gas_limit, 0, False),
            spent_musu=spent_musu,
        )
        self._journal.add(entry)
        try:
            return self._see_through(entry, ever_offered=False)
        except ChainError as error:  # raising would say that it was not sent
            return Ending("unconfirmed", str(error), entry.hash)

    def settle(self, *, patiently: bool) -> None:
        """Book what has landed. `patiently` also offers the rest again, and waits for it."""
        while entries := self.in_doubt():
            receipts = self._rpc.attempt([*map(_receipt_request, entries)])
            landed = [pair for pair in zip(entries, receipts, strict=True) if _is_receipt(pair[1])]
            for entry, receipt in landed:
                self._book(entry, receipt)
            if not landed:
                break
        for entry in entries if patiently else ():
            if entry not in self._journal.unsettled():  # another with its nonce has landed meanwhile
                continue
            stale = None if self._nonce_is_used(entry) else self._refusal(entry, self._mirror.block)
            if stale is None:
                self._see_through(entry, ever_offered=True)
            else:  # sent now, it would only burn its gas
                self._journal.mark(entry, "shelved", stale)

    def _refusal(self, entry: Entry, block: int) -> str | None:
        to = self._mirror.registry.systems.get(entry.system)
        return revert_reason(self._rpc, entry.signer, to, entry.calldata, block) if to else None

    def _offer(self, entry: Entry) -> NodeError | None:
        (answer,) = self._rpc.attempt([("eth_sendRawTransaction", [entry.raw])], _SEND_TIMEOUT_S)
        return answer if isinstance(answer, NodeError) else None

    def _see_through(self, entry: Entry, *, ever_offered: bool) -> Ending:
        deadline, offer_at = time.monotonic() + CONFIRM_S, 0.0
        error, maybe_admitted, used_polls = None, False, 0
        for poll in itertools.count():
            if time.monotonic() >= offer_at and not used_polls:
                error = self._offer(entry)
                fault = error and error.fault
                if error and fault in _FINAL and not (ever_offered or maybe_admitted):
                    self._journal.mark(entry, "shelved", str(error))
                    return Ending("rejected", explain(error, entry.signer))
                maybe_admitted |= fault in _ADMITTED or fault in PASSING
                offer_at = time.monotonic() + _OFFER_AGAIN_S * (fault in _ADMITTED)
            count: Request = "eth_getTransactionCount", [entry.signer, "latest"]
            receipt, nonce = self._rpc.attempt([_receipt_request(entry), count], _SEND_TIMEOUT_S)
            if _is_receipt(receipt):
                return self._book(entry, receipt)
            used_polls += isinstance(nonce, str) and number(nonce) > entry.nonce
            if used_polls and used_polls % _POLLS_BEFORE_SEARCH == 0 and (rival := self._other_hash(entry)):
                return self._drop(entry, rival)
            if time.monotonic() >= deadline:
                break
            self._rpc.pause(min(_FIRST_POLL_S * 1.6**poll * (1 if error is None else 10), _LAST_POLL_S))
        if used_polls and self._mirror.block_time - entry.signed_at > _GIVE_UP_S:
            self._journal.mark(entry, "untraced", "its nonce is used, and no node has its receipt")
            warnings.warn(
                f"No node has a receipt for {entry.hash}. Any fee is booked as a loss.", stacklevel=2
            )
        elif error and not (maybe_admitted or used_polls):  # refused every time; its nonce is free again
            self._journal.mark(entry, "shelved", str(error))
        cause = f": {explain(error, entry.signer)}" if error and error.fault not in _ADMITTED else ""
        return Ending("unconfirmed", f"no receipt within {CONFIRM_S:g} s{cause}", entry.hash)

    def _other_hash(self, entry: Entry) -> str | None:
        """The hash that took the entry's nonce, if a recent block shows one that is not its own."""
        (head,) = self._rpc.attempt([("eth_blockNumber", [])])
        if isinstance(head, NodeError):
            return None
        first = max(0, entry.signed_block - self._network.replica_lag_blocks, number(head) - _SEARCHED_BLOCKS)
        requests = [("eth_getBlockByNumber", [hex(block), True]) for block in range(first, number(head) + 1)]
        blocks = [
            block for block in (self._rpc.attempt(requests) if requests else ()) if isinstance(block, dict)
        ]
        for found in (transaction for block in blocks for transaction in block["transactions"]):
            if (found["from"].lower(), number(found["nonce"])) == (entry.signer, entry.nonce):
                return None if found["hash"] == entry.hash else str(found["hash"])
        return None

    def _drop(self, entry: Entry, other_hash: str) -> Ending:
        reason = f"an earlier transaction, {other_hash}, landed in its place"
        if other_hash not in self._journal:
            reason = f"{other_hash} took its nonce: the key of {entry.signer} is shared with another program"
            warnings.warn(f"{entry.action} was not carried out, since {reason}. Stop that one.", stacklevel=2)
        self._journal.mark(entry, "dropped", reason)
        return Ending("rejected", reason)

    def _book(self, entry: Entry, receipt: dict[str, Any]) -> Ending:
        block, status, reason = number(receipt["blockNumber"]), "success", ""
        if number(receipt["status"]) != 1:
            starved = 100 * number(receipt["gasUsed"]) >= _OUT_OF_GAS_PERCENT * entry.gas_limit
            replayed = OUT_OF_GAS if starved else self._refusal(entry, block)
            status, reason = "reverted", "the node cannot say why" if replayed is None else replayed
        paid_wei = self._network.fee_wei(receipt, entry.signer, entry.gas_limit)
        self._journal.book(entry, status, reason, block, paid_wei, receipt)
        return Ending(status, reason, entry.hash)
