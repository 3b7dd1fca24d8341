"""Search for the parameters of `scripted`, by the cross-entropy method, on training seeds."""

import numpy as np
from common import new_parser

from kamigym.agents.scripted import Scripted, styles_of
from kamigym.agents.trials import try_styles
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.sim.settings import DEFAULT_SCENARIOS, Settings
from kamigym.sim.setup import Setup

RANGES = {
    "safe_health": (0, 0.6),
    "safety_margin": (-0.05, 0.2),
    "stop_all_within_h": (0, 6),
    "start_quorum": (0.1, 1),
    "start_health": (0.9, 1),
    "move_gain": (0, 0.2),
    "shortest_harvest_h": (1, 9),
    "watch_health": (0, 0.9),
    "watch_h": (0.017, 0.12),
    "look_h": (0.1, 2.5),
    "rest_look_h": (0.1, 1.2),
    "feed_before_h": (0, 12),
    "least_cycle_musu": (0, 600),
}
parser = new_parser(__doc__)
parser.add_argument("--spaces", choices=DEFAULT_SCENARIOS, default="v0", help="v0 plays default; v1 district")
ARGUMENTS = parser.parse_args()
if ARGUMENTS.spaces == "v1":  # where a watch takes the place of looking often
    del RANGES["watch_health"], RANGES["watch_h"]
    RANGES |= {"await_kami_h": (0, 8), "cash_out_musu": (10_000, 200_000)}
ROUNDS, CANDIDATES, ELITE, SEEDS, LAST_SEEDS = (1, 3, 2, 1, 2) if ARGUMENTS.quick else (20, 48, 10, 24, 400)
MUSU_A_KAMI_DAY = 9_521_225 / 15_827 / 70  # for each shard of an episode's reward


def player(point: np.ndarray) -> Scripted:
    spans = zip(RANGES.items(), point.clip(0, 1).tolist(), strict=True)
    return Scripted(**{name: round(low + (high - low) * share, 3) for (name, (low, high)), share in spans})


if __name__ == "__main__":
    setup, random = (
        Setup.build(Settings.from_keywords({"spaces": ARGUMENTS.spaces})),
        np.random.default_rng(0),
    )
    mean, spread = np.full(len(RANGES), 0.5), np.full(len(RANGES), 0.3)
    for number in range(ROUNDS):
        points = (mean + spread * random.standard_normal((CANDIDATES, len(RANGES)))).clip(0, 1)
        seeds = range(DERIVED_SEEDS + number * SEEDS, DERIVED_SEEDS + (number + 1) * SEEDS)
        scores = try_styles(setup, styles_of([*map(player, points)]), seeds, threads=None).mean(axis=1)
        elite = points[scores.argsort()[-ELITE:]]
        mean, spread = elite.mean(axis=0), 0.6 * spread + 0.4 * elite.std(axis=0) + 0.01
        print(f"round {number + 1}: median {np.median(scores) * MUSU_A_KAMI_DAY:.0f}", flush=True)
    seeds = range(DERIVED_SEEDS + ROUNDS * SEEDS, DERIVED_SEEDS + ROUNDS * SEEDS + LAST_SEEDS)
    found, shipped = (
        try_styles(setup, styles_of([player(mean), Scripted()]), seeds, threads=None) * MUSU_A_KAMI_DAY
    )
    print(f"{player(mean)}\nMUSU a kami a day on {LAST_SEEDS} more seeds: {found.mean():.0f}")
    print(f"The shipped defaults: {shipped.mean():.0f}")
