"""`kamigym mcp`."""

import contextlib
import dataclasses
import functools
import gc
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import ending, options, output
from kamigym.errors import ConfigError, flag_of, needs_extra
from kamigym.evaluation import farewell


@options.with_keywords(*(name for name in options.EVERY_KEYWORD if not name.endswith("_mode")))
def command(
    keywords: dict[str, Any],
    context: typer.Context,
    backend: options.Backend = "sim",
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**32 - 1, help="Of the world. [default: 0, or a run's next]")
    ] = None,
    run: Annotated[
        Path | None, typer.Option(help="Play an external arm of this run, in sessions, with its meter.")
    ] = None,
    arm: Annotated[str | None, typer.Option(help="Which one. [default: the next that is unfinished]")] = None,
    tools: Annotated[
        str, typer.Option(help="The tool set: kamigym, kamigym-v1 or kami-harness.")
    ] = "kamigym",
    lens_socket: Annotated[
        Path | None,
        typer.Option(help="With kami-harness: answer kami-agent's roster query on this Unix socket."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Serve the game's tools over MCP, on stdio. --json prints the statement once the client has left."""
    given = {
        name: value
        for name, value in (keywords | {"backend": backend, "tools": tools}).items()
        if options.was_given(context, name)
    }
    if arm and not run:
        raise ConfigError("--arm names an arm of a --run. Give that too.")
    with _no_collections():
        with needs_extra("llm"):
            from kamigym.harness.mcp_server import in_background, serve
        from kamigym.bench.kami_agent import lens
        from kamigym.files import user_path

        player, tools, backend = (
            _external_arm(run, arm, seed, given)
            if run
            else (_free_play(backend, keywords, given, tools, seed), tools, backend)
        )
    if lens_socket and tools != "kami-harness":
        raise ConfigError("--lens-socket goes with the tools kami-harness. Choose those, or leave it out.")
    with contextlib.ExitStack() as resources:
        if backend == "live":
            leave = farewell.handling(farewell.ENDING_SIGNALS, lambda *_: ending.leave_at_once(as_json))
            resources.enter_context(leave)
        if lens_socket:
            bound = resources.enter_context(lens.LensSocket.bound(user_path(lens_socket)))
        when_started = resources.enter_context(in_background(player.open, player.close))
        if lens_socket:
            resources.enter_context(bound.answering(lambda: when_started(player.read, lens.ROSTER)))
        serve(player.tools, player.instructions, functools.partial(when_started, player.call))
        statement = dataclasses.asdict(when_started(player.statement))
    if as_json:
        output.print_json(statement)


@contextlib.contextmanager
def _no_collections() -> Iterator[None]:
    """They take a third of the imports' time, while a client waits for its greeting."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _free_play(
    backend: str, keywords: dict[str, Any], given: dict[str, Any], tools: str, seed: int | None
) -> Any:
    from kamigym.sim.settings import DEFAULT_SCENARIOS
    from kamigym.text.tool_sets import find_tool_set
    from kamigym.wrappers.free_play import FreePlay

    if (tool_set := find_tool_set(tools)).is_v1 and "spaces" not in given:
        keywords |= {"spaces": "v1", "scenario": given.get("scenario", DEFAULT_SCENARIOS["v1"])}
    return FreePlay(options.make_env(backend, keywords), seed or 0, tool_set)


def _external_arm(
    folder: Path, arm: str | None, seed: int | None, chain: dict[str, Any]
) -> tuple[Any, str, str]:
    """With the names of its tool set and its backend."""
    from kamigym.bench.external import ExternalArm, find_trial
    from kamigym.bench.folder import Run
    from kamigym.bench.nodes import check_fork, fit_for
    from kamigym.files import user_path

    run = Run.load(user_path(folder).resolve()).with_recalled_sources()
    if chain.get("tools") == run.manifest.tools:
        del chain["tools"]
    for name in chain.keys() & {"backend", "tools", *options.ENV}:
        raise ConfigError(f"A run's manifest sets its {name}. Leave out {flag_of(name)}.")
    fit_for(run.manifest, chain)
    run.check_pins()
    check_fork(run, chain)
    return ExternalArm(run, find_trial(run, arm, seed), chain), run.manifest.tools, run.manifest.backend
