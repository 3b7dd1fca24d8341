"""The forms that a node's answers must have. Past this check, the rest of the client can rely on them."""

import re
from collections.abc import Callable
from typing import Any

_HEX = re.compile("0x[0-9a-fA-F]*")


def _is_data(value: Any) -> bool:
    return isinstance(value, str) and _HEX.fullmatch(value) is not None


def _is_number(value: Any) -> bool:
    return type(value) is int or (_is_data(value) and len(value) > 2)


def _has_numbers(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(_is_number(value.get(key)) for key in keys)


def _is_log(log: Any) -> bool:
    if not isinstance(log, dict):
        return False
    log["topics"] = topics = log.get("topics") or []  # Go writes an empty list as null
    return (
        isinstance(topics, list)
        and all(map(_is_number, topics))
        and _is_data(log.get("data"))
        and _is_data(log.get("address"))
    )


def _are_placed_logs(logs: Any) -> bool:
    return logs is None or (
        isinstance(logs, list) and all(_is_log(log) and _has_numbers(log, "blockNumber") for log in logs)
    )


def _is_receipt(receipt: Any) -> bool:
    if not _has_numbers(receipt, "blockNumber", "status", "gasUsed"):
        return receipt is None
    receipt["logs"] = logs = receipt.get("logs") or []
    return isinstance(logs, list) and all(map(_is_log, logs))


def _is_block(block: Any) -> bool:
    if not _has_numbers(block, "number", "timestamp"):
        return block is None
    block["transactions"] = block.get("transactions") or []
    return isinstance(block["transactions"], list) and _is_data(block.get("hash"))


_NUMBERS = "eth_blockNumber", "eth_chainId", "eth_estimateGas", "eth_getBalance", "eth_getTransactionCount"
_CHECKS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(_NUMBERS, _is_number),
    "eth_call": lambda result: isinstance(result, str),
    "eth_getLogs": _are_placed_logs,
    "eth_getTransactionReceipt": _is_receipt,
    "eth_getBlockByNumber": _is_block,
}


def is_well_formed(method: str, result: Any) -> bool:
    return method not in _CHECKS or _CHECKS[method](result)
