"""Results, which go to stdout. Names from users are never read as markup."""

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kamigym.agents.evaluation import Evaluation


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result), flush=True)


def summary(evaluation: "Evaluation") -> dict[str, float]:
    return {
        "episodes": len(evaluation.episodes),
        "mean_profit_wei": evaluation.mean("profit_wei"),
        "ci95_wei": evaluation.ci95_wei,
        "mean_marked_earnings_wei": evaluation.mean("marked_earnings_wei"),
        "mean_realised_earnings_wei": evaluation.mean("realised_earnings_wei"),
        "mean_gas_wei": evaluation.mean("gas_wei"),
        "quests": evaluation.quests,
        "ci95_quests": evaluation.ci95_quests,
    }


def print_profits(evaluations: "dict[str, Evaluation]", seeds: range) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    title = f"Mean of an episode in ETH, seeds {seeds[0]} to {seeds[-1]}"
    table = Table("agent", title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    has_quests = any(evaluation.quests for evaluation in evaluations.values())
    for heading in (
        "profit",
        "95%\ninterval",
        "marked\nearnings",
        "realised\nearnings",
        "gas",
        *["quests"] * has_quests,
    ):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, evaluation in evaluations.items():
        interval = f"±{evaluation.ci95_wei / 1e18:.6f}" if len(seeds) > 1 else "-"
        terms = (
            evaluation.mean(f"{term}_wei") / 1e18 for term in ("marked_earnings", "realised_earnings", "gas")
        )
        profit = f"{evaluation.mean('profit_wei') / 1e18:+.6f}"
        quests = f"{evaluation.quests:.1f}" + f" ±{evaluation.ci95_quests:.1f}" * (len(seeds) > 1)
        table.add_row(
            Text(name, overflow="fold"),
            profit,
            interval,
            *(f"{term:.6f}" for term in terms),
            *[quests] * has_quests,
        )
    Console().print(table)
