"""A fork's transaction step against anvil's bare transaction, its resets, and its memory."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import psutil
from common import is_quick

import kamigym
from kamigym.chain.rpc.client import Request
from kamigym.spaces import table

STEPS, ROUNDS, RESETS, SEEDS, DAYS = (
    (8, 1, 1, (0,), 0.05) if is_quick(__doc__) else (400, 5, 1000, (1, 2, 3, 4, 0), 7)
)


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - started


def choose_actions(env: Any) -> list[int]:
    """Half as `scripted` plays, for its batches, and half at random."""
    random, policy, actions = np.random.default_rng(0), kamigym.load_agent("scripted"), []
    observation, _ = env.reset(seed=0)
    for _ in range(STEPS):
        mask = env.action_masks()
        actions.append(
            policy(observation, mask) if random.random() < 0.5 else int(random.choice(np.flatnonzero(mask)))
        )
        observation = env.step(actions[-1])[0]
    return actions


def record_requests(env: Any, actions: list[int]) -> list[list[Request]]:
    env.reset(seed=0)
    rpc, batches = env._mirror.rpc, []
    attempt = rpc.attempt
    rpc.attempt = lambda batch: batches.append(batch) or attempt(batch)
    for action in actions:
        env.step(action)
    del rpc.attempt
    return batches


def step_s(env: Any, actions: list[int]) -> float:
    env.reset(seed=0)
    times_s = [timed(env.step, action) for action in actions]
    return statistics.mean(
        time_s for action, time_s in zip(actions, times_s, strict=True) if action >= table.MOVE
    )


def bare_s(env: Any, batches: list[list[Request]]) -> float:
    """The same transactions, signed beforehand: one request each, which returns the receipt."""
    env.reset(seed=0)
    rpc, times_s = env._mirror.rpc, []
    for *others, last in batches:
        is_send = last[0] == "eth_sendRawTransactionSync"
        rpc.gather(others if is_send else [*others, last])
        if is_send:
            started = time.perf_counter()
            (receipt,) = rpc.gather([last])
            times_s.append(time.perf_counter() - started)
            assert receipt["status"] == "0x1"
    return statistics.mean(times_s)


def memory_mb(env: Any) -> str:
    python, anvil = psutil.Process(), psutil.Process(env._fork.point.sandbox.anvil.pid)
    return f"Python {python.memory_info().rss / 1e6:.0f} MB, anvil {anvil.memory_info().rss / 1e6:.0f} MB"


def main() -> None:
    with gym.make("KamiBench-Fork-v0", rivals="idle", horizon_days=None).unwrapped as env:
        actions = choose_actions(env)
        batches = record_requests(env, actions)
        rounds = [(step_s(env, actions), bare_s(env, batches)) for _ in range(ROUNDS)]
        step, bare = map(statistics.median, zip(*rounds, strict=True))
        seeded_s = statistics.median(timed(env.reset, seed=seed) for seed in SEEDS)
        ratios = sorted(ours / theirs for ours, theirs in rounds)
        print(f"{sum(action >= table.MOVE for action in actions)} transactions, median of {ROUNDS} rounds")
        print(f"step {1e3 * step:.1f} ms ({1 / step:.0f} a second), bare transaction {1e3 * bare:.1f} ms")
        print(f"ratio {statistics.median(ratios):.2f} (from {ratios[0]:.2f} to {ratios[-1]:.2f})")
        print(f"reset to another seed: {seeded_s:.2f} s")
        times_s = []
        for number in range(1, RESETS + 1):
            for action in actions[:8]:
                env.step(action)
            times_s.append(timed(env.reset, seed=0))
            if number in (RESETS // 10, RESETS // 2, RESETS):
                print(f"after {number:,} resets, each after 8 steps: {memory_mb(env)}")
        print(f"same-state reset: median {statistics.median(times_s):.3f} s, longest {max(times_s):.3f} s")
    with gym.make("KamiBench-Fork-v0", horizon_days=DAYS).unwrapped as env:
        policy, (observation, _), steps, ended = kamigym.load_agent("scripted"), env.reset(seed=0), 0, False
        started = time.perf_counter()
        while not ended:
            observation, _, _, ended, _ = env.step(policy(observation, env.action_masks()))
            steps += 1
        print(
            f"{DAYS} days of `scripted` with rivals: {steps} steps in {time.perf_counter() - started:.0f} s"
        )


if __name__ == "__main__":
    main()
