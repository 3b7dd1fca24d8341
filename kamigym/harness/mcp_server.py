"""Tools over the Model Context Protocol, on stdio."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from kamigym.errors import KamiError
from kamigym.games.tools import Answer, tools_hash


def serve(tools: list[dict[str, Any]], instructions: str, call: Callable[[str, Any], Answer]) -> None:
    """Until the client hangs up. Calls run one at a time, in a thread, so that pings are answered."""
    turn = anyio.Lock()

    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**tool) for tool in tools])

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
        instructions=f"{instructions}\n\ntools_hash={tools_hash(tools)}",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    anyio.run(run)
