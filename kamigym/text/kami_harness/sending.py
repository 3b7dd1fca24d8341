"""Sending a tool's transactions, with kami-harness's receipts and the words that mark its errors."""

import hashlib
import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from kamigym.errors import ChainError, ConfigError, printable
from kamigym.text.changes import Holdings, OwnChanges
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Failure, Json
from kamigym.text.refusals import check_in_sight, facts_of_the_rules, facts_of_the_state, time_lost
from kamigym.text.verbs import spelled, tool_name
from kamigym.text.words import plain
from kamigym.transactions import Move, Transaction
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import named

LABEL = "main"
"""Of the one account. kami-harness can hold several."""
MOST_TRANSACTIONS = 200
"""In one call."""
RECEIPT = "tx_hash", "status", "block", "gas_used"
_ETH = re.compile(r"([0-9]{1,30}(\.[0-9]{0,18})?|\.[0-9]{1,18})([eE]-[0-9]{1,2})?")


class NotDone(Failure):
    """One transaction did not succeed. `receipt` is empty if it was not sent."""

    def __init__(self, text: str, receipt: Json | None = None) -> None:
        super().__init__(text)
        self.receipt = receipt or {}


def refused(reason: str) -> NotDone:
    return NotDone(f"validation failed; no transaction sent: {reason}")


def unavailable(what: str, why: str, code: str = "UNAVAILABLE") -> Failure:
    return Failure(f"{code}: {what} is unavailable: {why}.")


def to_wei(name: str, eth: str) -> int:
    wei = Decimal(eth).scaleb(18) if _ETH.fullmatch(eth.strip()) else Decimal(0)
    if not wei or wei != int(wei):
        raise ConfigError(f'{name} must be ETH above 0 in whole wei, as a string such as "0.005".')
    return int(wei)


def to_eth(wei: int) -> str:
    whole, part = divmod(wei, 10**18)
    return f"{whole}.{part:018}".rstrip("0").removesuffix(".")


def catch_up(caller: Caller) -> None:
    """A live chain has gone on since the last call, and a tool reads prices and wallets before it sends."""
    try:
        caller.player.look_up((), (), False)
    except ChainError as error:
        raise refused(str(error)) from None


def check_served(caller: Caller, kind: type[Transaction]) -> None:
    if not caller.player.serves(kind):
        raise unavailable(
            tool_name(kind), f"this chain lacks the game's contract for it ({kind.spec.system})"
        )


def item_name(caller: Caller, index: int) -> str:
    item = caller.reference.words.items.get(index)
    return plain(item.name) if item else f"item {index}"


def consumed(caller: Caller, item: int, amount: int = 1) -> str:
    return f"{amount}x item {item} ({item_name(caller, item)})"


def _context(caller: Caller, transaction: Transaction, reason: str) -> str:
    notes = [*facts_of_the_state(caller.player, caller.reference, transaction, reason)]
    if caller.pushes_facts:
        notes += facts_of_the_rules(caller.player, caller.reference, transaction)
    return "".join(f"\n{note}" for note in notes)


def _submit(caller: Caller, transaction: Transaction) -> dict[str, Any]:
    player = caller.player
    check_served(caller, type(transaction))
    try:
        check_in_sight(player, transaction)
    except ConfigError as error:
        raise refused(str(error)) from None
    # As on the chain, a refusal is free. A step of the simulator would take a minute.
    if player.can_rewind and player.settings.validate and (reason := player.refusal(transaction)):
        raise refused(f"{printable(reason)}.{_context(caller, transaction, reason)}")
    try:
        return caller.submit(transaction)
    except ChainError as error:
        if player.can_rewind:
            raise
        raise refused(str(error)) from None  # a live step raises only if it sent nothing


def _made_up_hash(caller: Caller, transaction: Transaction) -> str:
    text = f"{caller.player.row} {caller.player.now} {spelled(transaction)}"
    return "0x" + hashlib.sha256(text.encode()).hexdigest()


def send(caller: Caller, transaction: Transaction) -> Json:
    """Its receipt, and what it changed. Raises `NotDone` unless it succeeds."""
    player, before = caller.player, Holdings.of(caller.player)
    info = _submit(caller, transaction)
    status, reason, changes = info["status"], printable(info["reason"]), OwnChanges(player, before)
    if status == "rejected":
        raise refused(f"{reason}. {time_lost(player, info)}".strip() + _context(caller, transaction, reason))
    tx_hash = info["tx_hash"] or _made_up_hash(caller, transaction)
    if status == "unconfirmed":
        raise NotDone(
            f"transaction {tx_hash} is UNCONFIRMED: {reason}. It may still land, so do not send it again.",
            {"tx_hash": tx_hash, "status": status},
        )
    gas_used = changes.gas_wei // max(int(player.setup.tariff.gas_price_wei), 1)
    receipt = dict(zip(RECEIPT, (tx_hash, status, caller.block, gas_used), strict=True))
    if status != "success":
        raise NotDone(
            f"transaction {tx_hash} landed on-chain in block {caller.block} and REVERTED: {reason}. It cost "
            f"{gas_used} gas and changed nothing else.{_context(caller, transaction, reason)}",
            receipt,
        )
    return receipt | {"account": LABEL} | _changed(caller, transaction, changes)


def _changed(caller: Caller, transaction: Transaction, changes: OwnChanges) -> Json:
    found: Json = {
        "inventory_changes": [
            {"item_index": item, "name": item_name(caller, item), "change": change}
            for item, change in changes.items.items()
        ],
        "kami_changes": [f"kami {index} {change}" for index, change in changes.kamis.items()],
        "commit_ids": [str(commit.id) for commit in changes.commits],
        "reveal_with": changes.commits and changes.commits[0].tool,
        "reveal_within_seconds": changes.commits and changes.commits[0].left_s,
        "trade_id": changes.trades and hex(changes.trades[0]),
    }
    if caller.pushes_facts:
        items = dict.fromkeys([*named(transaction, Meaning.ITEM), *changes.items])
        found["facts"] = [*map(caller.reference.words.item_facts, items)]
        found["facts"] += (
            [caller.reference.room_facts(transaction.room)] if isinstance(transaction, Move) else []
        )
    return {name: value for name, value in found.items() if value}


def check_count(name: str, transactions: int) -> None:
    """Before any of a loop's transactions is made."""
    if not 1 <= transactions <= MOST_TRANSACTIONS:
        raise refused(f"{name} asks for {transactions} transactions. A call sends 1 to {MOST_TRANSACTIONS}.")


class Loop:
    """Several transactions of one call. Make all before one is sent, so that a bad argument sends none."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self.error = caller, ""
        self.txs: list[Json] = []

    def send(self, transaction: Transaction, **labels: Any) -> bool:
        try:
            result = send(self._caller, transaction)
        except NotDone as failure:
            self.error = str(failure)
            self.txs += [labels | failure.receipt] * bool(failure.receipt)
            return False
        self.txs.append(labels | {name: value for name, value in result.items() if name != "account"})
        return True

    def send_all(self, transactions: Sequence[Transaction]) -> int:
        """How many succeed before the first that does not."""
        return next(
            (done for done, each in enumerate(transactions) if not self.send(each)), len(transactions)
        )


def concluded(outcome: Json, error: str, allow_partial: bool = False) -> Json:
    """A loop's result. If a part failed, it is an error that holds the result, unless that is allowed."""
    if error and not allow_partial:
        raise Failure(
            f"Not all of this call was done: {error}\nThe transactions that succeeded are final, so do not "
            f"send them again. Per-item outcomes: {json.dumps(outcome, separators=(',', ':'))}"
        )
    return outcome


def send_each(caller: Caller, rows: Sequence[tuple[Json, Transaction]]) -> list[Json]:
    """Independent transactions, each with its labels. One that is refused is `skipped`, which is no error."""
    results = []
    for labels, transaction in rows:
        try:
            results.append(labels | send(caller, transaction))
        except NotDone as failure:
            status = "error" if failure.receipt else "skipped"
            results.append(labels | failure.receipt | {"status": status, "reason": str(failure)})
    return results


def count_of(results: list[Json], status: str) -> int:
    return sum(result["status"] == status for result in results)


def first_reason(results: list[Json], *statuses: str) -> str:
    return next((result["reason"] for result in results if result["status"] in statuses), "")


def tallied(results: list[Json], counts: Json, allow_partial: bool) -> Json:
    outcome = {"account": LABEL, "requested": len(results), **counts, "errors": count_of(results, "error")}
    return concluded(outcome | {"results": results}, first_reason(results, "error"), allow_partial)


def reveal(caller: Caller, committed: Json, kind: type[Transaction]) -> Json | None:
    """None if the result `committed` has no commit."""
    commits = tuple(map(int, committed.get("commit_ids", ())))
    return send(caller, kind(commits)) if commits else None  # type: ignore[call-arg]


def send_and_reveal(caller: Caller, first: Transaction, kind: type[Transaction], key: str = "commit") -> Json:
    committed = send(caller, first)
    outcome = {key: committed, "commit_ids": committed.get("commit_ids", [])}
    try:
        revealed = reveal(caller, committed, kind)
    except NotDone as failure:
        return concluded(outcome | {"last_failure": str(failure)}, "the commits are not revealed yet.")
    for name in ("reveal_with", "reveal_within_seconds"):  # nothing is left to do
        committed.pop(name, None)
    return outcome | {"reveal": revealed}
