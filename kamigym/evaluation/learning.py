"""The test of learning: an agent against its own control, seed by seed."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from kamigym.evaluation.results import ci95

LEAST_EFFECT = 0.05
"""A smaller share of what is at stake is not called learning, however certain it is."""


class Gain(NamedTuple):
    mean: float
    ci95: float | None
    """Half the width of the interval. One seed gives none."""
    least: float

    @property
    def is_clear(self) -> bool:
        return self.ci95 is not None and self.mean > self.ci95 and self.mean >= self.least


def paired_gain(differences: Sequence[float], stake: float) -> Gain:
    spread = ci95(differences) if len(differences) > 1 else None
    return Gain(statistics.fmean(differences), spread, LEAST_EFFECT * abs(stake))
