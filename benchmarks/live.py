"""HTTP round trips of a live step on a devnet, with 10 kamis and with 100.

The agent thinks for over a second before each action, so the env asks the chain again before it acts.
Rivals fill every room nearby, and the devnet mines every two seconds meanwhile.
"""

import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from common import is_quick

from kamigym.chain.local.devnet import Devnet
from kamigym.sim.batch import first_world
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.spaces import table

SCENARIO = """
[party]
kamis = {kamis}
rooms = [32]
[[rivals]]
accounts = 60
rooms = [9, 10, 12, 25, 26, 31, 32, 33, 34, 35, 36, 37, 47]
"""
THINKING_S = 1.1


def count_trips(env: Any, steps: int) -> Counter[int]:
    rpc, batches, trips, random = env._mirror.rpc, [], Counter[int](), np.random.default_rng(0)
    attempt = rpc.attempt
    rpc.attempt = lambda batch, *rest: batches.append(batch) or attempt(batch, *rest)
    while trips.total() < steps:
        legal = np.flatnonzero(env.action_masks())
        time.sleep(THINKING_S)
        batches.clear()
        info = env.step(int(random.choice(legal[legal >= table.MOVE])))[4]
        assert info["status"] == "success", info
        trips[sum(batch[0][0] != "eth_getTransactionReceipt" for batch in batches)] += 1
    return trips


def main(parties: tuple[int, ...], steps: int) -> None:
    os.environ.pop("KAMIGYM_OWNER_KEY", None)
    for kamis in parties:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "world.toml").write_text(SCENARIO.format(kamis=kamis), encoding="utf-8")
            setup = Setup.build(Settings(scenario=Path(folder, "world.toml")))
            with Devnet(first_world(setup, 0), setup.catalog) as devnet:
                os.environ["KAMIGYM_OPERATOR_KEY"] = devnet.accounts[0]["operator_key"]
                place = {"rpc_url": devnet.rpc_url, "world": devnet.world, "journal": Path(folder, "journal")}
                with gym.make("kamigym:KamiBench-Live-v0", **place).unwrapped as env:
                    env.reset()
                    attaching, trips = env._mirror.rpc.round_trips, count_trips(env, steps)
        counts = ", ".join(f"{trips[number]} took {number}" for number in sorted(trips))
        print(f"{kamis} kamis: attaching took {attaching}; of {steps} transactions, {counts}")


if __name__ == "__main__":
    main(*(((10,), 1) if is_quick(__doc__) else ((10, 100), 40)))
