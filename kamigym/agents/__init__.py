"""Players: bundled baselines, trained checkpoints and a user's own."""

from kamigym.agents.loading import Policy, load_agent

__all__ = ["Policy", "load_agent"]
