"""The tools that are about a session itself, not about the game."""

from typing import TYPE_CHECKING, Any

from kamigym.harness.config import AgentConfig
from kamigym.meter.inference import Usage
from kamigym.text.game_tools import SEARCH, Answer, game_tools
from kamigym.text.tools import Tool, integer, text

if TYPE_CHECKING:
    from kamigym.harness.session import Session

PAGE_CHARS = 12_000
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
    Tool("set_next_wake", "Choose how long you sleep after this session.", {"minutes": {"type": "number"}}),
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


def tools_for(terms: AgentConfig, verbs: str, is_external: bool = False) -> dict[str, Tool]:
    tools = [*game_tools(verbs), *_OWN, *[SEARCH] * terms.knowledge.search]
    tools += [_USAGE, *[_COMPLETE] * ("model" in terms.models)] * is_external
    return {tool.name: tool for tool in tools}


def answer(session: "Session", name: str, arguments: dict[str, Any]) -> Answer | None:
    """None for a tool of the game."""
    match name:
        case "workspace_list":
            files = (f"{path} ({size} characters)" for path, size in session.workspace.list().items())
            return Answer("\n".join(files) or "There are no files.")
        case "workspace_read":
            whole, end = session.workspace.read(arguments["path"]), arguments.get("offset", 0) + PAGE_CHARS
            return Answer(
                whole[end - PAGE_CHARS : end] + f"\n[It goes on at offset {end}.]" * (end < len(whole))
                or "[empty]"
            )
        case "workspace_write":
            session.workspace.write(arguments["path"], arguments["content"])
            return Answer("Written.")
        case "workspace_delete":
            session.workspace.delete(arguments["path"])
            return Answer("Deleted.")
        case "set_next_wake":
            return Answer(
                f"You will wake {session.set_next_wake(arguments['minutes']):g} minutes after this session "
                "ends."
            )
        case "end_session":
            session.end()
            return Answer("The session is over.")
        case "record_usage":
            return Answer(f"Billed {session.record_usage(**arguments)} wei.")
        case "llm_complete":
            return Answer(session.llm.complete(arguments["prompt"], system=arguments.get("system", "")).text)
    return None
