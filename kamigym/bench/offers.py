"""The tools that an arm is offered. A client of kami-harness brings its own sessions' tools and caps."""

from collections.abc import Sequence
from dataclasses import replace

from kamigym.bench.manifest import Arm, Manifest
from kamigym.games.tools import Tool, integer
from kamigym.harness.config import AgentConfig
from kamigym.harness.session_tools import tools_for

ADVANCE_TIME = Tool(
    "advance_time",
    "End this session and sleep. Your next call starts the next.",
    {"seconds": integer("how long")},
)
METER_TOOLS = "record_usage", "llm_complete"
_LIFTED = (
    "tokens",
    "tool_calls",
    "errors_in_a_row",
    "identical_calls",
    "errors_of_one_tool",
    "workspace_bytes",
)


def uncapped(config: AgentConfig) -> AgentConfig:
    """But for the length of a sleep."""
    lifted = dict.fromkeys(_LIFTED, 10**9) | {"least_distinct_in_30": 0}
    return replace(config, caps=config.caps.model_copy(update=lifted))


def tools_offered(game_tools: Sequence[Tool], manifest: Manifest, arm: Arm) -> list[Tool]:
    every = tools_for(game_tools, config := manifest.config_of(arm))
    if not manifest.has_own_scaffold(arm):
        return [*every.values()]
    return [*game_tools, *[ADVANCE_TIME] * config.is_external, *filter(None, map(every.get, METER_TOOLS))]
