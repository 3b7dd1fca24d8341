"""`kamigym report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kamigym.cli import options, output
from kamigym.errors import printable

if TYPE_CHECKING:
    from kamigym.bench.folder import Run

PAGE_FILE = "report.html"


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `kamigym run` wrote.")],
    out: Annotated[
        Path | None, typer.Option(help="The page; two CSV files go beside it. [default: DIR/report.html]")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's curves and tables as one HTML page, and as CSV."""
    from kamigym.bench.folder import Run
    from kamigym.files import user_path

    show(Run.load(user_path(folder)), out and user_path(out), as_json)


def show(run: "Run", out: Path | None, as_json: bool) -> None:
    from kamigym.bench.page import offline_notice, unfinished_notice, verdict, with_spread
    from kamigym.bench.report import write_report

    outcomes, paths = write_report(run, out or run.folder / PAGE_FILE)
    wording = run.wording
    rows = {
        each.arm.name: [
            each.metering,
            with_spread(each.final("profit"), wording.shown_size, 3),
            *(with_spread(each.final(name)) for name in wording.counts),
            each.deaths,
        ]
        for each in outcomes
        if each.lives
    }
    if rows:
        columns = ["inference", f"profit, {wording.shown_unit}", *wording.counts, "died"]
        output.print_table("Means, with 95% intervals", columns, rows, "arm")
    for each in outcomes:
        if each.control and (gain := each.gain()):
            amount = f"{with_spread(gain[:2], wording.shown_size, 3)} {wording.shown_unit}"
            name, control = printable(each.arm.name), printable(each.control.arm.name)
            print(f"{name} gains {amount} over {control}: {verdict(each)}.")
    for notice in filter(None, (offline_notice(outcomes), unfinished_notice(run, outcomes))):
        print(notice)
    print(f"Report: {paths['html']}\nCSV: {paths['csv']}, {paths['curves_csv']}")
    if as_json:
        offline = any(each.arm.is_offline for each in outcomes)
        pins = run.description.pins.model_dump(mode="json")
        arms = [each.summary() for each in outcomes]
        output.print_json({"run": str(run.folder), "arms": arms, "offline": offline, "pins": pins, **paths})
