"""The cost of a parallel step by the number of agents. Choosing the actions is not timed.

Every agent is awake in every step, which is the worst case: all take a random legal transaction, and
then all wait for five minutes.
"""

import statistics
import time
from typing import Any

import numpy as np
from common import is_quick

import kamigym
from kamigym.spaces import table

SIZES, ROUNDS, STEPS = ((4, 8), 1, 4) if is_quick(__doc__) else ((4, 8, 16, 32, 64), 7, 300)
WAIT = table.ACTIONS["wait", 300]


def step_s(env: Any, seed: int) -> float:
    random, spent_s = np.random.default_rng(seed), 0.0
    env.reset(seed=seed)
    for step in range(STEPS):
        legal = {name: np.flatnonzero(env.action_masks(name))[table.MOVE :] for name in env.agents}
        acts = step % 2 and all(map(len, legal.values()))
        actions = {name: int(random.choice(legal[name])) if acts else WAIT for name in env.agents}
        started = time.process_time()
        infos = env.step(actions)[4]
        spent_s += time.process_time() - started
        assert [name for name, info in infos.items() if info["awake"]] == env.possible_agents
    assert all(env.statement(name).gas_wei for name in env.agents)
    return spent_s / STEPS


def main() -> None:
    envs = [kamigym.parallel_env(num_agents=size, obs_mode="flat", horizon_days=None) for size in SIZES]
    rounds = [[step_s(env, seed) for env in envs] for seed in range(ROUNDS)]
    costs_s = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print("agents  microseconds  times the first")
    for size, cost_s in zip(SIZES, costs_s, strict=True):
        print(f"{size:6}  {1e6 * cost_s:12.0f}  {cost_s / costs_s[0]:15.1f}")


if __name__ == "__main__":
    main()
