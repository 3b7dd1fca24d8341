"""`kamigym play` and `kamigym wind-up`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError

_ACCOUNT = "world", "account", "network", "keystore", "journal", *options.CAPS
_Urls = Annotated[
    list[str] | None,
    typer.Option("--rpc-url", help="A node. Repeat it for spare ones. [default: those in KAMIGYM_RPC_URL]"),
]


@options.with_keywords(
    *_ACCOUNT, "allow", "scenario", "valuation", "verbs", "spaces", "obs_mode", "action_mode", spaces="v1"
)
def command(
    keywords: dict[str, Any],
    agent: Annotated[str, typer.Option(help=f"{options.AGENTS} With a --model, also llm.")],
    rpc_url: _Urls = None,
    days: Annotated[
        float | None, typer.Option(help="Stop after this many. A restart goes on counting. [default: never]")
    ] = None,
    on_alert: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="A shell command. It gets each alert as JSON on stdin."),
    ] = None,
    status_file: Annotated[
        Path | None, typer.Option(help="For a monitor to read. [default: beside the journal]")
    ] = None,
    keeper: Annotated[bool, typer.Option(help="Stop kamis that are about to starve or be killed.")] = True,
    refuel: Annotated[bool, typer.Option(help="Turn earnings into the operator's gas.")] = True,
    wind_up: Annotated[bool, typer.Option(help="Bring the kamis home before stopping.")] = True,
    loss_wei: Annotated[
        int, typer.Option(min=0, help="Raise an alert when the profit falls this far below its peak.")
    ] = 2 * 10**15,
    model: Annotated[str | None, typer.Option(help="PROVIDER:NAME, for a session agent.")] = None,
    base_url: options.BaseUrl = None,
    prices: options.Prices = None,
    any_ruleset: options.AnyRuleset = False,
    as_json: options.Json = False,
) -> None:
    """Run an agent on a live chain until it is stopped, with a keeper, refuelling and alerts."""
    from kamigym.chain.rpc.keys import KEY_VARIABLES, has_keys
    from kamigym.files import check_writable, user_path
    from kamigym.unattended.child import AgentChoice
    from kamigym.unattended.overseer import PlayOptions
    from kamigym.unattended.play import play
    from kamigym.unattended.status import check_status_file

    if days is not None and not 0 < days <= 36_500:
        raise ConfigError(
            f"--days must be over 0 and at most 36,500, not {days}. Leave it out to play for ever."
        )
    if status_file := status_file and user_path(status_file).resolve():
        check_writable(status_file)
        check_status_file(status_file)
    llm = None
    if model or base_url or prices:
        from kamigym.bench.launch import models_from

        llm = models_from([model] if model else [], base_url, prices)[0].priced()
    with options.live_env(keywords | {"rpc_url": rpc_url or None}).unwrapped as env:
        if not has_keys(env.live_settings.keystore):
            raise ConfigError(
                f"Playing needs a key. Set {KEY_VARIABLES['operator']}, or give --keystore. "
                "To try it for nothing, `kamigym devnet` starts a local chain and prints one."
            )
        chosen = PlayOptions(days, on_alert, status_file, keeper, refuel, wind_up, loss_wei)
        went_well = play(env, AgentChoice(agent, llm, any_ruleset), chosen)
        sent = env.account.journal.by_origin() if hasattr(env, "account") else {}
    if as_json:
        output.print_json({"agent": agent, "sent": sent})
    raise typer.Exit(0 if went_well else 1)


@options.with_keywords(*_ACCOUNT)
def wind_up_command(
    keywords: dict[str, Any],
    rpc_url: _Urls = None,
    cash_out: Annotated[
        bool,
        typer.Option("--cash-out", help="Also claim what is due, swap the MUSU and withdraw the shards."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan and its cost, and sign nothing.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Bring every kami of a live account home. It exits with 1 if anything is left undone."""
    from kamigym.evaluation.live_log import TellingMinder
    from kamigym.games.durations import duration

    with options.live_env(
        keywords | {"rpc_url": rpc_url or None, "dry_run": dry_run, "spaces": "v1"}
    ).unwrapped as env:
        env.minder = TellingMinder(is_patient=True)
        env.reset()
        report = env.wind_up(cash_out=cash_out)
    for step in report.steps if dry_run else ():
        print(step)
    count = sum(type(step).__name__ != "Wait" for step in report.steps)
    cost = (
        f"{count} transaction{'s' * (count != 1)}, {duration(report.elapsed_s)} "
        f"and {report.gas_wei / 1e18:.6f} ETH of gas"
    )
    print(
        f"It would take {cost}, at Yominet's fees." if dry_run else f"It took {cost}.",
        *report.problems,
        sep="\n",
    )
    if report.in_portal_wei:
        print(
            f"{report.in_portal_wei / 1e18:.6f} ETH {'would be' if dry_run else 'is'} "
            "in the portal, which pays 12 hours after a withdrawal. Then the same command claims it"
            f"{' with --cash-out' * (not cash_out)}."
        )
    if as_json:
        fields = {field.name: getattr(report, field.name) for field in dataclasses.fields(report)}
        fields |= {"steps": [*map(str, report.steps)], "left_out": fields.pop("harvesting")}
        output.print_json(fields | {"dry_run": dry_run})
    raise typer.Exit(1 if report.problems else 0)
