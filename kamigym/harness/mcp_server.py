"""Tools over the Model Context Protocol, on stdio."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from kamigym.envs.player import player_of
from kamigym.errors import KamiError
from kamigym.text.game_tools import HISTORY, SEARCH, STATUS, Answer
from kamigym.text.tools import Tool, tools_hash
from kamigym.wrappers import TextView


class FreePlay:
    """One episode with no sessions, in which the client can wait."""

    def __init__(self, env: Any, seed: int) -> None:
        self._view, self.close, self._ending = TextView(env.unwrapped), env.close, ""
        self.tools, self.seat = self._view._tools, player_of(env, watches_others=True)
        try:
            self._view.reset(seed=seed)
        except BaseException:
            self.close()
            raise

    def call(self, name: str, arguments: Any) -> Answer:
        if self._ending and name not in (STATUS.name, HISTORY.name, SEARCH.name):
            return Answer(self._ending, ok=False)
        _, _, is_dead, is_over, info = self._view.step({"name": name, "arguments": arguments})
        if is_over or (is_dead and self.seat.can_rewind):  # a live wallet can be topped up
            self._ending = (
                f"The episode is over: {'you cannot fund a session' if is_dead else 'its time is up'}."
            )
        return Answer(f"{info['answer']}\n{self._ending}".strip(), info["ok"])


def serve(tools: dict[str, Tool], instructions: str, call: Callable[[str, Any], Answer]) -> None:
    """Until the client hangs up. Calls run one at a time, in a thread, so that pings are answered."""
    turn = anyio.Lock()

    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**tool.declaration()) for tool in tools.values()])

    async def call_tool(_: Any, request: Any) -> types.CallToolResult:
        async with turn:
            try:
                answer = await anyio.to_thread.run_sync(call, request.name, request.arguments)
            except KamiError as error:
                answer = Answer(f"failed: {error}", ok=False)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=answer.text)], is_error=not answer.ok
        )

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    server: Server[Any] = Server(
        "kamigym",
        version=version("kamigym"),
        instructions=f"{instructions}\n\ntools_hash={tools_hash(tools.values())}",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    anyio.run(run)
