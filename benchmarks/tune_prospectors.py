"""Search for the habits of `informed`, or of a fixed tour, on training seeds of `drift`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from common import new_parser
from search import Point, search, training_seeds

from kamigym.agents.prospectors.informed import Informed, InformedHarvester
from kamigym.agents.prospectors.routine import Habits, act, read
from kamigym.benchmark.suites import Suite
from kamigym.benchmark.worlds import Worlds
from kamigym.sim.step import Order
from kamigym.spaces.tour import next_on_tour

HABITS = Habits(0.019, -0.049, 0.194, 0.719, 0.798, 22, 86, 125)
RANGES = {
    "safe_health": (0, 0.04),
    "safety_margin": (-0.06, 0.06),
    "stop_all_within_h": (0, 1.2),
    "sets_out_health": (0.5, 1),
    "meal_share": (0.4, 1.1),
    "fewest_meals": (0, 40),
    "most_meals": (50, 250),
    "meal_musu": (60, 180),
}
OF_INFORMED = {"least_left_h": (0, 6), "last_meal_h": (1, 4), "last_meal_share": (0.4, 1)}


@dataclass(frozen=True)
class Tour:
    """The best hand-written policy without memory that we have. Its room tells it how far it has come."""

    habits: Habits = HABITS

    def batch(self, observations: Any, masks: Any, memory: None) -> tuple[np.ndarray, None]:
        flat, seen, legal = read(observations, masks)
        return act(flat, seen, legal, self.habits, next_on_tour(seen)), None


def weekly_profits(player: Any, suite: Suite, seeds: Sequence[int]) -> np.ndarray:
    """In milli-ETH. No world loses its row, so that each can have habits of its own."""
    worlds, rows = Worlds(suite, seeds), np.arange(len(seeds))
    insights = [lambda row=row: (worlds.batch.world(row), worlds.setup) for row in rows.tolist()]
    memory = insights if isinstance(player, Informed | InformedHarvester) else None
    while not worlds.is_over.all():
        actions, memory = player.batch(*worlds.sight(rows), memory)
        worlds.step(np.where(worlds.is_over, Order.SKIP, actions))
    return np.array([life.outcome.profit_wei for life in worlds.played()]) / 1e15 * 7 / suite.days


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--agent", choices=("tour", "informed"), default="tour")
    flags = parser.parse_args()
    rounds, candidates, seeds, last_seeds, days = (1, 3, 1, 2, 1) if flags.quick else (8, 30, 6, 64, 35)
    suite, kind = Suite("tuning", "drift", seeds, days), {"tour": Tour, "informed": Informed}[flags.agent]

    def player(values: dict[str, Any]) -> Any:
        habits = Habits(**{field.name: values[field.name] for field in fields(Habits)})
        return kind(habits, **{name: values[name] for name in values.keys() - RANGES.keys()})

    def score(points: list[Point], seeds: range) -> np.ndarray:
        by_world = {name: np.repeat([point[name] for point in points], len(seeds)) for name in points[0]}
        return (
            weekly_profits(player(by_world), suite, [*seeds] * len(points)).reshape(len(points), -1).mean(1)
        )

    best = search(RANGES | (OF_INFORMED if kind is Informed else {}), score, rounds, candidates, seeds)
    later = training_seeds(rounds * seeds, last_seeds)
    found, shipped = (weekly_profits(each, suite, later).mean() for each in (player(best), kind()))
    print(f"{best}\nMilli-ETH a week on {last_seeds} more seeds: {found:.3f}. As shipped: {shipped:.3f}")
