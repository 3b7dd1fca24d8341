"""`kamigym survey`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError, flag_of, needs_extra


@options.with_keywords("scenario", "habits")
def command(
    context: typer.Context,
    keywords: dict[str, Any],
    days: Annotated[float, typer.Option(help="Game days to watch the scenario for.")] = 7,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The seed of the world.")] = 0,
    history: Annotated[
        Path | None, typer.Option(help="Instead, measure the folder that `kamigym history` wrote.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure the crowd of a scenario or of a chain's history, beside the figures of the live game."""
    subject: dict[str, Any]
    if history is None:
        from kamigym.bench.survey.simulated import survey_scenario

        survey = survey_scenario(keywords["scenario"], days, seed, keywords["habits"])
        subject = keywords | {"seed": seed}
    else:
        for name in (*keywords, "days", "seed"):
            if options.was_given(context, name):
                raise ConfigError(f"--history measures all of a folder. Leave out {flag_of(name)}.")
        with needs_extra("data"):
            from kamigym.bench.survey.recorded import survey_history
        from kamigym.files import user_path

        survey, subject = survey_history(user_path(history)), {"history": str(history)}
    inside = _print_facts(survey.facts, survey.days)
    if as_json:
        output.print_json({"facts": survey.facts, "inside": inside, "days": survey.days, **subject})


def _print_facts(facts: dict[str, float], days: float) -> dict[str, bool]:
    """Returns whether each is inside its widened range."""
    from kamigym.bench.survey.live import MARGIN, live_facts

    live = live_facts()
    inside = {name: live[name].admits(value) for name, value in facts.items()}
    rows = {
        name: [
            _rounded(facts[name]) if name in facts else "-",
            _rounded(fact.value),
            f"{_rounded(fact.low)}-{_rounded(fact.high)}",
            {True: "yes", False: "NO", None: "-"}[inside.get(name)],
            "solid" if fact.solid else "weak",
        ]
        for name, fact in live.items()
    }
    headings = ["survey", "live", "range", "inside", "trust"]
    output.print_table(f"The crowd over {days:.4g} days", headings, rows, "fact")
    solid = [is_inside for name, is_inside in inside.items() if live[name].solid]
    print(
        f"{sum(solid)} of the {len(solid)} measured solid facts are inside the range widened by {MARGIN:.0%}."
    )
    if not inside.get("active_kamis", True):
        print(
            "This world is not of the live one's size, so compare only its shares and its rates for a kami."
        )
    return inside


def _rounded(value: float) -> str:
    """To three digits, so that the table fits 80 columns."""
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if abs(value) >= 0.9995 * size:
            return f"{value / size:.3g}{unit}"
    return f"{value:.3g}"
