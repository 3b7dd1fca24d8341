"""Long runs of the simulator that check its invariants and its memory. It fails at the first fault.

Random steps over every bundled scenario and both sets of verbs; fewer of them again with Numba's bounds
checks; and lives of five game years with no reset.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import invariants
import numpy as np
import psutil
from common import new_parser
from workloads import DEFAULT, ID, legal_actions

import kamigym
from kamigym.meter.statement import make_statement
from kamigym.units import DAY_S, SHARD_WEI

# In these two, every verb is soon legal.
RICH_SCENARIOS = [Path(__file__).parents[1] / "tests" / name for name in ("busy.toml", "whole.toml")]
ANY_ACTION_SHARE, MOST_GROWTH_MB = 0.1, 8
YEAR_DAYS = 365


def memory_mb() -> float:
    return psutil.Process().memory_info().rss / 1e6


def inspect(batch: Any, number: int, what: str) -> None:
    world = batch.world(number)
    if claims := invariants.broken(world, batch.setup.catalog_in(world).rules):
        sys.exit(f"{what}, seed {world.seed}, at {world.now}: it is not true that {'; '.join(claims)}.")


class RandomPlay:
    """Nine actions in ten are legal. Every result is checked, and one whole world for each call."""

    def __init__(self, scenario: str | Path, verbs: str, worlds: int) -> None:
        self.name, self._conserves_shards = f"{Path(scenario).stem}, {verbs}", verbs == "core"
        self._envs = gym.make_vec(ID, worlds, threads=1, obs_mode="flat", scenario=scenario, verbs=verbs)
        self._batch, self._random = self._envs.unwrapped._batch, np.random.default_rng(0)
        self._masks, self._profits = self._envs.reset(seed=0)[1]["action_mask"], np.zeros(worlds)
        self._ended, self._opening_shards = np.zeros(worlds, bool), [*map(self._shards, range(worlds))]
        self.steps = self.episodes = 0

    def _shards(self, number: int) -> int:
        return invariants.shards(self._batch.world(number), self._batch.setup.catalog.rules)

    def step(self) -> None:
        (worlds, entries), random, space = (
            self._masks.shape,
            self._random,
            self._envs.single_observation_space,
        )
        actions = legal_actions(self._masks, random.random(worlds))
        actions = np.where(
            random.random(worlds) < ANY_ACTION_SHARE, random.integers(entries, size=worlds), actions
        )
        was_legal, restarts = self._masks[np.arange(worlds), actions] == 1, self._ended
        observations, rewards, terminated, truncated, info = self._envs.step(actions)
        self._masks, self._ended = info["action_mask"], terminated | truncated
        assert (restarts | (was_legal == (info["status"] != "rejected"))).all(), "the mask was wrong"
        assert (restarts | (info["elapsed"] > 0)).all(), "a world did not advance"
        assert (observations.min(0) >= space.low).all() and (observations.max(0) <= space.high).all()
        self._profits = np.where(restarts, 0, self._profits + rewards)
        self.steps, self.episodes = self.steps + (~restarts).sum(), self.episodes + self._ended.sum()
        for number in np.flatnonzero(restarts) if self._conserves_shards else ():
            self._opening_shards[number] = self._shards(number)
        self._check_world(random.integers(worlds))

    def _check_world(self, number: int) -> None:
        inspect(self._batch, number, self.name)
        profit_wei = make_statement(self._batch.world(number), self._batch.setup.tariff).profit_wei
        assert np.isclose(self._profits[number], profit_wei / SHARD_WEI), "rewards do not sum to the profit"
        if self._conserves_shards:
            assert self._shards(number) == self._opening_shards[number], "shards were made or lost"


def random_steps(steps: int, worlds: int) -> None:
    scenarios = ["default", "newcomer", "predators", "questing", *RICH_SCENARIOS]
    plays, total = [(scenario, verbs) for scenario in scenarios for verbs in ("core", "full")], 0
    for scenario, verbs in plays:
        play, started, share = RandomPlay(scenario, verbs, worlds), time.perf_counter(), steps / len(plays)
        while play.steps < share / 10:
            play.step()
        early_mb = memory_mb()
        while play.steps < share:
            play.step()
        growth_mb, total = memory_mb() - early_mb, total + play.steps
        print(
            f"{play.name:<18}{play.steps:>11,} steps{play.episodes:>8,} episodes"
            f"{time.perf_counter() - started:>5.0f} s   memory {early_mb:.0f} MB, then {growth_mb:+.1f}",
            flush=True,
        )
        assert growth_mb < MOST_GROWTH_MB, "the memory has grown"
    print(f"{total:,} steps with no fault", flush=True)


def long_life(agent: str, verbs: str, days: float) -> None:
    """In the default scenario, with enough ETH that no life ends for want of gas."""
    scenario = DEFAULT.replace(money={"operator_eth": 2})
    env = gym.make(ID, scenario=scenario, verbs=verbs, horizon_days=None, obs_mode="flat").unwrapped
    policy, (observation, _), age_s, steps = kamigym.load_agent(agent), env.reset(seed=0), 0, 0
    getattr(policy, "attach", lambda env: None)(env)
    world, early_mb = env._batch.world(0), memory_mb()
    for day in range(1, int(days) + 1):
        sent = world.rival_transactions
        while age_s < day * DAY_S:
            observation, _, terminated, truncated, info = env.step(policy(observation, env.action_masks()))
            assert not (terminated or truncated) and env.observation_space.contains(observation)
            age_s, steps = age_s + info["elapsed"], steps + 1
        inspect(env._batch, 0, f"{agent}, {verbs}")
        if day % YEAR_DAYS == 0 or day == days:
            profit_eth, growth_mb = env.statement().profit_wei / 1e18, memory_mb() - early_mb
            print(
                f"{agent}, {verbs}, day {day:,}: {steps:,} steps, profit {profit_eth:+.3f} ETH, "
                f"{world.rival_transactions - sent} rival transactions that day, memory {growth_mb:+.1f} MB",
                flush=True,
            )
    assert memory_mb() - early_mb < MOST_GROWTH_MB, "the memory has grown"


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--steps", type=int, help="make only so many random steps, and nothing else")
    options = parser.parse_args()
    random_steps(options.steps or (500 if options.quick else 10**8), 4 if options.quick else 1024)
    if options.steps:
        return
    for agent, verbs in (("scripted", "core"), ("random", "full")):
        long_life(agent, verbs, 2 if options.quick else 5 * YEAR_DAYS)
    if not options.quick:
        print("With bounds checks:", flush=True)
        checking = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
        sys.exit(subprocess.run([sys.executable, __file__, "--steps=12000000"], env=checking).returncode)


if __name__ == "__main__":
    main()
