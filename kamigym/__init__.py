"""Gymnasium environments for KamiBench. Importing this only registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from kamigym.errors import ChainError, ConfigError, KamiError, ResetDisabledError

if TYPE_CHECKING:
    from kamigym import transactions, wrappers
    from kamigym.agents import load_agent
    from kamigym.chain.limits import Limits
    from kamigym.envs.parallel import aec_env, parallel_env
    from kamigym.envs.vector_parallel import vector_parallel_env
    from kamigym.evaluation.running import evaluate
    from kamigym.world.scenarios.scenario import Scenario

__all__ = [
    "ChainError",
    "ConfigError",
    "KamiError",
    "Limits",
    "ResetDisabledError",
    "Scenario",
    "aec_env",
    "evaluate",
    "load_agent",
    "parallel_env",
    "transactions",
    "vector_parallel_env",
    "wrappers",
]
_HOMES = {  # imported at their first use, so that `import kamigym` is quick
    "Limits": "chain.limits",
    "Scenario": "world.scenarios.scenario",
    "aec_env": "envs.parallel",
    "evaluate": "evaluation.running",
    "load_agent": "agents",
    "parallel_env": "envs.parallel",
    "vector_parallel_env": "envs.vector_parallel",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"kamigym.{_HOMES[name]}"), name)
    if name in ("transactions", "wrappers"):
        return importlib.import_module(f"kamigym.{name}")
    raise AttributeError(f"module 'kamigym' has no attribute {name!r}")


def _register() -> None:
    import gymnasium

    from kamigym.envs.keywords import Keywords

    for version, keywords in (("v0", {}), ("v1", {"spaces": "v1"})):
        gymnasium.register(
            f"KamiBench-Sim-{version}",
            entry_point="kamigym.envs.sim:SimEnv",
            vector_entry_point="kamigym.envs.vector:SimVectorEnv",
            kwargs=Keywords(keywords),
        )
        gymnasium.register(
            f"KamiBench-Fork-{version}", "kamigym.envs.fork:ForkEnv", kwargs=Keywords(keywords)
        )
        gymnasium.register(
            f"KamiBench-Live-{version}",
            "kamigym.envs.live:LiveEnv",
            nondeterministic=True,
            kwargs=Keywords(keywords),
        )
    for backend in ("Sim", "Fork", "Live"):
        # Under one name, Gymnasium would warn at each use of v0 that it is out of date.
        spec = gymnasium.spec(f"KamiBench-{backend}-v1")
        spec.name = spec.id


_register()
