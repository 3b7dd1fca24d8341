"""Players: bundled baselines, trained checkpoints and a user's own."""

from kamigym.agents.loading import Policy, load_agent
from kamigym.harness.session import Agent, Session
from kamigym.harness.usage import SessionOver
from kamigym.spaces.layouts import in_units

__all__ = ["Agent", "Policy", "Session", "SessionOver", "in_units", "load_agent"]
