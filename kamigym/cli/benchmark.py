"""`kamigym benchmark` and `kamigym verify`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import costs, ending, options, output
from kamigym.errors import printable
from kamigym.units import MILLI_ETH_WEI

_SHOWN_FAULTS = 10


def command(
    out: Annotated[Path, typer.Option(help="The submission's folder. The same command resumes it.")],
    agent: Annotated[
        str,
        typer.Option(
            help=f"{options.AGENTS} Or kami-agent. With only a --model, the bundled LLM agent.",
            show_default=False,
        ),
    ] = "llm",
    suite: Annotated[str, typer.Option(help="drift-v1, drift-short-v1 or district-v1.")] = "drift-v1",
    lives: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Play the first so many. [default: the suite's]")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**63 - 1, help="Draw another list of lives, and play the references too."),
    ] = None,
    controls: Annotated[
        bool | None,
        typer.Option(
            help="Also play it with its memory wiped and swapped. [default: on; off in drift-short-v1]"
        ),
    ] = None,
    obs_mode: Annotated[str, typer.Option(help="dict or flat.")] = "dict",
    timeout_s: Annotated[
        float | None, typer.Option(help="A longer decision loses its life. [default: 30; with a model 1,800]")
    ] = None,
    model: Annotated[str | None, typer.Option(help="PROVIDER:NAME, for a session agent.")] = None,
    base_url: options.BaseUrl = None,
    prices: options.Prices = None,
    budget_usd: Annotated[
        float | None,
        typer.Option(help="For inference, shared equally among all lives. [default: 10 with a model]"),
    ] = None,
    jobs: options.Jobs = None,
    ray: options.Ray = None,
    dry_run: costs.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Score an agent on a suite's lives, and test whether it learns."""
    from kamigym.bench.launch import models_from
    from kamigym.benchmark import launch
    from kamigym.benchmark.costs import estimates
    from kamigym.benchmark.folder import PLOT_FILE, RESULT_FILE
    from kamigym.benchmark.suites import find_suite
    from kamigym.files import user_path

    chosen, folder = find_suite(suite), user_path(out).resolve()
    llm = next(iter(models_from([model] if model else [], base_url, prices)), None)
    flags = {
        "lives": lives,
        "seed": seed,
        "controls": controls,
        "timeout_s": timeout_s,
        "budget_usd": budget_usd,
    }
    try:
        player = launch.checked_agent(agent, chosen, llm)
        entry = launch.new_entry(chosen, agent, llm, obs_mode=obs_mode, **flags)
        costs.tell(estimates(launch.planned(folder, entry)), dry_run, as_json)
        if dry_run:
            return
        result = launch.play_benchmark(folder, entry, player, jobs, ray)
    except KeyboardInterrupt:
        ending.interrupted(as_json, "The same command goes on from here.", out=str(out))
    _print_result(result)
    print(f"Result: {folder / RESULT_FILE}\nPlot: {folder / PLOT_FILE}")
    if as_json:
        output.print_json(result)


def _milli_eth(wei: int, ci95_wei: int | None = None) -> str:
    return f"{wei / MILLI_ETH_WEI:+.2f}" + (f" ± {ci95_wei / MILLI_ETH_WEI:.2f}" if ci95_wei else "")


def _print_result(result: dict[str, Any]) -> None:
    score, inference = "none: informed has no clear lead here", result["inference"]
    if result["score"] is not None:
        score = f"{result['score']:.2f}" + (
            " ({:.2f} to {:.2f})".format(*result["ci95"]) if result["ci95"] else ""
        )
    rows = {
        "score": score,
        "learns": {True: "yes", False: "no", None: "not tested; see --controls"}[result["learns"]],
        "profit of a life, milli-ETH": _milli_eth(result["profit_wei"], result["ci95_profit_wei"]),
        **{f"{name}'s": _milli_eth(result[f"{name}_profit_wei"]) for name in ("frozen", "informed")},
    }
    if result["controls"] and result["lives"] == 1:
        rows["learns"] = "one life is too few to tell"
    for name, control in result["controls"].items():
        rows[f"gain over itself, {name}"] = _milli_eth(control["gain_wei"], control["ci95_gain_wei"])
    for kind, recovery in result["recovery"].items():
        days = recovery["days"]
        rows[f"days to recover: {kind}"] = "over 18" if days is None else str(days or "no setback")
    if inference["metering"] != "unmetered":
        rows[f"inference, {inference['metering']}"] = (
            f"${inference['usd']:.2f}, {inference['tokens']:,} tokens"
        )
    rows["endings"] = ", ".join(
        f"{count} {end}" for end, count in Counter(result["by_life"]["endings"]).items()
    )
    title = f"{result['agent']} in {result['suite']}"
    output.print_table(
        printable(title),
        [f"lives: {result['lives']}"],
        {name: [each] for name, each in rows.items()},
        "figure",
    )
    for lost in result["lost"][:_SHOWN_FAULTS]:
        print(f"Life {lost['life']} ({lost['role']}) was lost. {printable(lost['error'])}")
    if "lost" in result["by_life"]["endings"]:
        print("A lost life counts as no better than idle, so this score says little about the agent's play.")
    if len(result["lost"]) > _SHOWN_FAULTS:
        print(f"{len(result['lost']) - _SHOWN_FAULTS} more were lost. The result lists them.")


def verify_command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `kamigym benchmark` wrote.")],
    as_json: options.Json = False,
) -> None:
    """Replay a submission's actions without its agent, and check every figure of its result."""
    from kamigym.benchmark.folder import SubmissionFolder
    from kamigym.benchmark.verification import verify
    from kamigym.files import user_path

    submission = SubmissionFolder.load(user_path(folder))
    faults = [*map(printable, verify(submission))]
    for fault in faults[:_SHOWN_FAULTS]:
        print(fault)
    print(
        f"Not verified. Differences: {len(faults)}." if faults else "Verified: the actions give every figure."
    )
    if as_json:
        output.print_json(
            {"verified": not faults, "suite": submission.entry.suite, "differences": faults[:1000]}
        )
    raise typer.Exit(1 if faults else 0)
