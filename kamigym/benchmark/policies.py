"""Playing a policy's lives: as it is, with its memory wiped, or with another life's memory."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kamigym.agents.batches import BatchMethod, decide, join_rows, take_rows
from kamigym.benchmark.lives import WEEK_S
from kamigym.benchmark.worlds import Worlds
from kamigym.envs.vector import row_of
from kamigym.errors import ConfigError
from kamigym.sim.step import Order
from kamigym.transactions.arguments import whole_number
from kamigym.units import DAY_S

_KEEP = object()


class Control:
    """What happens to a life's memory at the start of each period. This one leaves it alone."""

    period_s = WEEK_S

    def memory_for(self, life: int, period: int, memory: Callable[[], Any]) -> Any:
        """`memory` gives the present one, as a batch of one. Returns the next, or `_KEEP`."""
        return _KEEP


@dataclass
class Keeping(Control):
    """Keeps copies, by life and week, for `Swapping`."""

    copies: dict[tuple[int, int], Any] = field(default_factory=dict)
    error: str = ""

    def memory_for(self, life: int, period: int, memory: Callable[[], Any]) -> Any:
        present = memory()
        try:
            self.copies[life, period] = copy.deepcopy(present)
        except Exception as error:  # a client, a lock and a tensor each refuse in their own way
            self.error = f"Its memory cannot be copied, so it cannot be swapped: {error}"
        return _KEEP


class Wiping(Control):
    period_s = DAY_S

    def memory_for(self, life: int, period: int, memory: Callable[[], Any]) -> Any:
        return None


@dataclass
class Swapping(Control):
    copies: dict[tuple[int, int], Any]

    def memory_for(self, life: int, period: int, memory: Callable[[], Any]) -> Any:
        return self.copies.pop((life, period), _KEEP)  # the lender may have died before that age


class OneByOne:
    """A policy that has no `batch`, as one. Its memory is its object, unless it is a function."""

    def __init__(self, new_policy: Callable[[], Any]) -> None:
        self._new_policy = new_policy

    def batch(self, observations: Any, masks: np.ndarray, memory: Any) -> tuple[list[int], Any]:
        policies = memory or [self._new_policy() for _ in masks]
        actions = (policy(row_of(observations, row), masks[row]) for row, policy in enumerate(policies))
        checked = [whole_number("The action", action, 0, masks.shape[1] - 1) for action in actions]
        return checked, None if inspect.isfunction(policies[0]) else policies


@dataclass
class _Cohort:
    """Lives whose memories are the rows of one."""

    rows: np.ndarray
    memory: Any = None

    def part(self, is_taken: np.ndarray) -> "_Cohort":
        return _Cohort(self.rows[is_taken], take_rows(self.memory, np.flatnonzero(is_taken), len(self.rows)))


def _merged(cohorts: Sequence[_Cohort]) -> list[_Cohort]:
    """Memories of different shapes stay apart, and so does an empty one until it has been filled."""
    merged: list[_Cohort] = []
    for cohort in cohorts:
        for other in merged:
            if (memory := join_rows(other.memory, cohort.memory)) is not NotImplemented:
                other.rows, other.memory = np.concatenate([other.rows, cohort.rows]), memory
                break
        else:
            merged.append(cohort)
    return merged


def _checked(actions: Any, count: int, choices: int) -> np.ndarray:
    if not isinstance(actions, np.ndarray) or actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise ConfigError(f"batch() must return {count} whole numbers as its actions, one for each world.")
    for action in actions[(actions < 0) | (actions >= choices)].tolist():
        whole_number("The action", action, 0, choices - 1)
    return actions


def play_policy(worlds: Worlds, batch: BatchMethod, control: Control, pulse: Callable[[], None]) -> bool:
    """To the end of every life. Returns whether the policy ever had a memory."""
    count, choices, has_memory = len(worlds.seeds), worlds.setup.layout.action_count, False
    cohorts, periods = [_Cohort(np.arange(count))], np.zeros(count, np.int64)
    while cohorts:
        orders = np.full(count, int(Order.SKIP))
        for cohort in cohorts:
            pulse()
            actions, cohort.memory = decide(batch, *worlds.sight(cohort.rows), cohort.memory)
            orders[cohort.rows] = _checked(actions, len(cohort.rows), choices)
            has_memory |= cohort.memory is not None
        worlds.step(orders)
        is_due, periods = worlds.ages_s // control.period_s > periods, worlds.ages_s // control.period_s
        if len(cohorts) > 1 or (is_due | (worlds.is_over & (orders >= 0))).any():
            cohorts = _merged([*_regrouped(cohorts, control, is_due & ~worlds.is_over, periods, worlds)])
    return has_memory


def _regrouped(
    cohorts: list[_Cohort], control: Control, is_due: np.ndarray, periods: np.ndarray, worlds: Worlds
) -> list[_Cohort]:
    """Without the lives that are over. One whose memory the control replaces is on its own."""
    regrouped = []
    for cohort in cohorts:
        stays = ~worlds.is_over[cohort.rows]
        for life in cohort.rows[is_due[cohort.rows]].tolist():
            is_it = cohort.rows == life
            memory = control.memory_for(life, int(periods[life]), lambda: cohort.part(is_it).memory)  # noqa: B023
            if memory is not _KEEP:
                regrouped.append(_Cohort(np.array([life]), memory))
                stays &= ~is_it
        if stays.any():
            regrouped.append(cohort if stays.all() else cohort.part(stays))
    return regrouped
