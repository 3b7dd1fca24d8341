"""A long run of random legal steps on a fork, and on a snapshot of the same block in the simulator."""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym
import numpy as np
from common import is_quick

from kamigym.chain.capture import capture
from kamigym.chain.local.devnet import Devnet
from kamigym.chain.rpc.target import Target
from kamigym.sim.batch import first_world
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.spaces import table

SCENARIOS = ("default", "predators", "newcomer", Path(__file__).parent.parent / "tests" / "busy.toml")
EPISODE_STEPS = 1000
KEYWORDS = {"obs_mode": "flat", "rivals": "idle", "horizon_days": None}


def varied_action(mask: np.ndarray, random: np.random.Generator) -> int:
    """Each verb is equally likely, so that the rare ones are played too."""
    verbs = [legal for actions in table.RANGES.values() if (legal := [a for a in actions if mask[a]])]
    return int(random.choice(verbs[random.integers(len(verbs))]))


def compare(scenario: str | Path, steps: int, snapshot: Path) -> tuple[Counter[str], int]:
    """The transactions by kind, and the number of steps that differed."""
    setup, kinds, differences = Setup.build(Settings(scenario=scenario)), Counter[str](), 0
    with Devnet(first_world(setup, 0), setup.catalog) as devnet:
        block = capture(
            Target(rpc_url=devnet.rpc_url, world=devnet.world, account=devnet.accounts[0]["owner"]),
            None,
            snapshot,
        ).block
        twin = gym.make("kamigym:KamiBench-Sim-v0", scenario=snapshot, **KEYWORDS).unwrapped
        with gym.make("KamiBench-Fork-v0", rpc_url=devnet.rpc_url, block=block, **KEYWORDS).unwrapped as fork:
            random = np.random.default_rng(0)
            for step in range(steps):
                if step % EPISODE_STEPS == 0:
                    differences += not np.array_equal(fork.reset(seed=0)[0], twin.reset(seed=0)[0])
                action = varied_action(twin.action_masks(), random)
                kinds[type(twin.decode(action)).__name__] += 1
                ours, theirs = twin.step(action), fork.step(action)
                same = np.array_equal(ours[0], theirs[0]) and np.array_equal(
                    twin.action_masks(), fork.action_masks()
                )
                differences += not (
                    same and ours[1:4] == theirs[1:4] and ours[4]["status"] == theirs[4]["status"]
                )
    return kinds, differences


def main(scenarios: Sequence[str | Path], steps: int) -> None:
    kinds, differences = Counter[str](), 0
    for scenario in scenarios:
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            played, differing = compare(scenario, steps, Path(folder, "world.json"))
        print(
            f"{Path(scenario).stem}: {differing} of {steps:,} differ ({time.perf_counter() - started:.0f} s)"
        )
        kinds, differences = kinds + played, differences + differing
    print(", ".join(f"{kind} {count:,}" for kind, count in kinds.most_common()))
    sys.exit(bool(differences))


if __name__ == "__main__":
    main(*((SCENARIOS[2:3], 10) if is_quick(__doc__) else (SCENARIOS, 5000)))
