"""A batch for training, in which one action keeps watch for many steps."""

import numpy as np

from kamigym.jit.compile import entry
from kamigym.sim.batch import NO_CALLS, Result
from kamigym.sim.scenario_batch import ScenarioBatch
from kamigym.sim.step import OUTCOME, Integers, Order, Outcomes, Rows
from kamigym.spaces import features, table

_LONGEST_LOOK = table.ACTIONS["wait", 180]
_WATCH_S = 1200
_POSITIONS = np.arange(features.SIZE, dtype=np.float32).view(features.OBSERVATION)[0]
_KILL_LINES = _POSITIONS["party"]["kill_line"].astype(np.int64)
_TIME_LEFT = int(_POSITIONS["account"]["time_left"][0])
_LAST_MINUTES = np.float32(0.15 / features.HIGHS[_TIME_LEFT])


@entry
def _goes_on(orders: Integers, lines: Rows, observations: Rows, outcomes: Outcomes, so_far: Outcomes) -> bool:
    """Add the last steps to their watches, and skip from now on the worlds whose watch is over."""
    any_goes_on = False
    for number in range(len(orders)):
        if orders[number] == Order.SKIP:
            continue
        outcome, total, seen = outcomes[number], so_far[number], observations[number]
        outcome.reward = total.reward = total.reward + outcome.reward
        outcome.elapsed_s = total.elapsed_s = total.elapsed_s + outcome.elapsed_s
        is_quiet = total.elapsed_s < _WATCH_S and seen[_TIME_LEFT] > _LAST_MINUTES and not outcome.terminated
        for slot in range(len(_KILL_LINES)):
            is_quiet = is_quiet and seen[_KILL_LINES[slot]] <= lines[number, slot]
        if is_quiet:
            any_goes_on = True
        else:
            orders[number] = Order.SKIP
    return any_goes_on


class RepeatingWaits(ScenarioBatch):
    """A short wait is repeated for twenty minutes, or until a kill line rises or the end is near.

    Keeping watch is most of a good player's steps, and little is learned from each.
    """

    _lines = np.zeros((0, len(_KILL_LINES)), np.float32)

    def run(self, orders: np.ndarray, calls: np.ndarray = NO_CALLS, into: Result | None = None) -> Result:
        result = super().run(orders, calls, into)
        again = np.where((orders >= 0) & (orders <= _LONGEST_LOOK), orders, Order.SKIP)
        so_far = np.zeros(len(orders), OUTCOME)
        while _goes_on(again, self._lines, result.observations, result.outcomes, so_far):
            super().run(again, into=result)
        self._lines = result.observations.take(_KILL_LINES, axis=1)
        return result
