"""Results, which go to stdout. Names from users are never read as markup."""

import json
import statistics
from typing import TYPE_CHECKING, Any

from kamigym.errors import printable
from kamigym.evaluation import farewell

if TYPE_CHECKING:
    from kamigym.evaluation.results import Evaluation

_PARTS_OF_PROFIT = "marked_earnings_wei", "realised_earnings_wei", "gas_wei"


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result | farewell.fields()), flush=True)


def summary(evaluation: "Evaluation") -> dict[str, float]:
    from kamigym.evaluation.results import ci95

    episodes, quests = len(evaluation.seeds), evaluation.values("quests")
    return {
        "episodes": episodes,
        "mean_profit_wei": evaluation.mean_profit_wei,
        "ci95_wei": evaluation.ci95_wei,
        **{f"mean_{field}": sum(evaluation.values(field)) // episodes for field in _PARTS_OF_PROFIT},
        "quests": statistics.mean(quests),
        "ci95_quests": ci95(quests),
    }


def lead(evaluation: "Evaluation", first: "Evaluation") -> dict[str, float]:
    lead_wei, ci95_wei = map(round, evaluation.lead_over(first))
    quests, ci95_quests = evaluation.lead_over(first, "quests")
    return {
        "lead_wei": lead_wei,
        "ci95_lead_wei": ci95_wei,
        "lead_quests": quests,
        "ci95_lead_quests": ci95_quests,
    }


def print_table(title: str, headings: list[str], rows: dict[str, list[str]], subject: str = "agent") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(subject, title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    for name, cells in rows.items():
        table.add_row(Text(printable(name), overflow="fold"), *cells[: len(headings)])
    Console().print(table)


def print_leads(evaluations: "dict[str, Evaluation]") -> None:
    """Of each agent over the first. Pairing by seed takes the luck of the world out of the interval."""
    (first_name, first), *others = evaluations.items()
    first_wei, has_interval, rows = first.mean_profit_wei, len(first.seeds) > 1, {}
    for name, evaluation in others:
        (lead_wei, ci95_wei), quests = evaluation.lead_over(first), evaluation.lead_over(first, "quests")
        rows[name] = [
            f"{lead_wei / 1e18:+.6f}",
            f"±{ci95_wei / 1e18:.6f}" if has_interval else "-",
            f"{lead_wei / first_wei:+.1%}" + f" ±{ci95_wei / first_wei:.1%}" * has_interval
            if first_wei > 0
            else "-",
            f"{quests[0]:+.1f}" + f" ±{quests[1]:.1f}" * has_interval,
        ]
    has_quests = any(any(evaluation.values("quests")) for evaluation in evaluations.values())
    if rows:
        headings = ["profit", "95% interval", "as a share", *["quests"] * has_quests]
        print_table(f"Lead over {first_name}, seed by seed", headings, rows)


def print_profits(evaluations: "dict[str, Evaluation]", scenario: str = "") -> None:
    summaries, rows = {name: summary(evaluation) for name, evaluation in evaluations.items()}, {}
    seeds = next(iter(evaluations.values())).seeds
    for name, means in summaries.items():
        rows[name] = [
            f"{means['mean_profit_wei'] / 1e18:+.6f}",
            f"±{means['ci95_wei'] / 1e18:.6f}" if len(seeds) > 1 else "-",
            *(f"{means[f'mean_{field}'] / 1e18:.6f}" for field in _PARTS_OF_PROFIT),
            f"{means['quests']:.1f}" + f" ±{means['ci95_quests']:.1f}" * (len(seeds) > 1),
        ]
    headings = ["profit", "95%\ninterval", "marked\nearnings", "realised\nearnings", "gas"]
    headings += ["quests"] * any(means["quests"] for means in summaries.values())
    title = f"Mean of an episode in ETH, seeds {seeds[0]} to {seeds[-1]}"
    print_table(title + f", scenario {scenario}" * bool(scenario), headings, rows)
