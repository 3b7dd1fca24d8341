"""What the benchmarks share. It needs only Python, since a peer's interpreter imports it too."""

import argparse
import time
from collections.abc import Callable

Runner = Callable[[], int]
"""Makes some steps, and returns how many."""
TRIAL_FLAGS = "--steps", "1", "--episodes", "1", "--horizon-days", "0.1"
"""For the shortest `kamigym train`."""


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="a trial that is too small to measure anything")
    return parser


def is_quick(description: str | None) -> bool:
    return bool(new_parser(description).parse_args().quick)


def rate(run: Runner, seconds: float, clock: Callable[[], float] = time.process_time) -> float:
    """Steps a second."""
    run()  # brings its memory back into the caches
    steps, started = 0, clock()
    while (spent_s := clock() - started) < seconds:
        steps += run()
    return steps / spent_s
