"""Gymnasium environments for KamiBench. Importing this only registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from kamigym.errors import ConfigError, KamiError

if TYPE_CHECKING:
    from kamigym import transactions, wrappers
    from kamigym.agents import load_agent

__all__ = ["ConfigError", "KamiError", "load_agent", "transactions", "wrappers"]


def __getattr__(name: str) -> Any:
    if name == "load_agent":
        return importlib.import_module("kamigym.agents").load_agent
    if name in ("transactions", "wrappers"):
        return importlib.import_module(f"kamigym.{name}")
    raise AttributeError(f"module 'kamigym' has no attribute {name!r}")


def _register() -> None:
    import gymnasium

    gymnasium.register(
        "KamiBench-Sim-v0",
        entry_point="kamigym.envs.sim:SimEnv",
        vector_entry_point="kamigym.envs.vector:SimVectorEnv",
    )


_register()
