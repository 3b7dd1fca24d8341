"""Wrappers for kamigym's envs, and adapters to other libraries."""

import importlib
from typing import TYPE_CHECKING, Any

from kamigym.errors import needs_extra
from kamigym.wrappers.inference_cost import InferenceCost
from kamigym.wrappers.sessions import Sessions
from kamigym.wrappers.text_view import TextView

if TYPE_CHECKING:
    from kamigym.wrappers.sb3 import SB3VecEnv
    from kamigym.wrappers.self_play import SelfPlayVecEnv

__all__ = ["InferenceCost", "SB3VecEnv", "SelfPlayVecEnv", "Sessions", "TextView"]
_NEED_TORCH = {"SB3VecEnv": "sb3", "SelfPlayVecEnv": "self_play"}


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module 'kamigym.wrappers' has no attribute {name!r}")
    with needs_extra("train"):  # only now, because it imports torch
        return getattr(importlib.import_module(f"kamigym.wrappers.{_NEED_TORCH[name]}"), name)
