"""Every speed figure from one run, beside CartPole-v1 and the peers that are installed.

docs/speed.md has the method, and says how to install the peers.
"""

import contextlib
import io
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any
from unittest import mock

import numpy as np
import peers
import scaling
from common import TRIAL_FLAGS, new_parser, rate
from workloads import ID, ManyAgents, Vector, single, varied

import kamigym.cli
from kamigym.envs.sim import SimEnv
from kamigym.envs.vector import SimVectorEnv

CORE, FULL, ONE, CARTPOLE = "vector, core", "vector, full verbs", "one env", "CartPole-v1"
MANY, LISTED, DRAWN = "many agents", "a scenario a world", "a scenario an episode"
FIRST_STEP = f"import gymnasium as gym; env = gym.make({ID!r}); env.reset(seed=0); env.step(0)"


def tell(what: str, values: list[float], unit: str) -> None:
    """The median and the range."""
    spread = f"{min(values):.2f} to {max(values):.2f}" if len(values) > 1 else ""
    print(f"{what:<52}{statistics.median(values):>8.2f} {unit:<6}{spread:>18}".rstrip(), flush=True)


def in_turns(measures: dict[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """So that a change in the machine's load falls on all alike."""
    results = [[measure() for measure in measures.values()] for _ in range(rounds)]
    return dict(zip(measures, map(list, zip(*results, strict=True)), strict=True))


def ratios(rates: dict[str, list[float]], ours: str, theirs: str) -> list[float]:
    return [a / b for a, b in zip(rates[ours], rates[theirs], strict=True)]


def throughput(worlds: int, rounds: int, seconds: float, pythons: list[str]) -> None:
    vectors, calls = {CORE: Vector(worlds), FULL: Vector(worlds, verbs="full")}, 400
    vectors[LISTED] = Vector(worlds, scenario=[varied(np.random.default_rng(seed)) for seed in range(worlds)])
    vectors[DRAWN] = Vector(worlds, scenario=varied)
    for vector in vectors.values():
        vector.watch(calls)  # until the episodes are out of phase
    runs = {
        **vectors,
        MANY: ManyAgents(max(1, worlds // 32)),
        ONE: single(),
        CARTPOLE: peers.gymnasium_env(CARTPOLE),
    }
    measures, notes = {name: partial(rate, run, seconds) for name, run in runs.items()}, {}
    with contextlib.ExitStack() as stack:
        for name in peers.PEERS:
            if peer := stack.enter_context(peers.started(name, pythons)):
                measures[name], notes[name] = partial(peer.rate, seconds), peer.release
        rates = in_turns(measures, rounds)
    for name, vector in vectors.items():
        sent, days = (statistics.median(rates[name]) * each for each in vector.watch(calls))
        notes[name] = f"{worlds:,} worlds; {sent:,.0f} transactions and {days:,.0f} game days a second"
    print(f"{'':<24}{'steps/CPU s':>12}{'x CartPole':>12}")
    for name in {**rates, **peers.PEERS}:
        if name in rates:
            steps, ratio = statistics.median(rates[name]), statistics.median(ratios(rates, name, CARTPOLE))
            print(f"{name:<24}{steps:>12,.0f}{ratio:>12.3g}   {notes.get(name, '')}".rstrip())
        else:
            print(f"{name:<24}{'not installed':>24}")
    print()
    for name in (CORE, FULL, ONE):
        tell(f"{name} / CartPole", ratios(rates, name, CARTPOLE), "times")
    for name in (LISTED, DRAWN):
        tell(f"{name} / {CORE}", ratios(rates, name, CORE), "times")
    for ours, name in itertools.product((MANY, CORE), [name for name in peers.PEERS if name in rates]):
        tell(f"{ours} / {name}", ratios(rates, ours, name), "times")


def threads(worlds: int, rounds: int, seconds: float) -> None:
    vectors = {str(count): Vector(worlds, count) for count in (1, 2)}
    for vector in vectors.values():
        vector.watch(400)
    measures = {name: partial(rate, run, seconds, time.perf_counter) for name, run in vectors.items()}
    tell("two threads / one, wall clock", ratios(in_turns(measures, rounds), "2", "1"), "times")


def run_s(*arguments: str, **variables: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, capture_output=True)
    return time.perf_counter() - started


def start_up(rounds: int, compiles: bool) -> None:
    tell("first step, warm cache", [run_s("-c", FIRST_STEP) for _ in range(rounds)], "s")
    tell("kamigym --help", [run_s("-m", "kamigym", "--help") for _ in range(rounds)], "s")
    if compiles:
        with tempfile.TemporaryDirectory() as cache:
            tell("first step, compiling", [run_s("-c", FIRST_STEP, NUMBA_CACHE_DIR=cache)], "s")


@contextlib.contextmanager
def timing_envs(spent_s: list[float]) -> Iterator[None]:
    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments, **keywords)
            spent_s.append(time.perf_counter() - started)
            return result

        return call

    with contextlib.ExitStack() as stack:
        for kind in (SimEnv, SimVectorEnv):
            for name in ("reset", "step", "action_masks"):
                stack.enter_context(mock.patch.object(kind, name, timed(getattr(kind, name))))
        yield


def training(*flags: str) -> None:
    spent_s: list[float] = []
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, timing_envs(spent_s):
        command = mock.patch.object(
            sys, "argv", ["kamigym", "train", "--learner", "sb3", "--out", folder, *flags]
        )
        with command, contextlib.redirect_stdout(io.StringIO()):
            try:
                kamigym.cli.main()
            except SystemExit as ending:
                if ending.code:
                    raise
    total_s = time.perf_counter() - started
    assert spent_s, "the env was never called"
    tell(f"the env's part of the learner sb3's {total_s:.0f} s", [100 * sum(spent_s) / total_s], "%")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=9, choices=range(1, 100), metavar="N")
    parser.add_argument(
        "--python", action="append", default=[], help="another interpreter that has peers; repeat it for more"
    )
    options = parser.parse_args()
    pythons = [shutil.which(each) or parser.error(f"{each} is not a program") for each in options.python]
    quick = options.quick
    worlds, rounds, seconds = (8, 1, 0.01) if quick else (1024, options.rounds, 1.0)
    throughput(worlds, rounds, seconds, [*map(os.path.abspath, pythons), sys.executable])
    threads(worlds, rounds, seconds)
    for name, times, memory in scaling.tenfold(scaling.Size(worlds, 0.1 if quick else 7), min(rounds, 3)):
        tell(f"10 times the {name}: time", [times], "times")
        tell(f"10 times the {name}: memory", [memory], "times")
    start_up(rounds, compiles=not quick)
    training(*(TRIAL_FLAGS if quick else ()))


if __name__ == "__main__":
    main()
