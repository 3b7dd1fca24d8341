"""All that a chain holds of one account in a range of blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from kamigym.chain.account.income import LOG_LIFE_BLOCKS
from kamigym.chain.activity import Activity, Sent, Span, in_parts, pruned, receipts_of, transactions_in
from kamigym.chain.connection import open_mirror
from kamigym.chain.mirror import follower
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import address_of, number
from kamigym.chain.rpc.faults import PASSING, Fault, NodeError
from kamigym.chain.rpc.target import Target
from kamigym.ecs import ids
from kamigym.errors import ConfigError
from kamigym.progress import progress
from kamigym.transactions import FundOperator, Transaction, WithdrawFromOperator
from kamigym.transactions.account import BLOCK_S
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU

ITEMS = MUSU, ETHER_SHARD
_LOG_SPAN_BLOCKS = 10_000
_ESCROW_SYSTEMS = "system.trade", "system.erc20"


class AuditedTransaction(NamedTuple):
    sent: Sent
    receipt: dict[str, Any]
    changes: abi.Changes

    @property
    def succeeded(self) -> bool:
        return number(self.receipt["status"]) == 1


@dataclass
class Evidence:
    span: Span
    target: Target
    today: Mirror
    activity: Activity
    wallets: set[str]
    records: list[AuditedTransaction]
    """What the wallets sent, what touched the account's money, and what went to no verb's system."""
    states: dict[int, Mirror | None]

    def transaction_of(self, sent: Sent) -> Transaction | None:
        ends = {sent.sender, sent.to}
        if len(ends) == 2 and ends <= self.wallets and self.today.owner in ends and sent.calldata == "0x":
            return (FundOperator if sent.sender == self.today.owner else WithdrawFromOperator)(sent.value_wei)
        return self.activity.transaction_of(sent, self.today.account)

    def state_after(self, block: int) -> Mirror | None:
        if block not in self.states:
            self.states[block] = _state_after(self.span, self.target, block, self.today.operator)
        return self.states[block]

    def earlier_amount(self, item: int, first: int) -> int | None:
        """What the account held before this block, by the last write that the node still has."""
        for last in range(first - 1, max(0, first - LOG_LIFE_BLOCKS), -10 * _LOG_SPAN_BLOCKS):
            entity, after = ids.inventory(self.today.account, item), max(0, last - 10 * _LOG_SPAN_BLOCKS)
            try:
                logs = _logs(self.span._replace(first=after + 1, last=last), "value", [entity])
            except NodeError:
                return None
            for changes in abi.decode_logs(logs[-1:], self.span.world, self.today.registry.names):
                return int.from_bytes(changes.writes[-1][2] or b"")
        return None


def _read(mirror: Mirror) -> Mirror:
    mirror.refresh(look_around=False)
    return mirror


def _state_after(span: Span, target: Target, block: int, future_operator: str | None) -> Mirror | None:
    """None if the node has pruned it, or if there was no account yet, and no operator is given for one."""
    try:
        mirror = _read(open_mirror(span.rpc, span.network, target, block, future_operator=future_operator))
        mirror.read_wallets()
    except NodeError as error:
        if error.fault in PASSING - {Fault.BEHIND}:
            raise
        return None
    except ConfigError:
        return None
    mirror.world.now = mirror.block_time + BLOCK_S
    return mirror


def _logs(span: Span, component: str, entities: list[int]) -> list[dict[str, Any]]:
    query = abi.writes_filter(span.world, component, entities)
    return follower.logs_between(span.rpc, query, span.first - 1, span.last, _LOG_SPAN_BLOCKS)


def _check_logs_are_kept(span: Span, sents: list[Sent]) -> None:
    """A node answers for pruned logs with an empty list. A receipt shows that there were some."""
    for sent, receipt in zip(sents, receipts_of(span.rpc, sents), strict=True):
        if any(log["address"].lower() == span.world for log in receipt["logs"]):
            if not follower.logs_between(span.rpc, {"address": span.world}, sent.block - 1, sent.block, 1):
                raise pruned(span.rpc, f"the logs of block {sent.block:,}")
            return


def _traces(span: Span, today: Mirror) -> tuple[set[str], set[str]]:
    """The operators that the account got in the range, and the transactions that moved its money."""
    try:
        appointments = _logs(span, "address.operator", [today.account])
        moves = _logs(span, "value", [ids.inventory(today.account, item) for item in ITEMS])
    except NodeError as error:
        if error.fault is not Fault.PRUNED:
            raise
        raise pruned(span.rpc, f"the logs from block {span.first:,} on") from None
    operators = {
        address_of(int.from_bytes(content))
        for changes in abi.decode_logs(appointments, span.world, today.registry.names)
        for *_, content in changes.writes
        if content
    }
    return operators, {log["transactionHash"] for log in moves}


def _records(
    span: Span, activity: Activity, names: dict[int, str], is_own: Callable[[Sent], bool]
) -> list[AuditedTransaction]:
    """Besides the account's own, those that may end its escrows or change the rules."""
    plain = {to for to, name in activity.systems.items() if not name.startswith(_ESCROW_SYSTEMS)}
    records, earliest = list[AuditedTransaction](), list[Sent]()
    with progress("Reading blocks", span.last - span.first + 1) as update:
        for part in in_parts(span.first, span.last):
            sents = list(transactions_in(span.rpc, part))
            earliest += [sent for sent in sents if sent.to in activity.systems][: 20 - len(earliest)]
            sents = [sent for sent in sents if is_own(sent) or sent.to not in plain]
            for sent, receipt in zip(sents, receipts_of(span.rpc, sents), strict=True):
                found = abi.decode_logs(receipt["logs"], span.world, names) or [abi.Changes("", [], {}, {})]
                records.append(AuditedTransaction(sent, receipt, found[0]._replace(hash=sent.hash)))
            update(part.stop - span.first)
    _check_logs_are_kept(span, earliest)
    return records


def gather(span: Span, target: Target, future_operator: str | None = None) -> Evidence:
    """The state at both ends is read first, since a public node keeps it only for minutes.

    `future_operator` counts only if the account has not been registered at all.
    """
    target = Target(rpc_url=span.rpc.url, world=span.world, account=target.account)
    states = {block: _state_after(span, target, block, None) for block in (span.first - 1, span.last)}
    today = states[span.last] or _read(
        open_mirror(span.rpc, span.network, target, future_operator=future_operator)
    )
    target = target.model_copy(update={"account": today.owner})
    for block in [block for block, state in states.items() if state is None]:
        states[block] = _state_after(span, target, block, today.operator)
    today.registry.look_up(span.rpc, ["address.operator", "Time.Last"], today.block)
    activity = Activity(span.rpc, span.network, span.world, span.first)
    wallets, moves = _traces(span, today)
    for mirror in filter(None, (today, *states.values())):
        wallets |= {mirror.owner, mirror.operator}
    names = today.registry.names
    records = _records(span, activity, names, lambda sent: sent.sender in wallets or sent.hash in moves)
    return Evidence(span, target, today, activity, wallets, records, states)
