"""A run's page and its two CSV files."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kamigym.bench.folder import Run
from kamigym.bench.page import page
from kamigym.bench.results import Outcome, read_outcomes
from kamigym.errors import ConfigError
from kamigym.files import check_writable, write_text


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    return "'" * (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))) + value


def _csv(rows: Iterable[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(rows):
        writer.writerows([row.keys()] * (number == 0))
        writer.writerow(map(_cell, row.values()))
    return text.getvalue()


def write_report(run: Run, out: Path) -> tuple[list[Outcome], dict[str, str]]:
    """Returns the paths too."""
    check_writable(out)
    if out.suffix.lower() not in (".html", ".htm", ".csv"):
        raise ConfigError(f"--out is the page's file, such as report.html, not {out.name!r}.")
    table, outcomes = out.with_suffix(".csv"), read_outcomes(run)
    paths = {
        "html": out.with_suffix(".html") if out == table else out,
        "csv": table,
        "curves_csv": table.with_stem(f"{out.stem}-curves"),
    }
    lives = [(outcome, life) for outcome in outcomes for life in outcome.lives]
    write_text(paths["html"], page(run, outcomes))
    rows = (life.row() | {"metering": each.metering, "offline": each.arm.is_offline} for each, life in lives)
    write_text(paths["csv"], _csv(rows))
    points = (
        {"arm": life.arm, "seed": life.seed, "elapsed_s": point["age_s"]}
        | {name: point[name] for name in ("sessions", *life.wording.counts)}
        | life.amounts(point)
        for _, life in lives
        for point in life.points
    )
    write_text(paths["curves_csv"], _csv(points))
    return outcomes, {name: str(path) for name, path in paths.items()}
