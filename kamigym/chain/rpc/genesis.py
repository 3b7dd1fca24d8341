"""Telling local chains apart. They share a chain id and a World's address, but not their first block."""

from kamigym.chain.rpc.client import Rpc, number


def genesis_hash(rpc: Rpc) -> str | None:
    """None if the node does not have that block."""
    first = rpc.ask("eth_getBlockByNumber", "0x0", False)
    return f"0x{number(first['hash']):064x}" if first else None
