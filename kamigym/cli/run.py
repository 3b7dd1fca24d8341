"""`kamigym run`."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from kamigym.cli import costs, ending, options, report

CHAIN = (*options.FORK, "network", "keystore", "journal")
_ADDRESS = r"auto|local|ray://.+|[\w.\[\]:-]+:\d+"


class Command(TyperCommand):
    """Typer has no option whose value may be left out."""

    def parse_args(self, context: Any, arguments: list[str]) -> Any:
        if "--ray" in arguments:
            after = arguments.index("--ray") + 1
            if after == len(arguments) or not re.fullmatch(_ADDRESS, arguments[after]):
                arguments.insert(after, "local")
        return super().parse_args(context, arguments)


@options.with_keywords(*CHAIN)
def command(
    keywords: dict[str, Any],
    design: Annotated[
        str,
        typer.Argument(help="A bundled design, such as sustainability-drift, or a TOML manifest."),
    ],
    out: Annotated[Path, typer.Option(help="The run's folder. The same command resumes it.")],
    quick: Annotated[
        bool, typer.Option("--quick", help="At most two seeds and two days; less on a chain.")
    ] = False,
    backend: Annotated[
        str | None, typer.Option(help="sim, fork or live, in place of the manifest's.")
    ] = None,
    arm: Annotated[list[str] | None, typer.Option(help="Play only this arm. Can be repeated.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="PROVIDER:NAME, for the LLM arms that have none. Can be repeated."),
    ] = None,
    base_url: options.BaseUrl = None,
    prices: options.Prices = None,
    jobs: options.Jobs = None,
    ray: options.Ray = None,
    dry_run: costs.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Run an experiment, or go on with it, and write its report."""
    from kamigym.bench import launch, nodes, run_costs
    from kamigym.bench.folder import Run
    from kamigym.bench.manifest import find_manifest, load_manifest
    from kamigym.files import user_path

    manifest = load_manifest(origin := find_manifest(design))
    manifest = manifest.changed(backend=backend) if backend else manifest
    manifest = manifest.with_arms(arm) if arm else manifest
    if models := launch.models_from(model or [], base_url, prices):
        manifest = manifest.with_models(models)
    manifest = nodes.fit_for(launch.quick(manifest) if quick else manifest, keywords, ray)
    try:
        run = Run.plan(user_path(out).resolve(), manifest, origin)
        unfinished = [trial for trial in run.trials if not run.is_finished(trial)]
        run = launch.checked(run, unfinished)
        costs.tell(run_costs.estimates(run, is_forked="rpc_url" in keywords), dry_run, as_json)
        if dry_run:
            return
        run = nodes.with_fork_pins(run, keywords)
        if trials := [trial for trial in unfinished if not run.external_arm(trial)]:
            nodes.check_fork(run, keywords)
        launch.launch(run, trials, keywords, jobs, ray)
    except KeyboardInterrupt:
        ending.interrupted(as_json, "The same command goes on from here.", run=str(out))
    if waiting := len(unfinished) - len(trials):
        print(
            f"External lives to play: {waiting}. Serve each with: "
            f"kamigym mcp --run {shlex.quote(str(run.folder))}"
        )
    report.show(Run.load(run.folder), None, as_json)
