"""A run's page and its two CSV files."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kamigym.bench.folder import Run
from kamigym.bench.page import page
from kamigym.bench.results import TERMS, Outcome, read_outcomes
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
    lives, outcomes = out.with_suffix(".csv"), read_outcomes(run)
    paths = {
        "html": out.with_suffix(".html") if out == lives else out,
        "csv": lives,
        "curves_csv": lives.with_stem(f"{out.stem}-curves"),
    }
    stories = [(outcome, story) for outcome in outcomes for story in outcome.stories]
    write_text(paths["html"], page(run, outcomes))
    write_text(
        lives,
        _csv(
            story.row() | {"metering": each.metering, "offline": each.arm.is_offline}
            for each, story in stories
        ),
    )
    points = (
        {
            "arm": story.arm,
            "seed": story.seed,
            "elapsed_s": point["age_s"],
            "sessions": point["sessions"],
            "quests": point["quests"],
        }
        | {f"{term}_wei": point[term] for term in TERMS}
        for _, story in stories
        for point in story.points
    )
    write_text(paths["curves_csv"], _csv(points))
    return outcomes, {name: str(path) for name, path in paths.items()}
