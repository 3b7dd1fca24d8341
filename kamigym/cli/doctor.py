"""`kamigym doctor`."""

from typing import Annotated, Any

import typer

from kamigym.cli import ending, options, output
from kamigym.errors import ConfigError

_SIMULATED = ("scenario", "horizon_days", "valuation", "rivals", "spaces")


@options.with_keywords(*options.TARGET, "network", "keystore", "journal", *_SIMULATED)
def command(
    keywords: dict[str, Any],
    episodes: Annotated[int, typer.Option(min=1, max=1000, help="Simulated, to estimate earnings.")] = 5,
    as_json: options.Json = False,
) -> None:
    """Check the node, keys, gas and party, and simulate what the party could earn. It only reads."""
    from kamigym.chain.account.live_settings import LiveSettings
    from kamigym.evaluation.doctor import Check, check_up
    from kamigym.sim.settings import Settings
    from kamigym.sim.setup import Setup

    simulated = {name: keywords.pop(name) for name in _SIMULATED}
    try:
        setup = Setup.build(Settings(**simulated))
        checks, forecast = check_up(LiveSettings(**keywords), setup, episodes)
    except ConfigError as error:
        failed = Check("settings", False, str(error))._asdict()
        ending.refused(as_json, error, passed=False, checks=[failed], forecast=None)
    for check in checks:
        print(f"{'ok' if check.passed else 'FAILED':7}{check.name:9}{check.text}")
    if forecast:
        print(f"\nIn the simulator, {setup.settings.horizon_days:g} days from now, with our own rivals:")
        output.print_profits({"scripted": forecast})
    passed = all(check.passed for check in checks)
    if as_json:
        result = {"passed": passed, "checks": [check._asdict() for check in checks]}
        output.print_json(result | {"forecast": forecast and output.summary(forecast)})
    raise typer.Exit(0 if passed else 1)
