"""Players: bundled baselines, trained checkpoints and a user's own."""

from kamigym.agents.harness.session import Agent, Session
from kamigym.agents.harness.tab import SessionOver
from kamigym.agents.loading import Policy, load_agent

__all__ = ["Agent", "Policy", "Session", "SessionOver", "load_agent"]
