"""What whole episodes say about a player."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

from kamigym.errors import ConfigError, unknown
from kamigym.meter.statement import Statement

_LEVELS = "balance_wei", "seed_wei", "spendable_wei", "session_floor_wei"


def t_quantile(freedom: int) -> float:
    """Student's t at 97.5%: exact for 1 and 2 degrees of freedom, then a series that is within 1%."""
    if freedom <= 2:
        return (12.706, 4.303)[freedom - 1]
    return 1.959964 + 2.372272 / freedom + 2.822499 / freedom**2 + 2.555849 / freedom**3


def ci95(values: Sequence[float]) -> float:
    """Half the width of the 95% interval of the mean; 0 with one value, which gives none."""
    if len(values) < 2:
        return 0
    return t_quantile(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))


def since(opening: Statement, closing: Statement) -> Statement:
    """An episode on a live chain starts with the balance that the life has reached."""
    flows = (field.name for field in fields(Statement) if field.name not in _LEVELS)
    changes = {name: getattr(closing, name) - getattr(opening, name) for name in flows}
    return replace(closing, seed_wei=opening.balance_wei, **changes)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The final statement of each seed's episode."""

    seeds: range
    """One for each episode."""
    statements: list[Statement]
    """In the order of the seeds."""

    def __repr__(self) -> str:
        profit = f"mean_profit_wei={self.mean_profit_wei:_}, ci95_wei={self.ci95_wei:_}"
        return f"Evaluation(seeds={self.seeds}, {profit})"

    def values(self, field: str) -> list[int]:
        """A field of the statements, by seed."""
        if field not in (names := [each.name for each in fields(Statement)]):
            raise unknown("field of a statement", field, names)
        return [getattr(statement, field) for statement in self.statements]

    @property
    def profits_wei(self) -> list[int]:
        """Each episode's profit."""
        return self.values("profit_wei")

    @property
    def mean_profit_wei(self) -> int:
        """Their mean."""
        return sum(self.profits_wei) // len(self.seeds)

    @property
    def ci95_wei(self) -> int:
        """Half the width of the mean's 95% interval."""
        return round(ci95(self.profits_wei))

    def lead_over(self, other: Self, field: str = "profit_wei") -> tuple[float, float]:
        """The mean difference on the same seeds, and half its 95% interval."""
        if other.seeds != self.seeds:
            raise ConfigError(f"A lead needs the same seeds, not {self.seeds} and {other.seeds}.")
        leads = [ours - theirs for ours, theirs in zip(self.values(field), other.values(field), strict=True)]
        return statistics.fmean(leads), ci95(leads)
