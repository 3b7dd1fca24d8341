"""Does a feeding policy's lead over `scripted` fall when the crowd may copy it? The control is `rivals="fixed"`."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from common import new_parser

from kamigym import Scenario
from kamigym.agents.scripted import Scripted
from kamigym.evaluation.results import ci95
from kamigym.spaces import table
from kamigym.spaces.features import HIGHS, OBSERVATION
from kamigym.units import DAY_S
from kamigym.world.state.offchain import KAMI_ITEM_SLOTS, PARTY_SLOTS

FIRST_SEED, MONTH_DAYS = 5000, 30
GOOD_MEAL, FULL_LARDER, HIGHEST_PRICE_MUSU = 75, 30, 400


@dataclass(frozen=True)
class Feeder:
    """`scripted`, but it keeps its kamis out on food from the shop. The defaults did best in the control."""

    feed_below: float = 0.45
    collect_above_musu: float = 2500

    def batch(self, observations: np.ndarray, masks: np.ndarray, _: None = None) -> tuple[np.ndarray, None]:
        actions, _ = Scripted().batch(observations, masks)
        seen, rows = (observations * HIGHS).astype(np.float32).view(OBSERVATION)[:, 0], np.arange(len(masks))
        food, offers = seen["inventory"][:, 0], seen["prices"]
        meals, best = food["count"] * (food["restores"] >= GOOD_MEAL), offers["health"].argmax(axis=1)
        party, feed = seen["party"], table.USE_ITEM + KAMI_ITEM_SLOTS * np.arange(PARTY_SLOTS)
        hungry = masks[:, feed] * party["harvesting"] * (party["health"] < self.feed_below)
        is_idle, collect = actions < table.MOVE, table.BATCH + table.PartyAction.COLLECT_READY
        is_rich = party["bounty"].mean(axis=1) > self.collect_above_musu
        actions = np.where(is_idle & is_rich & (masks[:, collect] > 0), collect, actions)
        actions = np.where(is_idle & (meals > 0) & hungry.any(axis=1), feed[hungry.argmax(axis=1)], actions)
        price = offers["price"][rows, best]
        shops = (price < HIGHEST_PRICE_MUSU) & (seen["account"]["musu"][:, 0] > FULL_LARDER * price)
        shops &= seen["account"]["time_left"][:, 0] > 24
        way = seen["nodes"]["shop_moves"][:, 1:]
        sets_out = (meals == 0) & way.any(axis=1) & shops
        move, buy = table.MOVE + way.argmax(axis=1), table.BUY + len(table.BUY_AMOUNTS) * (best + 1) - 1
        actions = np.where(sets_out, np.where(masks[rows, move], move, table.ACTIONS["wait", 300]), actions)
        return np.where(shops & (meals < FULL_LARDER) & masks[rows, buy], buy, actions), None


def play(
    policy: Scripted | Feeder, scenario: Scenario, rivals: str | None, lives: int, days: float
) -> np.ndarray:
    """For each life and third of the time: the profit in milli-ETH a week, and the last price of cookies."""
    keywords = {"scenario": scenario, "rivals": rivals, "horizon_days": days, "obs_mode": "flat"}
    envs = gym.make_vec("KamiBench-Sim-v0", lives, numeric_info=True, **keywords)
    (observations, info), elapsed_s = envs.reset(seed=FIRST_SEED), np.zeros(lives)
    profits, prices, playing = np.zeros((lives, 3)), np.zeros((lives, 3)), np.arange(lives)
    while len(playing):
        balance_wei, third = (
            info["balance_wei"],
            np.minimum(3 * elapsed_s[playing] / DAY_S // days, 2).astype(int),
        )
        offers = (observations * HIGHS).astype(np.float32).view(OBSERVATION)["prices"][playing, 0]
        prices[playing, third] = offers["price"][np.arange(len(playing)), offers["health"].argmax(axis=1)]
        observations, _, died, is_over, info = envs.step(policy.batch(observations, info["action_mask"])[0])
        profits[playing, third] += (info["balance_wei"] - balance_wei)[playing] / 1e15 * 7 / (days / 3)
        elapsed_s += info["elapsed"]
        playing = playing[~(died | is_over)[playing]]
    return np.stack([profits, prices])


def spelled(values: np.ndarray) -> str:
    return f"{values.mean():.2f} ± {ci95(values.tolist()):.2f}"


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--scenario", default="district")
    parser.add_argument("--lives", type=int, default=48)
    options = parser.parse_args()
    lives, days = (2, 0.5) if options.quick else (options.lives, 3 * MONTH_DAYS)
    scenario = Scenario.load(options.scenario).replace(money={"operator_eth": 0.2})  # gas for the whole time
    leads = {}
    for label, rivals in (("may copy", None), ("control", "fixed")):
        (plain, _), (fed, prices) = (
            play(each, scenario, rivals, lives, days) for each in (Scripted(), Feeder())
        )
        leads[label] = (fed - plain).mean(axis=1)
        print(
            f"{label}: milli-ETH a week: scripted {spelled(plain.mean(axis=1))}, feeder {spelled(fed.mean(axis=1))}"
        )
        print(f"  lead {spelled(leads[label])}; by month {', '.join(map(spelled, (fed - plain).T))}")
        print(f"  cookies at the end of each month: {prices.mean(axis=0).round().tolist()} MUSU")
    print(f"copying takes {spelled(leads['control'] - leads['may copy'])} from the lead")
