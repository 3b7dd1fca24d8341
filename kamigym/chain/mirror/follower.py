"""The World's logs since a block, and answers about the block that they reach.

Replicas lag, and cut a range of logs short without saying so. So the head is asked for first in the
same batch, which one replica serves, and logs are trusted only that far.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from kamigym.chain.rpc.client import BACKOFF_S, Request, Rpc, is_too_much, number
from kamigym.chain.rpc.faults import TOO_MUCH, Fault, NodeError

BLOCKS_PER_REQUEST = 1000  # about 12 MB of Yominet's logs
_HEAD: Request = "eth_blockNumber", []
_ASKED_LATER = [fault for fault in Fault if fault not in (Fault.NO_ANSWER, Fault.BUSY)]

T = TypeVar("T")
Questions = Callable[[str], list[Request]]
"""Makes requests about a block."""


class News(NamedTuple):
    header: dict[str, Any]
    logs: list[dict[str, Any]] | None
    """None if there were too many blocks to be worth following."""
    answers: list[Any]


def _ordered(logs: Any, after: int, until: int) -> list[dict[str, Any]]:
    placed = [(number(log["blockNumber"]), number(log.get("transactionIndex", 0)), log) for log in logs or ()]
    placed.sort(key=lambda entry: (*entry[:2], number(entry[2].get("logIndex", 0))))
    return [log for block, _, log in placed if after < block <= until]


def _patiently(rpc: Rpc, block: int, attempt: Callable[[], T | None]) -> T:
    """`attempt` returns None when it meets a replica that does not have the block."""
    for pause_s in (*BACKOFF_S, None):
        result = attempt()
        if result is not None:
            return result
        if pause_s:
            rpc.pause(pause_s)
    raise NodeError(
        f"The node at {rpc.url} is behind: it does not have block {block:,} yet. "
        "Wait for it to catch up, or use another node.",
        Fault.BEHIND,
    )


def logs_between(rpc: Rpc, query: dict[str, Any], after: int, until: int, span: int) -> list[dict[str, Any]]:
    """In ranges of up to `span` blocks, or less if the node wants that."""
    logs: list[dict[str, Any]] = []
    while after < until:
        last = min(after + span, until)
        request: Request = "eth_getLogs", [query | {"fromBlock": hex(after + 1), "toBlock": hex(last)}]

        def attempt(request: Request = request, last: int = last, is_range: bool = last - after > 1) -> Any:
            head, found = rpc.gather([_HEAD, request], keep=[Fault.BEHIND, *(TOO_MUCH if is_range else ())])
            if is_too_much(found):
                return found
            behind = isinstance(head, NodeError) or number(head) < last
            return None if behind or isinstance(found, NodeError) else found or []

        found = _patiently(rpc, last, attempt)
        if isinstance(found, NodeError):
            span = (last - after) // 2
            rpc.pause(0)
        else:
            logs += _ordered(found, after, last)
            after = last
    return logs


def ask_about(rpc: Rpc, block: int, questions: Questions) -> News:
    def attempt() -> News | None:
        header, *answers = rpc.gather([("eth_getBlockByNumber", [hex(block), False]), *questions(hex(block))])
        return News(header, [], answers) if header else None

    return _patiently(rpc, block, attempt)


def news_since(
    rpc: Rpc, world: str, block: int, questions: Questions, *, at_least: int, recent: bool, longest_gap: int
) -> News:
    """One round trip if `block` is `recent`, and no new block comes while the node answers."""
    query = {"address": world}
    hopeful: list[Request] = [
        ("eth_getLogs", [query | {"fromBlock": hex(block), "toBlock": "latest"}]),
        ("eth_getBlockByNumber", ["latest", False]),
        *questions("latest"),
        _HEAD,
    ]

    def attempt() -> News | None:
        nonlocal recent
        first, *rest = rpc.gather([_HEAD, *hopeful * recent], keep=_ASKED_LATER)
        if recent and is_too_much(first):  # the whole batch was refused
            recent = False
            return attempt()
        if isinstance(first, NodeError) or number(first) < needed:
            return None
        head = number(first)
        logs = _ordered(rest[0], block, head) if recent and isinstance(rest[0], list) else None
        if logs is not None and rest[1] and not any(isinstance(answer, NodeError) for answer in rest):
            header, *answers, last = rest[1:]
            if number(header["number"]) == number(last) == head:
                return News(header, logs, answers)
        try:
            news = ask_about(
                rpc, head, questions
            )  # before the logs, which may take longer than state is kept
        except NodeError as error:
            if error.fault is not Fault.PRUNED:
                raise
            return None
        if logs is None and head - block <= longest_gap:
            logs = logs_between(rpc, query, block, head, BLOCKS_PER_REQUEST)
        return news._replace(logs=logs)

    needed = max(block, at_least)
    return _patiently(rpc, needed, attempt)
