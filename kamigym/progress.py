"""Progress bars, on stderr."""

import contextlib
import sys
from collections.abc import Callable, Iterator

_LOG_LINES = 10


@contextlib.contextmanager
def progress(label: str, total: int) -> Iterator[Callable[..., None]]:
    """A bar on a terminal, and up to ten lines in a log. Call the result with the amount done."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns, TimeRemainingColumn(elapsed_when_finished=True), console=console, redirect_stdout=False
    ) as bar:
        task, logged = bar.add_task(label, total=total), 0

        def update(done: int, new_total: int | None = None) -> None:
            nonlocal logged, total
            total = total if new_total is None else new_total
            bar.update(task, completed=done, total=total)
            tenths = _LOG_LINES * done // max(total, 1)
            if not console.is_terminal and logged < tenths < _LOG_LINES and bar.tasks[task].elapsed > 5:  # type: ignore[operator]
                logged = tenths
                print(f"{label}: {done:,} of {total:,}", file=sys.stderr)

        yield update
