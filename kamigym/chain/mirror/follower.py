"""The World's logs since a block, and answers about the block that they reach.

Replicas lag, and cut a range of logs short without saying so. So the head is asked for first in the
same batch, which one replica serves, and logs are trusted only that far.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from kamigym.chain.rpc.client import BACKOFF_S, Request, Rpc, number
from kamigym.chain.rpc.faults import Fault, NodeError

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
        f"The node at {rpc.url} stays behind block {block}. Was its chain restarted?", Fault.BEHIND
    )


def logs_between(rpc: Rpc, query: dict[str, Any], after: int, until: int, span: int) -> list[dict[str, Any]]:
    """In ranges of up to `span` blocks, or less if the node wants that."""
    logs: list[dict[str, Any]] = []
    while after < until:
        last = min(after + span, until)
        request: Request = "eth_getLogs", [query | {"fromBlock": hex(after + 1), "toBlock": hex(last)}]

        def attempt(request: Request = request, last: int = last) -> Any:
            head, found = rpc.gather([_HEAD, request], keep=[Fault.TOO_LARGE, Fault.BEHIND])
            behind = isinstance(head, NodeError) or number(head) < last
            return None if behind or getattr(found, "fault", None) is Fault.BEHIND else found or []

        found = _patiently(rpc, last, attempt)
        if not isinstance(found, NodeError):
            logs, after = logs + _ordered(found, after, last), last
        elif last - after > 1:
            span = (last - after) // 2
        else:
            raise found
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
        first, *rest = rpc.gather([_HEAD, *hopeful * recent], keep=_ASKED_LATER)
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
