"""Small helpers that turn catalog entries into rows of tables."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from kamigym.world.fields import leaves
from kamigym.world.rules import fixed_point
from kamigym.world.rules import ruleset as schema

Row = dict[str, Any]
Span = tuple[int, int]


def fill_table(dtype: np.dtype, rows: Iterable[Row] | dict[int, Row]) -> np.ndarray:
    """A record array from rows in order, or from rows by position. Fields left out have their defaults."""
    placed = rows if isinstance(rows, dict) else dict(enumerate(rows))
    table = np.zeros(max(placed, default=-1) + 1, dtype)
    for leaf in leaves((), dtype):
        leaf.within(table)[...] = leaf.default
    for position, row in placed.items():
        for name, value in row.items():
            table[name][position] = value
    return table


def append_rows(table: list[Row], rows: Iterable[Row]) -> Span:
    start = len(table)
    table.extend(rows)
    return start, len(table)


def spans_of(sizes: Iterable[int]) -> list[Span]:
    """Where runs of these sizes lie when they are put end to end."""
    return list(itertools.pairwise(itertools.accumulate(sizes, initial=0)))


def price_curve(pricing: schema.Pricing) -> Row | None:
    """The parts of a moving price that never change. None if they do not fit 64 bits."""
    if not (0.11e6 < pricing.decay < 1e6 and pricing.rate > 0 and pricing.period_s > 0):
        return None
    decay = pricing.decay * 10**12
    growth = fixed_point.power(decay, -(fixed_point.ONE // pricing.rate))
    return {
        "period_s": pricing.period_s,
        "rate": pricing.rate,
        "decay": decay,
        "log2_decay": fixed_point.log2(decay),
        "growth": growth,
        "log2_growth": fixed_point.log2(growth),
        "ln_decay": math.log(pricing.decay / 1e6),
    }
