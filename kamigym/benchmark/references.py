"""What `frozen` and `informed` earn in each life. For a suite's own seeds, it ships with the package."""

import functools
import json
from importlib import resources
from typing import Any, NamedTuple, Self

import numpy as np

from kamigym.benchmark.lives import PlayedLife
from kamigym.benchmark.suites import Suite

CURVE_UNIT_WEI = 10**10


def daily_terms(lives: list[PlayedLife], days: int) -> np.ndarray:
    """By life, day and term. A life that has ended keeps its last figures."""
    return np.array(
        [[*life.outcome.daily, *life.outcome.daily[-1:] * days][: days + 1] for life in lives], float
    )


class ReferenceResults(NamedTuple):
    profits_wei: list[int]
    curves: list[list[int]]
    """The marked profit after each day of each life, in `CURVE_UNIT_WEI`."""

    @classmethod
    def of(cls, lives: list[PlayedLife], days: int) -> Self:
        balances = daily_terms(lives, days)[:, :, 0]
        curves = ((balances - balances[:, :1]) / CURVE_UNIT_WEI).round().astype(int)
        return cls([life.outcome.profit_wei for life in lives], curves.tolist())

    @property
    def curves_wei(self) -> np.ndarray:
        return CURVE_UNIT_WEI * np.array(self.curves, float)


@functools.cache
def _stored(name: str) -> Any:
    return json.loads((resources.files(__package__) / "data" / f"{name}.json").read_bytes())


def shipped_references(suite: Suite, lives: int | None = None) -> tuple[ReferenceResults, ReferenceResults]:
    """Of `frozen` and `informed`, in the first lives or in all."""
    stored = _stored(suite.name)
    frozen, informed = (
        ReferenceResults(*(rows[:lives] for rows in stored[name])) for name in ("frozen", "informed")
    )
    return frozen, informed
