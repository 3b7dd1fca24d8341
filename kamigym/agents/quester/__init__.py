"""A player that plans its way along the story line, from the observation and the public ruleset."""

from kamigym.agents.quester.policy import Quester
from kamigym.agents.quester.style import Style

__all__ = ["Quester", "Style"]
