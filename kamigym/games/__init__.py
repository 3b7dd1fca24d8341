"""What the harness and the experiment runner know of a game, and all that a new game needs."""

from kamigym.games.protocol import Currency, Game
from kamigym.games.tools import Answer, Tool

__all__ = ["Answer", "Currency", "Game", "Tool"]
