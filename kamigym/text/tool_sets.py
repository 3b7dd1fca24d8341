"""The sets of tools that Kamigotchi can be played with. A released one never changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kamigym.envs.player import Player
from kamigym.errors import unknown
from kamigym.games.tools import Tool, tools_hash
from kamigym.text.game_tools import GameTools, Submit, game_tools
from kamigym.text.kami_harness import HarnessTools, harness_tools
from kamigym.text.v1_tools import V1Tools, v1_tools


@dataclass(frozen=True)
class ToolSet:
    name: str
    tools: Callable[[str], Sequence[Tool]]
    """For a set of verbs."""
    answerer: Callable[[Player, Submit, bool], GameTools]
    """It sends every transaction through `Submit`, which records it, so a set needs no replay of its own."""
    is_v1: bool = False
    """It needs the v1 spaces, and lets a player keep watch between sessions."""

    def sha256(self, verbs: str) -> str:
        return tools_hash(tool.declaration() for tool in self.tools(verbs))


DEFAULT_TOOLS = ToolSet("kamigym", game_tools, GameTools)
V1_TOOLS = ToolSet("kamigym-v1", v1_tools, V1Tools, is_v1=True)
HARNESS_TOOLS = ToolSet("kami-harness", harness_tools, HarnessTools)
TOOL_SETS = [DEFAULT_TOOLS, V1_TOOLS, HARNESS_TOOLS]


def find_tool_set(name: str) -> ToolSet:
    for tool_set in TOOL_SETS:
        if tool_set.name == name:
            return tool_set
    raise unknown("tool set", name, [tool_set.name for tool_set in TOOL_SETS])
