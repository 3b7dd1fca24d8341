"""The tools that are about a session itself, not about the game."""

from collections.abc import Sequence

from kamigym.games.tools import SEARCH, Tool, integer, text
from kamigym.harness.config import AgentConfig
from kamigym.meter.inference import Usage

PAGE_CHARS = 12_000
STATUS = Tool("get_status", "Your situation now.")
NEXT_WAKE = Tool(
    "set_next_wake", "Choose how long you sleep after this session.", {"minutes": {"type": "number"}}
)
_PATH = {"path": text("such as notes.md")}
_OWN = [
    Tool("workspace_list", "List your files."),
    Tool(
        "workspace_read",
        f"Read a file, {PAGE_CHARS} characters at a time.",
        _PATH,
        {"offset": integer("where to start")},
    ),
    Tool("workspace_write", "Create or replace a file.", _PATH | {"content": text("its whole text")}),
    Tool("workspace_delete", "Delete a file.", _PATH),
    NEXT_WAKE,
    Tool("end_session", "Go to sleep."),
]
_USAGE = Tool(
    "record_usage",
    "Add inference that was bought elsewhere to your bill. input_tokens includes the cached ones.",
    optional={"usd": {"type": "number"}} | {name: integer("tokens") for name in Usage.model_fields},
)
_COMPLETE = Tool(
    "llm_complete", "Ask your arm's model, at its metered price.", {"prompt": text("")}, {"system": text("")}
)
RESERVED_NAMES = {tool.name for tool in (*_OWN, _USAGE, _COMPLETE)}


def tools_for(game_tools: Sequence[Tool], config: AgentConfig) -> dict[str, Tool]:
    """A game may describe `get_status` in its own words."""
    tools = [STATUS, *game_tools, *_OWN, *[SEARCH] * config.knowledge.search]
    tools += [_USAGE, *[_COMPLETE] * ("model" in config.models)] * config.is_external
    return {tool.name: tool for tool in tools}
