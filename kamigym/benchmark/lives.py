"""One life as a submission keeps it: what the agent did, and what came of it."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, StrictInt

from kamigym.files import Model
from kamigym.meter.statement import Statement
from kamigym.units import DAY_S

Role = Literal["own", "wiped", "swapped", "frozen", "informed"]
"""The agent as it is, its two controls, and the two references."""
OWN, WIPED, SWAPPED, FROZEN, INFORMED = get_args(Role)
TERMS = "balance_wei", "marked_earnings_wei", "gas_wei", "inference_wei"
WEEK_S = 7 * DAY_S
MAX_ERROR_CHARS = 2000
_Wei = Annotated[StrictInt, Field(gt=-(2**62), lt=2**62)]
_Count = Annotated[StrictInt, Field(ge=0, lt=2**62)]


class LifeOutcome(Model):
    """All that a replay of the actions must give again."""

    profit_wei: _Wei
    """Realised: MUSU that is unsold at the end counts for nothing."""
    lived_s: _Count
    daily: Annotated[tuple[tuple[_Wei, _Wei, _Wei, _Wei], ...], Field(min_length=1)]
    """`TERMS`, at the start and after each day that it lived or began."""


class PlayedLife(Model):
    seed: _Count
    ending: Literal["horizon", "death", "budget", "lost", "unplayed"]
    """A control is unplayed if the life whose memory it would lose or borrow had none, or was lost."""
    outcome: LifeOutcome
    error: Annotated[str, Field(max_length=MAX_ERROR_CHARS)] = ""
    usd: Annotated[float, Field(ge=0, le=1e12)] = 0
    tokens: _Count = 0
    metering: Literal["unmetered", "metered", "self-reported"] = "unmetered"
    actions: tuple[StrictInt, ...] = ()
    """A policy's."""
    calls: tuple[tuple[str, dict[str, Any]], ...] = ()
    """A session agent's: its transactions and waits as tool calls, and a `decide` for each price paid."""


class Diary:
    """Takes a life's statements as it goes."""

    def __init__(self, first: Statement) -> None:
        self._daily: list[tuple[int, ...]] = []
        self.note(first)

    @property
    def due_after_s(self) -> int:
        """The age from which it needs the next."""
        return len(self._daily) * DAY_S

    def note(self, statement: Statement) -> None:
        while statement.elapsed_s >= self.due_after_s:
            self._daily.append(_terms(statement))

    def close(self, last: Statement) -> LifeOutcome:
        days = -(-last.elapsed_s // DAY_S)
        self.note(last)
        return LifeOutcome.model_construct(
            profit_wei=last.realised_earnings_wei - last.gas_wei - last.inference_wei - last.rent_wei,
            lived_s=last.elapsed_s,
            daily=(*self._daily[:days], _terms(last)),
        )


def _terms(statement: Statement) -> tuple[int, ...]:
    return tuple(getattr(statement, term) for term in TERMS)
