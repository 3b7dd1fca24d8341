"""Gymnasium environments for KamiBench. Importing this only registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from kamigym.errors import ChainError, ConfigError, KamiError, ResetDisabledError

if TYPE_CHECKING:
    from kamigym import transactions, wrappers
    from kamigym.agents import load_agent
    from kamigym.chain.limits import Limits
    from kamigym.envs.parallel import aec_env, parallel_env

__all__ = [
    "ChainError",
    "ConfigError",
    "KamiError",
    "Limits",
    "ResetDisabledError",
    "aec_env",
    "load_agent",
    "parallel_env",
    "transactions",
    "wrappers",
]


def __getattr__(name: str) -> Any:
    if name == "load_agent":
        return importlib.import_module("kamigym.agents").load_agent
    if name in ("aec_env", "parallel_env"):
        return getattr(importlib.import_module("kamigym.envs.parallel"), name)
    if name == "Limits":
        return importlib.import_module("kamigym.chain.limits").Limits
    if name in ("transactions", "wrappers"):
        return importlib.import_module(f"kamigym.{name}")
    raise AttributeError(f"module 'kamigym' has no attribute {name!r}")


def _register() -> None:
    import gymnasium

    from kamigym.envs.keywords import Keywords

    gymnasium.register(
        "KamiBench-Sim-v0",
        entry_point="kamigym.envs.sim:SimEnv",
        vector_entry_point="kamigym.envs.vector:SimVectorEnv",
        kwargs=Keywords(),
    )
    gymnasium.register("KamiBench-Fork-v0", "kamigym.envs.fork:ForkEnv", kwargs=Keywords())
    gymnasium.register(
        "KamiBench-Live-v0", "kamigym.envs.live:LiveEnv", nondeterministic=True, kwargs=Keywords()
    )


_register()
