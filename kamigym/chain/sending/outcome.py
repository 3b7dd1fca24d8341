"""How an action ended, in the words of `info`."""

from typing import NamedTuple


class TxOutcome(NamedTuple):
    status: str
    reason: str = ""
    tx_hash: str = ""
