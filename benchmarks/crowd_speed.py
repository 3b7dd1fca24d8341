"""How fast each crowd plays on one thread while the agent waits, beside the crowd of `default`."""

import time

import gymnasium as gym
from common import is_quick

from kamigym.bench.survey.simulated import survey_scenario
from kamigym.transactions import Wait
from kamigym.units import DAY_S

QUICK = is_quick(__doc__)
DAYS, ROUNDS = (1, 1) if QUICK else (30, 5)
SEEDS = {"default": range(100), "district": range(20), "yominet": range(1)}


def cpu_s(env: gym.Env, seeds: range) -> float:
    """Drawing the world is not counted."""
    spent_s = 0.0
    for seed in seeds:
        env.reset(seed=seed)
        started = time.process_time()
        for _ in range(3 * DAYS):
            env.submit(Wait(DAY_S // 3))
        spent_s += time.process_time() - started
    return spent_s


if __name__ == "__main__":
    seeds = {name: each[:1] if QUICK else each for name, each in SEEDS.items()}
    envs = {name: gym.make("KamiBench-Sim-v0", scenario=name, horizon_days=None).unwrapped for name in seeds}
    rounds = [{name: cpu_s(envs[name], seeds[name]) for name in seeds} for _ in range(ROUNDS)]
    first_rate = 0.0
    for name, env in envs.items():
        days_rate = DAYS * len(seeds[name]) / max(min(each[name] for each in rounds), 1e-9)
        surveys = [survey_scenario(name, DAYS, seed).facts for seed in seeds[name][:5]]
        rate = days_rate * sum(facts["actions_per_day"] for facts in surveys) / len(surveys)
        first_rate = first_rate or rate
        print(
            f"{name}: {rate / 1e6:.2f} million actions a CPU second, "
            f"{rate / first_rate:.2f} times default's, "
            f"{days_rate:,.0f} game days a CPU second, {env.clone_state().world.block.nbytes / 1000:,.0f} kB"
        )
