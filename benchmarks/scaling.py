"""The time and the memory that ten times the worlds, rivals or game days take."""

import statistics
import time
import tracemalloc
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from workloads import DEFAULT, Vector

from kamigym import Scenario
from kamigym.units import DAY_S


class Size(NamedTuple):
    worlds: int
    days: float
    crowds: int = 1


def _scenario(crowds: int) -> Scenario:
    """The default one, with each group of rivals so many times as large, and gas for a long life."""
    rivals = [dict(group) | {"accounts": crowds * group.accounts} for group in DEFAULT.rivals]
    return DEFAULT.replace(rivals=rivals, money={"operator_eth": 1})


def _play_s(size: Size, scenario: Scenario) -> float:
    """CPU seconds until the worlds' mean age is `size.days`."""
    run, age_s = Vector(size.worlds, scenario=scenario, horizon_days=None), 0.0
    started = time.process_time()
    while age_s < size.days * DAY_S:
        assert run() == size.worlds, "a world did not advance"
        age_s += run.info["elapsed"].mean()
    return time.process_time() - started


def _peak_bytes(size: Size, scenario: Scenario) -> int:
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
    for name, size in grown.items():
        small, large = ((each, _scenario(each.crowds)) for each in (base, size))
        times = statistics.median(_play_s(*large) / _play_s(*small) for _ in range(rounds))
        yield name, times, np.divide(_peak_bytes(*large), _peak_bytes(*small))
