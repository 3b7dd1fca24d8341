"""How the best baselines earn: what they send in a week of `default`, and where the money goes."""

from collections import Counter

import gymnasium as gym
from common import is_quick

import kamigym
from kamigym.agents import Policy
from kamigym.spaces import table
from kamigym.spaces.layouts import in_units
from kamigym.units import DAY_S, SHARD_WEI
from kamigym.world.scenarios.scenario import CashPool

AGENTS = "scripted", "planner", "pretrained"
SEEDS, DAYS = (range(1), 0.1) if is_quick(__doc__) else (range(20), 7)
MUSU_WEI = CashPool().shards * SHARD_WEI / CashPool().musu
VERBS = {action: verb for verb, actions in table.RANGES.items() for action in actions}


def week(env: gym.Env, policy: Policy, seed: int) -> Counter:
    observation, info = env.reset(seed=seed)
    getattr(policy, "attach", lambda env: None)(env)
    tally, after, ended = Counter(), in_units(observation), False
    while not ended:
        action = policy(observation, info["action_mask"])
        observation, _, terminated, truncated, info = env.step(action)
        before, after, ended = after, in_units(observation), terminated or truncated
        alive_before, alive = (
            (seen["party"]["resting"] + seen["party"]["harvesting"]) for seen in (before, after)
        )
        tally["time spent harvesting, %"] += (
            100 * before["party"]["harvesting"].mean() * info["elapsed"] / (DAYS * DAY_S)
        )
        tally["kamis lost"] += (alive < alive_before).sum()
        tally[f"`{VERBS[action]}` actions"] += 1
        if VERBS[action] == "buy":
            tally["spent in shops, MUSU"] += (before["account"]["musu"] - after["account"]["musu"])[0]
    statement = env.unwrapped.statement()
    tally["marked earnings, MUSU"] = statement.marked_earnings_wei / MUSU_WEI
    tally["realised earnings, MUSU"] = statement.realised_earnings_wei / MUSU_WEI
    tally["gas, MUSU"] = statement.gas_wei / MUSU_WEI
    return tally


if __name__ == "__main__":
    default = gym.make("KamiBench-Sim-v0", obs_mode="flat", horizon_days=DAYS)
    totals = [
        sum((week(default, policy, seed) for seed in SEEDS), Counter())
        for policy in map(kamigym.load_agent, AGENTS)
    ]
    print(f"| a week's mean | {' | '.join(AGENTS)} |")
    for name in sorted(set().union(*totals)):
        print(f"| {name} | {' | '.join(f'{total[name] / len(SEEDS):,.1f}' for total in totals)} |")
