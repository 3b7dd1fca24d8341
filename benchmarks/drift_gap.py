"""What makes `informed`'s lead in a suite, and how near other policies without memory come to `frozen`."""

from dataclasses import replace
from typing import Any

import numpy as np
from common import new_parser
from tune_prospectors import HABITS, Tour, weekly_profits

import kamigym
from kamigym.agents.prospectors import informed
from kamigym.agents.prospectors.routine import act, read
from kamigym.agents.scripted import Scripted
from kamigym.benchmark.suites import SUITES, Suite
from kamigym.evaluation.results import ci95
from kamigym.spaces.layouts import CORE_V1
from kamigym.spaces.table import KAMI_SLOTS
from kamigym.spaces.tour import TOUR, next_on_tour

ACTIONS = CORE_V1.actions
TUNED = Scripted(
    safe_health=0.024,
    safety_margin=-0.026,
    stop_all_within_h=0.87,
    start_quorum=0.197,
    start_health=0.969,
    move_gain=0.096,
    shortest_harvest_h=4.507,
    look_h=1.149,
    rest_look_h=0.462,
    feed_before_h=5.769,
    least_cycle_musu=257.211,
    cash_out_musu=79694.478,
    await_kami_h=4.186,
)
"""From `tune_scripted.py --spaces v1 --scenario drift --rounds 6`."""


class ShortTour:
    """It looks only at the 14 nodes above ground, and harvests at the last of them if none was rich."""

    def batch(self, observations: Any, masks: Any, memory: None) -> tuple[np.ndarray, None]:
        flat, seen, legal = read(observations, masks)
        tour, here = tuple(node for node in TOUR if node < 60), seen["here"][:, 0]
        actions = act(flat, seen, legal, HABITS, next_on_tour(seen, tour))
        has_come = (here["room"] == tour[-1]) & (seen["since"]["time"][:, 0] < 0.01)
        goes_on = (actions >= ACTIONS["travel", 1]) | (actions == ACTIONS["wait", 600])
        return np.where(has_come & goes_on, ACTIONS["batch", "start_ready"], actions), None


class Marker:
    """It leaves its last kami on the first rich node that it finds, and begins each search there."""

    def batch(self, observations: Any, masks: Any, memory: None) -> tuple[np.ndarray, None]:
        flat, seen, legal = read(observations, masks)
        is_parked, can_return = (
            seen["party"]["harvesting"][:, -1] > 0,
            legal[:, ACTIONS["travel", "party"]].copy(),
        )
        hidden = [*np.flatnonzero(KAMI_SLOTS == 9), ACTIONS["travel", "party"]]
        hidden += [ACTIONS["batch", name] for name in ("stop_ready", "stop_weak", "stop_endangered")]
        legal[np.ix_(is_parked & (seen["account"]["time_left"][:, 0] > 1), hidden)] = False
        seen["totals"]["harvesting"][:, 0] -= is_parked
        slot = CORE_V1.feature_names.index("party[9].present")
        flat[is_parked, slot : slot + len(CORE_V1.sections["party"].features)] = 0
        actions = act(flat, seen, legal, HABITS, next_on_tour(seen))
        sets_out = (actions >= ACTIONS["travel", 1]) & (seen["account"]["stamina"][:, 0] >= 100)
        return np.where(sets_out & can_return, ACTIONS["travel", "party"], actions), None


def compare(title: str, suite: Suite, lives: int, players: dict[str, Any]) -> None:
    """Each against the first, life by life."""
    print(f"| {title} | milli-ETH a week | against the first |")
    first = None
    for name, player in players.items():
        profits = weekly_profits(player, suite, suite.seeds(lives))
        first = profits if first is None else first
        shares = (profits - first) / abs(first.mean())
        print(
            f"| {name} | {profits.mean():.2f} | {shares.mean():+.1%} ± {ci95(shares.tolist()):.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--lives", type=int, default=40)
    flags = parser.parse_args()
    suite = replace(SUITES["drift-v1"], days=1) if flags.quick else SUITES["drift-v1"]
    lives, told = 2 if flags.quick else flags.lives, informed.Informed()
    frozen = kamigym.load_agent("frozen")
    players = {
        "`frozen`": frozen,
        "`informed`": told,
        "a fixed tour": Tour(),
        "`scripted`, tuned on `drift`": TUNED,
        "a tour without buying food": Tour(replace(HABITS, fewest_meals=0, most_meals=0)),
        "a scout that sets out at once": Tour(replace(HABITS, sets_out_health=0)),
        "a short tour": ShortTour(),
        "a parked marker": Marker(),
    }
    compare("policy", suite, lives, players)
    for name, change in {"patches": {"patch_days": None}, "a rich node": {"rich_yield": 1.0}}.items():
        other = replace(suite, changes={"drift": suite.changes["drift"] | change})
        plain = kamigym.load_agent("pretrained-v1")
        pair = (frozen, told) if name == "patches" else (plain, informed.InformedHarvester())
        compare(f"without {name}", other, lives, dict(zip(("without memory", "informed"), pair, strict=True)))
