"""`kamigym replay`."""

from pathlib import Path
from typing import Annotated

import typer

from kamigym.cli import options, output
from kamigym.progress import progress

_SHOWN_MISMATCHES = 20


def command(
    trace: Annotated[Path, typer.Argument(help="A recording: JSON lines, gzipped or plain.")],
    genesis: Annotated[
        Path | None,
        typer.Option(help="The world that it starts from. [default: beside it, or one folder up]"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run a recording of the real contracts through the engine. Exit 1 if anything differs."""
    from kamigym.replay.compare import Replay
    from kamigym.replay.recording import cells_of, find_genesis, read_genesis, read_recording

    lines, genesis = read_recording(trace), genesis or find_genesis(trace)
    cells = read_genesis(genesis)
    with cells_of(genesis):
        replay = Replay(cells)
    with progress("Lines", len(lines)) as update, cells_of(trace):
        report = replay.run(lines, update)
    for mismatch in report.mismatches[:_SHOWN_MISMATCHES]:
        print(f"Mismatch at {mismatch}")
    for difference in report.other_reasons[:_SHOWN_MISMATCHES]:
        print(f"Refused in other words (not a mismatch) at {difference}")
    for system, count in sorted(report.unsupported.items()):
        print(f"Unsupported: {count:>5} of {system!a}")
    checked, unsupported = report.checked.total(), report.unsupported.total()
    mismatches = len(report.mismatches)
    print(
        f"{checked + unsupported:,} transactions: {checked:,} checked ({report.cells:,} cells), "
        f"{unsupported:,} unsupported, {mismatches:,} mismatches"
    )
    if as_json:
        counts = {"transactions": checked + unsupported, "checked": checked, "unsupported": unsupported}
        by_system = {"checked_by_system": report.checked, "unsupported_by_system": report.unsupported}
        output.print_json({**counts, "mismatches": mismatches, "cells": report.cells, **by_system})
    raise typer.Exit(1 if mismatches else 0)
