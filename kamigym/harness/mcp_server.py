"""Tools over the Model Context Protocol, on stdio."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from kamigym.errors import KamiError
from kamigym.games.tools import Answer, tools_hash

_PROGRESS_EVERY_S, _QUICK_FAILURE_S = 2.0, 0.5


@contextlib.contextmanager
def in_background(start: Callable[[], None], close: Callable[[], None]) -> Iterator[Callable[..., Any]]:
    """A world may take minutes to start. Yields a way to run a function in its thread, once it has."""

    def when_started(function: Callable[..., Any], *arguments: Any) -> Any:
        starting.result()
        return thread.submit(function, *arguments).result()

    def tell(done: Future[None]) -> None:
        if error := done.exception():
            print(f"The world cannot start, so every call will fail: {error}", file=sys.stderr)

    with ThreadPoolExecutor(1) as thread:
        starting = thread.submit(start)
        try:
            if wait([starting], _QUICK_FAILURE_S).done:
                starting.result()
            starting.add_done_callback(tell)
            yield when_started
        finally:
            thread.submit(close).result()


async def _report_progress(session: Any) -> None:
    for beat in itertools.count(1):
        await anyio.sleep(_PROGRESS_EVERY_S)
        await session.report_progress(beat * _PROGRESS_EVERY_S, None, "Still working.")


def serve(tools: list[dict[str, Any]], instructions: str, call: Callable[[str, Any], Answer]) -> None:
    """Until the client hangs up. Calls run one at a time, in a thread, so that pings are answered."""
    turn = anyio.Lock()

    def answer_to(request: Any) -> Answer:
        try:
            return call(request.name, request.arguments)
        except KamiError as error:
            return Answer(f"failed: {error}", ok=False)

    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**tool) for tool in tools])

    async def call_tool(context: Any, request: Any) -> types.CallToolResult:
        async with anyio.create_task_group() as waiting:
            waiting.start_soon(_report_progress, context.session)
            async with turn:
                answer = await anyio.to_thread.run_sync(answer_to, request)
            waiting.cancel_scope.cancel()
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
