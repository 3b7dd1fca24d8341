"""`kamigym mcp`."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError, flag_of, needs_extra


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
    as_json: options.Json = False,
) -> None:
    """Serve the game's tools over MCP, on stdio. --json prints the statement once the client has left."""
    with needs_extra("llm"):
        from kamigym.harness.mcp_server import serve
    from kamigym.wrappers.free_play import FreePlay

    given = {
        name: value
        for name, value in (keywords | {"backend": backend}).items()
        if options.was_given(context, name)
    }
    if arm and not run:
        raise ConfigError("--arm names an arm of a --run. Give that too.")
    player = (
        _external_arm(run, arm, seed, given)
        if run
        else FreePlay(options.make_env(backend, keywords), seed or 0)
    )
    with contextlib.closing(player):
        serve(player.tools, player.instructions, player.call)
        statement = dataclasses.asdict(player.statement())
    if as_json:
        output.print_json(statement)


def _external_arm(folder: Path, arm: str | None, seed: int | None, chain: dict[str, Any]) -> Any:
    from kamigym.bench.external import ExternalArm, find_trial
    from kamigym.bench.folder import Run
    from kamigym.bench.nodes import check_fork, fit_for
    from kamigym.files import user_path

    run = Run.load(user_path(folder).resolve())
    for name in chain.keys() & {"backend", *options.ENV}:
        raise ConfigError(f"A run's manifest sets its {name}. Leave out {flag_of(name)}.")
    fit_for(run.manifest, chain)
    run.check_pins()
    check_fork(run, chain)
    return ExternalArm(run, find_trial(run, arm, seed), chain)
