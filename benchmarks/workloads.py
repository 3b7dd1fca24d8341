"""The simulator under uniformly random legal actions. Drawing them is part of the work."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from common import Runner
from numba import njit

import kamigym
from kamigym.jit.wide import trailing_zeros
from kamigym.spaces.table import WAITS_S
from kamigym.units import DAY_S

ID = "kamigym:KamiBench-Sim-v0"
DEFAULT = kamigym.Scenario.load("default")


def varied(random: np.random.Generator) -> kamigym.Scenario:
    """A scenario of the default one's size and nearly its work, with a party, crowd and pool of its own."""
    return DEFAULT.replace(
        party={"level": [random.integers(40, 45), 56]},
        money={"operator_eth": random.uniform(0.02, 0.03)},
        pool={"musu": random.integers(9_000_000, 10_000_000)},
    )


@njit(cache=True)
def legal_actions(masks: np.ndarray, rolls: np.ndarray, first: int = 0) -> np.ndarray:
    """One of each row's legal actions from `first` on, or 0. Masks are read by the word, as most are 0."""
    size, entries = masks.shape[1], masks.ravel()
    actions, legal = np.zeros(len(masks), np.int64), np.empty(size, np.int64)
    padded = np.zeros(size + 8 - size % 8, np.int8)
    words = padded.view(np.int64)
    for row in range(len(masks)):
        mask = entries[row * size + first : (row + 1) * size]
        for action in range(len(mask)):
            padded[action] = mask[action]
        count = 0
        for position in range(len(words)):
            word = words[position]
            while word:
                legal[count] = 8 * position + trailing_zeros(word) // 8
                word &= word - 1
                count += 1
        if count:
            actions[row] = first + legal[int(rolls[row] * count)]
    return actions


class PerStep(NamedTuple):
    transactions: float
    """The agent's and the rivals'."""
    game_days: float


class Vector:
    def __init__(self, worlds: int, threads: int = 1, **keywords: Any) -> None:
        self.envs = gym.make_vec(ID, worlds, threads=threads, obs_mode="flat", **keywords)
        self.info, self._random = self.envs.reset(seed=0)[1], np.random.default_rng(0)

    def __call__(self) -> int:
        actions = legal_actions(self.info["action_mask"], self._random.random(self.envs.num_envs))
        self.info = self.envs.step(actions)[-1]
        return np.count_nonzero(self.info["elapsed"])  # a call that only resets a world is no step

    def _rivals_sent(self) -> np.ndarray:
        return self.envs.unwrapped._batch.headers["rival_transactions"].copy()

    def watch(self, calls: int) -> PerStep:
        """Play on, untimed, and make sure that the worlds advance."""
        steps = transactions = elapsed_s = 0
        for _ in range(calls):
            earlier = self._rivals_sent()
            steps += self()
            status, stepped = self.info["status"], self.info["elapsed"] > 0
            assert set(status) <= {"waited", "success"}, "a legal action has failed"
            transactions += (status == "success").sum() + (self._rivals_sent() - earlier)[stepped].sum()
            elapsed_s += self.info["elapsed"].sum()
        assert steps > 0.9 * calls * self.envs.num_envs and transactions > steps, "the worlds did not advance"
        return PerStep(transactions / steps, elapsed_s / DAY_S / steps)


class ManyAgents:
    """64 agents a world, with ten kamis each and no rivals. Each sends a random legal transaction.

    One that has none waits for a minute, and neither that wait nor its sleep counts as a step. Fees soon
    leave most without one, so episodes are short.
    """

    def __init__(self, worlds: int, threads: int = 1, **keywords: Any) -> None:
        scenario = DEFAULT.replace(rivals=[])
        self.envs = kamigym.vector_parallel_env(
            worlds, 64, threads=threads, scenario=scenario, obs_mode="flat", max_episode_steps=256, **keywords
        )
        self.info, self._random = self.envs.reset(seed=0)[1], np.random.default_rng(0)

    def __call__(self) -> int:
        masks = self.info["action_mask"]
        rows = masks.reshape(-1, masks.shape[-1])
        actions = legal_actions(rows, self._random.random(len(rows)), len(WAITS_S)).reshape(masks.shape[:2])
        self.info = self.envs.step(actions)[-1]
        return np.count_nonzero(actions * self.info["elapsed"])  # a call that only resets a world is no step


def single(chunk: int = 500) -> Runner:
    env, random = gym.make(ID), np.random.default_rng(0)
    _, info = env.reset(seed=0)

    def run() -> int:
        nonlocal info
        for roll in random.random(chunk).tolist():
            (legal,) = info["action_mask"].nonzero()
            _, _, terminated, truncated, info = env.step(legal.item(int(roll * len(legal))))
            assert info["elapsed"] > 0, "the world did not advance"
            if terminated or truncated:
                _, info = env.reset()
        return chunk

    return run
