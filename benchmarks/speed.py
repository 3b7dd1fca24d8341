"""Steps per CPU second beside CartPole-v1 in the same run, a world's size, and start-up times.

    python benchmarks/speed.py [--rounds N]

Actions are uniformly random legal ones, and drawing them is part of the measured time.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

ID = "kamigym:KamiBench-Sim-v0"
WORLDS = 1024
CHUNK = 500
Runner = Callable[[], int]
"""Makes some steps, and returns how many."""


@njit
def legal_actions(masks: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """One of each row's legal actions. The masks are read eight entries at a time, as most are 0."""
    size = masks.shape[1]
    actions, legal, padded = (
        np.empty(len(masks), np.int64),
        np.empty(size, np.int64),
        np.zeros(size + 8 - size % 8, np.int8),
    )
    words = padded.view(np.int64)
    for row in range(len(masks)):
        for action in range(size):
            padded[action] = masks[row, action]
        count = 0
        for position in range(len(words)):
            word = words[position]
            while word:
                legal[count] = 8 * position + trailing_zeros(word) // 8
                word &= word - 1
                count += 1
        actions[row] = legal[int(rolls[row] * count)]
    return actions


def cartpole() -> Runner:
    env, random = gym.make("CartPole-v1"), np.random.default_rng(0)
    env.reset(seed=0)

    def run() -> int:
        for action in random.integers(2, size=CHUNK).tolist():
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return CHUNK

    return run


def single() -> Runner:
    env, random = gym.make(ID), np.random.default_rng(0)
    _, info = env.reset(seed=0)

    def run() -> int:
        nonlocal info
        for roll in random.random(CHUNK).tolist():
            (legal,) = info["action_mask"].nonzero()
            _, _, terminated, truncated, info = env.step(legal.item(int(roll * len(legal))))
            assert info["elapsed"] > 0, "the world did not advance"
            if terminated or truncated:
                _, info = env.reset()
        return CHUNK

    return run


def vector(verbs: str = "core") -> Runner:
    envs, random = gym.make_vec(ID, WORLDS, threads=1, obs_mode="flat", verbs=verbs), np.random.default_rng(0)
    _, info = envs.reset(seed=0)

    def run() -> int:
        nonlocal info
        info = envs.step(legal_actions(info["action_mask"], random.random(WORLDS)))[-1]
        advanced = np.count_nonzero(info["elapsed"])  # a call that only resets a world is no step
        assert advanced > WORLDS / 2, "the worlds did not advance"
        return advanced

    for _ in range(400):  # until the episodes are out of phase
        run()
    assert set(info["status"]) == {"waited", "success"}
    return run


def rate(run: Runner, cpu_s: float) -> float:
    steps, start = 0, time.process_time()
    while (spent_s := time.process_time() - start) < cpu_s:
        steps += run()
    return steps / spent_s


def start_up_s(cache: str) -> float:
    code = f"import gymnasium as gym; env = gym.make({ID!r}); env.reset(seed=0); env.step(0)"
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
    return time.perf_counter() - start


def main(rounds: int) -> None:
    yardstick = cartpole()
    print(f"{'workload':<34}{'steps/CPU s':>12}{'CartPole':>10}{'ratio':>7}{'range':>13}{'target':>8}")
    for name, run, target in (
        (f"vector, {WORLDS:,} worlds, one thread", vector(), 3),
        ('the same, verbs="full"', vector("full"), "-"),
        ("one env, gym.make", single(), 0.4),
    ):
        run()
        pairs = [(rate(run, 1), rate(yardstick, 0.5)) for _ in range(rounds)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        ratios = [a / b for a, b in pairs]
        spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
        print(
            f"{name:<34}{ours:>12,.0f}{theirs:>10,.0f}{statistics.median(ratios):>7.2f}{spread:>13}{target:>8}"
        )
    env = gym.make(ID).unwrapped
    env.reset(seed=0)
    print(
        f"a default world: {env.clone_state().world.block.nbytes:,} bytes (target: under 64 KB)", flush=True
    )
    with tempfile.TemporaryDirectory() as cache:
        cold_s, warm_s = start_up_s(cache), statistics.median(start_up_s(cache) for _ in range(3))
    print(f"first step: {cold_s:.1f} s when compiling (target: 60), {warm_s:.2f} s after that (target: 3)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=9)
    main(parser.parse_args().rounds)
