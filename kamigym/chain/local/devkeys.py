"""The keys of a devnet's accounts. Anyone can derive them, so they must never hold anything of value."""

from kamigym.chain.rpc.keys import Key
from kamigym.ecs import ids


def dev_secret(role: str, number: int) -> bytes:
    return ids.keccak(f"kamigym devnet {role} {number}".encode())


def dev_key(role: str, number: int) -> Key:
    """`role` is "owner" or "operator". Account 0 is the player."""
    return Key(dev_secret(role, number))
