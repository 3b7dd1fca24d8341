"""Wrappers for kamigym's envs, and adapters to other libraries."""

from typing import TYPE_CHECKING, Any

from kamigym.errors import needs_extra
from kamigym.wrappers.sessions import Sessions

if TYPE_CHECKING:
    from kamigym.wrappers.sb3 import SB3VecEnv

__all__ = ["SB3VecEnv", "Sessions"]


def __getattr__(name: str) -> Any:
    if name != "SB3VecEnv":
        raise AttributeError(f"module 'kamigym.wrappers' has no attribute {name!r}")
    with needs_extra("train"):  # only now, because it imports torch
        from kamigym.wrappers.sb3 import SB3VecEnv
    return SB3VecEnv
