"""What the kamis of the default party yield."""

import gymnasium as gym
import numpy as np
from common import is_quick

from kamigym.spaces.layouts import in_units

SEEDS = range(2 if is_quick(__doc__) else 1000)

if __name__ == "__main__":
    default = gym.make("KamiBench-Sim-v0")
    kamis = np.concatenate([in_units(default.reset(seed=seed)[0])["party"] for seed in SEEDS])
    hourly = kamis["rate"] + 4 * kamis["rate_growth"]  # the mean of an eight-hour harvest on the first node
    print("default kamis, 5th, 50th and 95th percentile:")
    print("  MUSU an hour", np.percentile(hourly, [5, 50, 95]).round())
    print("  health for each MUSU", np.percentile(kamis["strain"], [5, 50, 95]).round(3))
