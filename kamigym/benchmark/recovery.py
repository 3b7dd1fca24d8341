"""How long an agent takes to earn again as it did before a hidden change."""

from collections import defaultdict
from typing import Any

import numpy as np

from kamigym.benchmark.suites import Suite
from kamigym.sim.batch import first_world
from kamigym.sim.secrets import hidden_changes
from kamigym.sim.setup import Setup
from kamigym.units import DAY_S

_BEFORE_DAYS, _AFTER_DAYS, _WINDOW_DAYS, _ONSET_DAYS = 7, 21, 3, 7
_TOLERANCE = 0.05  # of what `informed` earns in a day
_FEWEST_CHANGES = 20


def days_to_recover(excess: np.ndarray, tolerance: float) -> int | None:
    """`excess` is the regret on each day after each change, less that of the week before it.

    0 if no setback shows above the noise, and None if it lasts.
    """
    windows = np.lib.stride_tricks.sliding_window_view(excess, _WINDOW_DAYS, axis=1).mean(axis=2)
    means, errors = windows.mean(axis=0), windows.std(axis=0) / np.sqrt(len(windows))
    worst = int(means[:_ONSET_DAYS].argmax())
    if means[worst] < max(tolerance, 3 * errors[worst]):
        return 0
    return next((day for day in range(worst, len(means)) if means[day] < tolerance), None)


def recovery_days(
    suite: Suite, seeds: list[int], balances_wei: np.ndarray, informed_wei: np.ndarray
) -> dict[str, dict[str, Any]]:
    """By kind of change, for those that came often enough. The curves have a row for each life."""
    regrets = np.diff(informed_wei - balances_wei, axis=1)
    regrets -= regrets.mean(axis=0)  # so that learning over the whole life is not taken for recovery
    setup, excesses = Setup.build(suite.settings()), defaultdict(list)
    for seed, regret in zip(seeds, regrets, strict=True):
        for after_s, kind in hidden_changes(first_world(setup, seed), setup):
            if _BEFORE_DAYS <= (day := after_s // DAY_S) <= suite.days - _AFTER_DAYS:
                excesses[kind].append(
                    regret[day : day + _AFTER_DAYS] - regret[day - _BEFORE_DAYS : day].mean()
                )
    tolerance = _TOLERANCE * informed_wei[:, -1].mean() / suite.days
    return {
        kind: {"changes": len(rows), "days": days_to_recover(np.array(rows), tolerance)}
        for kind, rows in sorted(excesses.items())
        if len(rows) >= _FEWEST_CHANGES
    }
