"""Does a feeding policy's lead over `scripted` fall when the crowd may copy it?

The control has `rivals="fixed"`. `pretrained` feeds too. With --guild the hunters spare the agent.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from common import new_parser

from kamigym import Scenario, load_agent
from kamigym.agents.scripted import Scripted
from kamigym.evaluation.results import ci95
from kamigym.spaces import table
from kamigym.spaces.layouts import CORE
from kamigym.units import DAY_S

FIRST_SEED, MONTHS, MONTH_DAYS = 5000, 3, 30
GOOD_MEAL, HIGHEST_PRICE_MUSU = 75, 400


class Feeder:
    """`scripted` feeds a tired kami while it has good food. This one goes to buy more, ten at a time."""

    orders, collect_above_musu, player = 10, 4500, Scripted(stop_all_within_h=1.5)

    def batch(self, observations: np.ndarray, masks: np.ndarray, to_order: Any) -> tuple[np.ndarray, Any]:
        seen, rows, masks = CORE.in_units(observations), np.arange(len(masks)), masks.astype(bool)
        actions, collect = (
            self.player.batch(observations, masks)[0],
            table.BATCH + table.PartyAction.COLLECT_READY,
        )
        is_rich = seen["party"]["bounty"].mean(axis=1) > self.collect_above_musu
        actions = np.where((actions < table.MOVE) & is_rich & masks[:, collect], collect, actions)

        food, account, best = (
            seen["inventory"][:, 0],
            seen["account"][:, 0],
            seen["prices"]["health"].argmax(axis=1),
        )
        price, way = seen["prices"]["price"][rows, best], seen["nodes"]["shop_moves"][:, 1:]
        can_buy = (price < HIGHEST_PRICE_MUSU) & (account["musu"] > 12 * price) & (account["time_left"] > 24)
        sets_out = (food["restores"] < GOOD_MEAL) & (account["musu"] > 10 * self.orders * price)
        to_order = np.where(sets_out, self.orders, 0 if to_order is None else to_order) * can_buy
        move, buy = table.MOVE + way.argmax(axis=1), table.BUY + len(table.BUY_AMOUNTS) * (best + 1) - 1
        errand = np.where(way.any(axis=1), move, buy)
        actions = np.where(
            to_order, np.where(masks[rows, errand], errand, table.ACTIONS["wait", 300]), actions
        )
        return actions, to_order - (actions == buy)


def play(policy: Any, scenario: Scenario, rivals: str | None, lives: int, days: float) -> np.ndarray:
    """For each life and month: the profit in milli-ETH a week, and the last price of the best food."""
    keywords = {"scenario": scenario, "rivals": rivals, "horizon_days": days, "obs_mode": "flat"}
    envs = gym.make_vec("KamiBench-Sim-v0", lives, numeric_info=True, threads=1, **keywords)
    (observations, info), elapsed_s, memory = envs.reset(seed=FIRST_SEED), np.zeros(lives), None
    (profits, prices), playing = np.zeros((2, lives, MONTHS)), np.arange(lives)
    while len(playing):
        month = np.minimum(MONTHS * elapsed_s[playing] / DAY_S // days, MONTHS - 1).astype(int)
        balance_wei, offers = info["balance_wei"], CORE.in_units(observations[playing])["prices"]
        prices[playing, month] = offers["price"][np.arange(len(playing)), offers["health"].argmax(axis=1)]
        actions, memory = policy.batch(observations, info["action_mask"], memory)
        observations, _, died, is_over, info = envs.step(actions)
        profits[playing, month] += (info["balance_wei"] - balance_wei)[playing] / 1e15 * 7 * MONTHS / days
        elapsed_s += info["elapsed"]
        playing = playing[~(died | is_over)[playing]]
    return np.stack([profits, prices])


def in_the_hunters_guild(scenario: Scenario) -> Scenario:
    rivals = [
        dict(group) | ({"guild": "guild"} if group.style == "hunter" else {}) for group in scenario.rivals
    ]
    return scenario.replace(party={"guild": "guild"}, rivals=rivals)


def spelled(values: np.ndarray) -> str:
    return f"{values.mean():.2f} ± {ci95(values.tolist()):.2f}"


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--scenario", default="district")
    parser.add_argument("--guild", action="store_true")
    parser.add_argument("--lives", type=int, default=32)
    options = parser.parse_args()
    lives, days = (2, 0.5) if options.quick else (options.lives, MONTHS * MONTH_DAYS)
    scenario = Scenario.load(options.scenario).replace(money={"operator_eth": 0.2})  # gas for the whole time
    scenario = in_the_hunters_guild(scenario) if options.guild else scenario
    crowds = {"may copy": None, "control": "fixed"}
    plain = {label: play(Scripted(), scenario, rivals, lives, days)[0] for label, rivals in crowds.items()}
    print("Profits are in milli-ETH a week.")
    for label, profits in plain.items():
        print(f"scripted, {label}: {spelled(profits.mean(axis=1))}")
    for name, policy in (("feeder", Feeder()), ("pretrained", load_agent("pretrained"))):
        leads = {}
        for label, rivals in crowds.items():
            profits, prices = play(policy, scenario, rivals, lives, days)
            lead = leads[label] = profits - plain[label]
            print(f"{name}, {label}: lead {spelled(lead.mean(axis=1))}")
            print(f"  cookies at the end of each month: {prices.mean(axis=0).round()} MUSU")
        print(
            f"{name}: copying takes {spelled((leads['control'] - leads['may copy']).mean(axis=1))}",
            flush=True,
        )
