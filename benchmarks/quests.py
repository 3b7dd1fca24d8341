"""How far `quester` gets in 60 days of `district`, from an account with no kami and 0.11 ETH."""

from collections import Counter
from decimal import Decimal

import gymnasium as gym
import numpy as np
from common import new_parser

import kamigym
from kamigym.evaluation.episodes import play
from kamigym.spaces.layouts import in_units
from kamigym.units import DAY_S
from kamigym.world.rules.ruleset import bundled_ruleset

SEED_ETH, PILOT_QUESTS = Decimal("0.11"), 79

if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="how many, from 0 on")
    parser.add_argument("--owner-eth", type=Decimal, default="0.01", help="the operator has the rest")
    parser.add_argument("--gacha-kamis", type=int, help="by default, the scenario's")
    flags = parser.parse_args()
    seeds, days = (range(1), 0.1) if flags.quick else (range(flags.seeds), 60)
    scenario = kamigym.Scenario.load("district").replace(
        money={"operator_eth": SEED_ETH - flags.owner_eth, "owner_eth": flags.owner_eth},
        party={"kamis": 0, "items": {}, "rooms": [1]},
        market={} if flags.gacha_kamis is None else {"gacha_kamis": flags.gacha_kamis},
    )
    env = gym.make("KamiBench-Sim-v0", scenario=scenario, verbs="full", objective="quests", horizon_days=days)
    quests, counts, left_open = bundled_ruleset(scenario.ruleset).quests, [], Counter[int]()
    print(f"| seed | quests | day of quest {PILOT_QUESTS + 1} | kamis | ETH left |")
    for seed in seeds:
        rewards, passed_on = 0.0, "never"
        for moment in play(env, kamigym.load_agent("quester"), seed):
            if rewards <= PILOT_QUESTS < (rewards := rewards + moment.step[2]):
                passed_on = f"{moment.elapsed_s / DAY_S:.1f}"
        last, statement = in_units(moment.step[0]), env.unwrapped.statement()
        done = {quests[slot].index for slot in np.flatnonzero(last["finished"]["complete"])}
        left_open.update({round(quest) for quest in last["quests"]["quest"]} - done - {0})
        counts.append(statement.quests)
        kamis, eth = last["party"]["present"].sum(), statement.spendable_wei / 10**18
        print(f"| {seed} | {statement.quests} | {passed_on} | {kamis:.0f} | {eth:.3f} |", flush=True)
    print(f"Quests: {np.mean(counts):.1f} on average, from {min(counts)} to {max(counts)}.")
    print("Open at the end, in how many lives:", ", ".join(f"{q}: {n}" for q, n in sorted(left_open.items())))
