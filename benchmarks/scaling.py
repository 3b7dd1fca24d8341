"""The time and the memory that ten times the worlds, rivals or game days take."""

import re
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from workloads import Vector, funded_default

from kamigym.units import DAY_S


class Size(NamedTuple):
    worlds: int
    days: float
    crowds: int = 1


def _scenario(folder: Path, crowds: int) -> str:
    """The default one, with each group of rivals so many times as large, and gas for a long life."""
    head, *groups = funded_default(1).split("[[rivals]]\n")
    for group in groups:
        accounts = re.search(r"accounts = (\d+)\n", group)
        rest = group.replace(accounts[0], "") if accounts else group
        head += f"[[rivals]]\naccounts = {crowds * int(accounts[1] if accounts else 1)}\n{rest}"
    path = folder / f"crowds-{crowds}.toml"
    path.write_text(head)
    return str(path)


def _play_s(size: Size, scenario: str) -> float:
    """CPU seconds until the worlds' mean age is `size.days`."""
    run, age_s = Vector(size.worlds, scenario=scenario, horizon_days=None), 0.0
    started = time.process_time()
    while age_s < size.days * DAY_S:
        assert run() == size.worlds, "a world did not advance"
        age_s += run.info["elapsed"].mean()
    return time.process_time() - started


def _peak_bytes(size: Size, scenario: str) -> int:
    """All that making the env and playing allocate. Compiled code cannot allocate."""
    tracemalloc.start()
    _play_s(size, scenario)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def tenfold(base: Size, rounds: int) -> Iterator[tuple[str, float, float]]:
    """What grows, and the factors of time and of memory."""
    grown = {
        "worlds": base._replace(worlds=10 * base.worlds),
        "rivals": base._replace(crowds=10),
        "game days": base._replace(days=10 * base.days),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, size in grown.items():
            small, large = ((each, _scenario(Path(folder), each.crowds)) for each in (base, size))
            times = statistics.median(_play_s(*large) / _play_s(*small) for _ in range(rounds))
            yield name, times, np.divide(_peak_bytes(*large), _peak_bytes(*small))
