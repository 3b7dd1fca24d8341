"""The cross-entropy method, for the parameters of a hand-written agent."""

from collections.abc import Callable

import numpy as np

from kamigym.sim.reset import DERIVED_SEEDS

Point = dict[str, float]


def training_seeds(first: int, count: int) -> range:
    return range(DERIVED_SEEDS + first, DERIVED_SEEDS + first + count)


def search(
    ranges: dict[str, tuple[float, float]],
    score: Callable[[list[Point], range], np.ndarray],
    rounds: int,
    candidates: int,
    seeds: int,
) -> Point:
    """`score` gives the mean of each point on these seeds. Each round has new ones."""

    def point(shares: np.ndarray) -> Point:
        spans = zip(ranges.items(), shares.clip(0, 1).tolist(), strict=True)
        return {name: round(low + (high - low) * share, 3) for (name, (low, high)), share in spans}

    random, mean, spread = np.random.default_rng(0), np.full(len(ranges), 0.5), np.full(len(ranges), 0.3)
    for number in range(rounds):
        shares = (mean + spread * random.standard_normal((candidates, len(ranges)))).clip(0, 1)
        scores = score([*map(point, shares)], training_seeds(number * seeds, seeds))
        elite = shares[scores.argsort()[-(candidates // 5 + 1) :]]
        mean, spread = elite.mean(axis=0), 0.6 * spread + 0.4 * elite.std(axis=0) + 0.01
        print(f"round {number + 1}: median {np.median(scores):.3f}", flush=True)
    return point(mean)
