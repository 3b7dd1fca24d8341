"""`kamigym doctor`."""

from typing import Annotated, Any

import typer

from kamigym.cli import ending, options, output
from kamigym.errors import ConfigError

_SIMULATED = "scenario", "horizon_days", "valuation", "rivals", "spaces", "verbs", "obs_mode", "action_mode"
_CROWD = "yominet"


@options.with_keywords(*options.TARGET, "network", "keystore", "journal", *options.CAPS, *_SIMULATED)
def command(
    keywords: dict[str, Any],
    context: typer.Context,
    agent: Annotated[str, typer.Option(help=f"To rehearse. {options.AGENTS}")] = "scripted",
    episodes: Annotated[int, typer.Option(min=1, max=1000, help="Simulated, to estimate earnings.")] = 5,
    any_ruleset: options.AnyRuleset = False,
    as_json: options.Json = False,
) -> None:
    """Check the node, keys, gas and party, and rehearse an agent in a snapshot of the account. It only reads.

    The other players get the habits of yominet, unless --scenario is given.
    """
    from kamigym.agents import load_agent
    from kamigym.chain.account.live_settings import LiveSettings
    from kamigym.evaluation.doctor import Check, check_up
    from kamigym.sim.settings import Settings
    from kamigym.sim.setup import Setup

    simulated = {name: keywords.pop(name) for name in _SIMULATED}
    simulated |= {} if options.was_given(context, "scenario") else {"scenario": _CROWD}
    keywords["limits"] = {name: keywords.pop(name) for name in options.CAPS if name in keywords}
    try:
        if agent in ("llm", "kami-agent"):
            raise ConfigError(
                f"A rehearsal never calls a paid model, which {agent} needs. Try --agent apprentice."
            )
        setup, settings = Setup.build(Settings(**simulated)), LiveSettings(**keywords)
        checks, rehearsal = check_up(settings, setup, episodes, load_agent(agent), any_ruleset)
    except ConfigError as error:
        failed = Check("settings", False, str(error))._asdict()
        ending.refused(as_json, error, passed=False, checks=[failed], forecast=None)
    for check in checks:
        print(f"{'ok' if check.passed else 'FAILED':7}{check.name:9}{check.text}")
    forecast = None
    if rehearsal:
        days, habits = setup.settings.horizon_days, simulated["scenario"]
        print(
            f"\nA rehearsal of {days:g} days in a snapshot, whose other players have the habits of {habits}:"
        )
        output.print_profits({agent: rehearsal.evaluation})
        _print_break_even(rehearsal.musu_wei, break_even_wei := rehearsal.break_even_musu_wei)
        prices = {"musu_wei": rehearsal.musu_wei, "break_even_musu_wei": break_even_wei}
        forecast = {"agent": agent} | output.summary(rehearsal.evaluation) | prices
    passed = all(check.passed for check in checks)
    if as_json:
        output.print_json(
            {"passed": passed, "checks": [check._asdict() for check in checks], "forecast": forecast}
        )
    raise typer.Exit(0 if passed else 1)


def _print_break_even(musu_wei: float, break_even_wei: float | None) -> None:
    if break_even_wei is None:
        print("It earns nothing, so there is no MUSU price at which it would break even.")
    else:
        print(
            f"It would break even at a MUSU price of {break_even_wei:,.0f} wei, "
            f"which is {break_even_wei / musu_wei:.0%} of today's {musu_wei:,.0f}."
        )
