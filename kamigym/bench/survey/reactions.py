"""How soon owners pull their kamis off a node once a hunter has started there.

On a busy node somebody always stops soon, by chance. So an owner counts as reacting only if it stops far more
often just after an arrival than it does both just before and a little later.
"""

import collections
import math

import numpy as np

WINDOW_S = 120
_LEAST_DEVIATIONS = 3.5  # by chance, fewer than one owner in 4,000 gets so far
_BEFORE, _AFTER = 0, 1


class ReactionTimer:
    def __init__(self) -> None:
        self._stops = np.zeros((0, 3), np.int64)
        self._arrivals: collections.deque[list[int]] = collections.deque()
        self._last_arrival_at: dict[int, int] = {}
        # For each owner: how often its first stop in each of the three windows fell on each second.
        self._counts: dict[int, np.ndarray] = collections.defaultdict(lambda: np.zeros((3, WINDOW_S), int))

    def add(self, arrivals: np.ndarray, stops: np.ndarray, now: int) -> None:
        """Both have rows of a time, a node and an account, and are complete up to `now`."""
        for arrival in arrivals.tolist():
            at, node, _ = arrival
            if at - self._last_arrival_at.get(node, -math.inf) > WINDOW_S:  # a pack arrives once
                self._arrivals.append(arrival)
            self._last_arrival_at[node] = at
        self._stops = np.r_[self._stops, stops]
        while self._arrivals and self._arrivals[0][0] + 2 * WINDOW_S < now:
            self._count(*self._arrivals.popleft())
        self._stops = self._stops[self._stops[:, 0] >= now - 3 * WINDOW_S]

    def _count(self, at: int, node: int, hunter: int) -> None:
        first, last = np.searchsorted(self._stops[:, 0], (at - WINDOW_S, at + 2 * WINDOW_S), "right")
        near, seen = self._stops[first:last], set()
        for time, _, owner in near[(near[:, 1] == node) & (near[:, 2] != hunter)].tolist():
            window, second = divmod(time - at + WINDOW_S - 1, WINDOW_S)
            if (owner, window) not in seen:
                seen.add((owner, window))
                self._counts[owner][window, second] += 1

    def fast_reaction_s(self) -> float | None:
        """The lower quartile of the reacting owners' median delays."""
        delays_s = []
        for counts in self._counts.values():
            before, after, later = counts.sum(axis=1)
            by_chance = max(before, later)
            if after - by_chance > _LEAST_DEVIATIONS * math.sqrt(after + by_chance):
                excess = np.cumsum(counts[_AFTER] - counts[_BEFORE])
                delays_s.append(1 + np.argmax(excess >= excess[-1] / 2))
        return float(np.quantile(delays_s, 0.25)) if delays_s else None
