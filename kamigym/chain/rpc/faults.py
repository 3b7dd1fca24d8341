"""What a node's error means. Its code tells little, since -32000 covers most of them, so the text decides."""

import re
from enum import Enum

import eth_abi
from eth_abi.exceptions import DecodingError

from kamigym.errors import ChainError, ConfigError, printable

_ERROR_SELECTOR, _PANIC_SELECTOR = "0x08c379a0", "0x4e487b71"
LONGEST_LAG_BLOCKS = 10


class Fault(Enum):
    """Each value is a pattern for what nodes say. The first that is found decides."""

    REVERT = r"revert"
    # This replica lacks the block so far.
    BEHIND = r"not ready|greater than the latest|(header|block) not found|unknown block|beyond.* head"
    PRUNED = r"failed to load state|pruned|missing trie node|state.* not available|historical state"
    NONCE_USED = r"account sequence mismatch|nonce \d+ is stale|nonce too low|replacement transaction"
    ALREADY_KNOWN = r"already (known|imported|in mempool|exists in cache)"
    OVER_GAS_LIMIT = r"exceeds (max lane|block) gas limit"
    TOO_LARGE = r"block range|too (large|big)|returned more than|batch.*(limit|size)|out ?of ?gas"
    TIMED_OUT = r"timed? ?out|deadline exceeded"
    BUSY = r"pool reached max|pool (is )?full|rate.?limit|too many requests|try again"
    UNFUNDED = r"unknown address|insufficient funds"
    UNDERPRICED = r"underpriced|less than block base fee|insufficient fee"
    OTHER = r""  # any other words
    NO_ANSWER = None  # the request may have been carried out, or not


UNAVAILABLE = frozenset({Fault.NO_ANSWER, Fault.BUSY, Fault.TIMED_OUT})
"""They say nothing about the block that was asked for."""
PASSING = UNAVAILABLE | {Fault.BEHIND}
"""Asking again may succeed."""
TOO_MUCH = frozenset({Fault.TOO_LARGE, Fault.TIMED_OUT})
"""Asking for less may succeed."""

_HEIGHTS = (
    r"at height (?P<asked>\d+).*latest height: (?P<latest>\d+)",
    r"block height is (?P<latest>\d+) but requested was (?P<asked>\d+)",  # anvil, for both causes
)


def classify(text: str) -> Fault:
    text = text.lower()
    heights = next(filter(None, (re.search(pattern, text) for pattern in _HEIGHTS)), None)
    if heights:
        age = int(heights["latest"]) - int(heights["asked"])
        lag = LONGEST_LAG_BLOCKS if "not ready" in text else 0
        return Fault.PRUNED if age > lag else Fault.BEHIND
    return next((fault for fault in Fault if fault.value and re.search(fault.value, text)), Fault.OTHER)


class WrongChainError(ConfigError):
    """The settings do not fit this node's chain, though they may fit another's."""


class NodeError(ChainError):
    """One request failed."""

    def __init__(self, text: str, fault: Fault | None = None, data: object = None) -> None:
        super().__init__(printable(text))
        self.fault = fault or classify(text)
        self._data = data if isinstance(data, str) else ""

    @property
    def revert_reason(self) -> str:
        """The contract's words; empty if it gave none."""
        try:
            if self._data.startswith(_ERROR_SELECTOR):
                return printable(eth_abi.decode(["string"], bytes.fromhex(self._data[10:]))[0])
            if self._data.startswith(_PANIC_SELECTOR):
                return f"Panic({int(self._data[10:], 16):#04x})"
        except (DecodingError, ValueError, OverflowError):
            pass
        words = re.search(r"revert: (.*?)(: Reverted|$)", str(self)) or re.search("reverted: (.*)", str(self))
        return words[1] if words else ""
