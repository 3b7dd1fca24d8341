"""Results go to stdout, and progress to stderr. Names from users are never read as markup."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kamigym.agents.evaluation import Evaluation

_LOG_LINES = 10


@contextlib.contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, and up to ten lines in a log. Call the result with the amount done."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns, TimeRemainingColumn(elapsed_when_finished=True), console=console, redirect_stdout=False
    ) as bar:
        task, logged = bar.add_task(label, total=total), 0

        def update(done: int) -> None:
            nonlocal logged
            bar.update(task, completed=done)
            tenths = _LOG_LINES * done // max(total, 1)
            if not console.is_terminal and logged < tenths < _LOG_LINES and bar.tasks[task].elapsed > 5:  # type: ignore[operator]
                logged = tenths
                print(f"{label}: {done:,} of {total:,}", file=sys.stderr)

        yield update


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result))


def summary(evaluation: "Evaluation") -> dict[str, int]:
    return {
        "episodes": len(evaluation.episodes),
        "mean_profit_wei": evaluation.mean("profit_wei"),
        "ci95_wei": evaluation.ci95_wei,
        "mean_marked_earnings_wei": evaluation.mean("marked_earnings_wei"),
        "mean_realised_earnings_wei": evaluation.mean("realised_earnings_wei"),
        "mean_gas_wei": evaluation.mean("gas_wei"),
        "quests": 0,  # the core verbs cannot complete one
    }


def print_profits(evaluations: "dict[str, Evaluation]", seeds: range) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    title = f"Mean of an episode in ETH, seeds {seeds[0]} to {seeds[-1]}"
    table = Table("agent", title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for heading in ("profit", "95% interval", "marked\nearnings", "realised\nearnings", "gas"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, evaluation in evaluations.items():
        interval = f"±{evaluation.ci95_wei / 1e18:.6f}" if len(seeds) > 1 else "-"
        terms = (
            evaluation.mean(f"{term}_wei") / 1e18 for term in ("marked_earnings", "realised_earnings", "gas")
        )
        profit = f"{evaluation.mean('profit_wei') / 1e18:+.6f}"
        table.add_row(Text(name, overflow="fold"), profit, interval, *(f"{term:.6f}" for term in terms))
    Console().print(table)
