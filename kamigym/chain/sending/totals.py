"""Running sums over a journal's transactions, so that a step takes no longer as the journal grows."""

import contextlib
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

_LANDED = "success", "reverted"
_CHARGED = "open", *_LANDED, "untraced"
_COLUMNS = "status, origin, signed_at, block, fee_wei, paid_wei, pledged_wei, spent_wei, spent_musu"


class JournalTotals:
    """`sums` has the terms of all transactions by name, and two of them by `(origin, name)` too."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._since = database, 0
        self.last_block = self.last_signed_at = 0
        self.sums = self._sum("1")

    def _sum(self, condition: str, *values: Any) -> Counter[Any]:
        """In Python, whose integers do not overflow."""
        sums = Counter[Any]()
        rows = self._database.execute(f"SELECT {_COLUMNS} FROM transactions WHERE {condition}", values)
        for status, origin, signed_at, block, fee_wei, paid_wei, pledged_wei, spent_wei, spent_musu in rows:
            self.last_signed_at = max(self.last_signed_at, signed_at)
            if status in _LANDED:
                self.last_block = max(self.last_block, block)
                sums.update({"gas_wei": fee_wei, (origin, "gas_wei"): fee_wei, (origin, "transactions"): 1})
            if status == "success":
                sums.update({"paid_wei": max(paid_wei, 0), "pledged_wei": pledged_wei})
            if status in _CHARGED:
                sums.update({"spent_wei": spent_wei, "spent_musu": spent_musu})
                if signed_at >= self._since:
                    sums.update({"recent_wei": spent_wei, "recent_musu": spent_musu})
        return sums

    @contextlib.contextmanager
    def following(self, condition: str, *values: Any) -> Iterator[None]:
        """Around a change, and its commit, that touches only rows that meet the condition."""
        before = self._sum(condition, *values)
        yield
        self.sums.update(self._sum(condition, *values))
        self.sums.subtract(before)

    def spending(self, since: int) -> tuple[int, int]:
        """Wei and MUSU. Only the rows between this time and the one last asked for are read."""
        if not since:
            return self.sums["spent_wei"], self.sums["spent_musu"]
        if since != self._since:
            condition = f"status IN {_CHARGED} AND signed_at >= ? AND signed_at < ?"
            passed, sign = (
                self._sum(condition, *sorted((since, self._since))),
                -1 if since > self._since else 1,
            )
            self.sums.update({f"recent_{unit}": sign * passed[f"spent_{unit}"] for unit in ("wei", "musu")})
            self._since = since
        return self.sums["recent_wei"], self.sums["recent_musu"]
