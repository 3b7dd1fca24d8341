"""Saying what a run or a benchmark will cost."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kamigym.cli import output
from kamigym.errors import printable

if TYPE_CHECKING:
    from kamigym.bench.estimate import Estimate

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what the models would cost, and write nothing.")]


def _usd(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.2g}"


def _in_words(arm: dict[str, Any]) -> str:
    lives = "1 life" if arm["lives"] == 1 else f"{arm['lives']} lives"
    most = "all that it holds" if arm["most_usd"] is None else _usd(arm["most_usd"])
    more = "what it earns" if arm["limit"] == "wallet" else "each life's last session"
    short = f" Playing to the end would take about {_usd(arm['unlimited_usd'])}."
    return (
        f"{printable(arm['name'])}: about {_usd(arm['usd'])} for {lives}. "
        f"The {arm['limit']} allows {most}, plus {more}.{short * (arm['unlimited_usd'] > arm['usd'])}\n"
        f"  This assumes {arm['assumptions']}."
    )


def tell(estimates: "Iterable[Estimate]", dry_run: bool = False, as_json: bool = False) -> None:
    """On stderr, unless it is the command's result."""
    arms = [estimate.figures() for estimate in estimates]
    usd, lines = sum(arm["usd"] for arm in arms), [*map(_in_words, arms)]
    if arms or dry_run:
        title = f"Inference will cost about {_usd(usd)}." if arms else "No model has a life left to play."
        print(title, *lines, sep="\n", file=sys.stdout if dry_run and not as_json else sys.stderr, flush=True)
    if dry_run and as_json:
        output.print_json({"usd": usd, "arms": arms})
