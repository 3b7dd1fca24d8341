"""Several nodes of one chain. The client leaves one that fails, lags or freezes for the best of the rest."""

import contextlib
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kamigym.chain.rpc.client import TIMEOUT_S, Request, Rpc, number
from kamigym.chain.rpc.faults import LONGEST_LAG_BLOCKS, Fault, NodeError

_COMPARE_EVERY_S, _COMPARE_IF_STILL_S = 60, 10
_PROBE_TIMEOUT_S = 5
_NOT_THE_NODES = Fault.REVERT, Fault.ALREADY_KNOWN, Fault.NONCE_USED, Fault.UNFUNDED, Fault.UNDERPRICED


class Failover(Rpc):
    """The first URL names the chain. Another node must have its id, and the last block that was reached."""

    def __init__(self, urls: Sequence[str]) -> None:
        super().__init__(urls[0])
        self._urls, self._position, self._has_failed = urls, 0, False
        self._chain_id, self._block, self._hash, self._compared_at = 0, 0, "", 0.0
        self._moved_at, self._elsewhere = time.monotonic(), set[int]()

    def start(self) -> None:
        """Learn the chain from the first node, and go on with the best."""
        chain_id, head = self.gather([("eth_chainId", []), ("eth_getBlockByNumber", ["latest", False])])
        self._chain_id = number(chain_id)
        self._block, self._hash = (number(head["number"]), head["hash"]) if head else (0, "")
        self._choose()

    def attempt(self, batch: Sequence[Request], timeout_s: float = TIMEOUT_S) -> list[Any]:
        answers = super().attempt(batch, timeout_s)
        self._has_failed = any(
            isinstance(answer, NodeError) and answer.fault not in _NOT_THE_NODES for answer in answers
        )
        return answers

    def pause(self, seconds: float) -> None:
        super().pause(seconds)
        if self._chain_id and (self._has_failed or self._is_due(_COMPARE_IF_STILL_S)):
            self._choose()

    def note_head(self, block: int, block_hash: str) -> None:
        if block != self._block:
            self._block, self._hash, self._moved_at = block, block_hash, time.monotonic()
        if self._is_due(_COMPARE_IF_STILL_S if self._is_frozen else _COMPARE_EVERY_S):
            self._choose()

    @property
    def _is_frozen(self) -> bool:
        return time.monotonic() - self._moved_at >= _COMPARE_IF_STILL_S

    def _is_due(self, every_s: int) -> bool:
        return time.monotonic() - self._compared_at >= every_s

    def _head_at(self, url: str) -> int | None:
        """-1 if the node cannot be followed now, and None if it never can."""
        requests: list[Request] = [
            ("eth_chainId", []),
            ("eth_blockNumber", []),
            ("eth_getBlockByNumber", [hex(self._block), False]),
        ]
        with contextlib.closing(Rpc(url)) as node:
            chain_id, head, header = node.attempt(requests, _PROBE_TIMEOUT_S)
        if isinstance(chain_id, NodeError) or isinstance(head, NodeError):
            return -1
        if number(chain_id) != self._chain_id or (isinstance(header, dict) and header["hash"] != self._hash):
            return None
        is_pruned = number(head) > self._block + LONGEST_LAG_BLOCKS  # so it need not have the header
        return number(head) if isinstance(header, dict) or is_pruned else -1

    def _choose(self) -> None:
        with ThreadPoolExecutor(len(self._urls)) as threads:
            heads = dict(enumerate(threads.map(self._head_at, self._urls)))
        elsewhere, self._elsewhere = (
            self._elsewhere,
            {position for position in heads if heads[position] is None},
        )
        for position in sorted(self._elsewhere - elsewhere):
            warnings.warn(f"{self._urls[position]} is on another chain, so it is not used.", stacklevel=2)
        usable = {position: head for position, head in heads.items() if head is not None and head >= 0}
        best = max(usable.values(), default=0)
        lag = 0 if self._is_frozen else LONGEST_LAG_BLOCKS
        near = [position for position, head in usable.items() if head >= best - lag]
        first = self._position + self._has_failed
        chosen = min(near, key=lambda position: (position - first) % len(heads), default=self._position)
        if chosen != self._position:
            cause = "fails" if self._has_failed or self._position not in usable else "is behind"
            warnings.warn(
                f"The node at {self.url} {cause}. Going on with {self._urls[chosen]}.", stacklevel=2
            )
            self.close()
            self._use(self._urls[chosen])
        self._position, self._has_failed, self._compared_at = chosen, False, time.monotonic()
