"""What each bundled crowd does in a week with an idle agent, and what the default kamis yield."""

import gymnasium as gym
import numpy as np
from common import is_quick

from kamigym.spaces.layouts import in_units
from kamigym.transactions import Wait
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.scenarios.scenario import bundled_scenarios

SEEDS, DAYS = range(2 if is_quick(__doc__) else 1000), 7


def daily_activity(scenario: str) -> np.ndarray:
    """Transactions and liquidations a day, for each seed. Each liquidation pays one Obol."""
    env, obol, rows = (
        gym.make("KamiBench-Sim-v0", scenario=scenario).unwrapped,
        bundled_catalog().rules.obol,
        [],
    )
    for seed in SEEDS:
        env.reset(seed=seed)
        before = env.clone_state().world
        for _ in range(3 * DAYS):
            env.submit(Wait(8 * 3600))
        after = env.clone_state().world
        kills = after.inventory[:, obol].clip(0).sum() - before.inventory[:, obol].clip(0).sum()
        rows.append((after.rival_transactions / DAYS, kills / DAYS))
    return np.array(rows)


if __name__ == "__main__":
    for name in bundled_scenarios():
        sent, kills = daily_activity(name).T
        print(f"{name}: {sent.mean():.0f} sent a day (least {sent.min():.0f}), {kills.mean():.1f} kills")
    default = gym.make("KamiBench-Sim-v0")
    kamis = np.concatenate([in_units(default.reset(seed=seed)[0])["party"] for seed in SEEDS])
    hourly = kamis["rate"] + 4 * kamis["rate_growth"]  # the mean of an eight-hour harvest on the first node
    print("default kamis, 5th, 50th and 95th percentile:")
    print("  MUSU an hour", np.percentile(hourly, [5, 50, 95]).round())
    print("  health for each MUSU", np.percentile(kamis["strain"], [5, 50, 95]).round(3))
