"""Search for the parameters of `scripted`, by the cross-entropy method, on training seeds."""

import numpy as np
from common import new_parser
from search import Point, search, training_seeds

from kamigym.agents.scripted import Scripted, styles_of
from kamigym.agents.trials import try_styles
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
parser.add_argument("--scenario", help="another than that of the spaces")
parser.add_argument("--rounds", type=int, default=20)
ARGUMENTS = parser.parse_args()
if ARGUMENTS.spaces == "v1":  # where a watch takes the place of looking often
    del RANGES["watch_health"], RANGES["watch_h"]
    RANGES |= {"await_kami_h": (0, 8), "cash_out_musu": (10_000, 200_000)}
ROUNDS, CANDIDATES, SEEDS, LAST_SEEDS = (1, 3, 1, 2) if ARGUMENTS.quick else (ARGUMENTS.rounds, 48, 24, 400)
MUSU_A_KAMI_DAY = 9_521_225 / 15_827 / 70  # for each shard of an episode's reward


def score(points: list[Point], seeds: range) -> np.ndarray:
    styles = styles_of([Scripted(**point) for point in points])
    return try_styles(SETUP, styles, seeds, threads=None).mean(axis=1) * MUSU_A_KAMI_DAY


if __name__ == "__main__":
    scenario = ARGUMENTS.scenario or DEFAULT_SCENARIOS[ARGUMENTS.spaces]
    SETUP = Setup.build(Settings(scenario, spaces=ARGUMENTS.spaces))
    best = search(RANGES, score, ROUNDS, CANDIDATES, SEEDS)
    found, shipped = score([best, {}], training_seeds(ROUNDS * SEEDS, LAST_SEEDS))
    print(f"{Scripted(**best)}\nMUSU a kami a day on {LAST_SEEDS} more seeds: {found:.0f}")
    print(f"The shipped defaults: {shipped:.0f}")
