"""Time, memory and requests with 22,000 kamis: a devnet, attaching to it, a snapshot, and loading that."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from common import is_quick

SCENARIO = "newcomer" if is_quick(__doc__) else Path(__file__).with_suffix(".toml")
KAMIGYM = [sys.executable, "-m", "kamigym"]
ATTACH = """
import sys, gymnasium as gym
url, account, journal = sys.argv[1:]
env = gym.make("kamigym:KamiBench-Live-v0", rpc_url=url, account=account, journal=journal).unwrapped
env.reset()
print(f"{env._mirror.rpc.round_trips} requests, {len(env._mirror.world.kamis):,} kamis in view")
"""
LOAD = """
import sys, time, gymnasium as gym, kamigym
env = gym.make("KamiBench-Sim-v0", scenario=sys.argv[1]).unwrapped
env.reset(seed=0)
started = time.perf_counter()
for _ in range(3):
    env.submit(kamigym.transactions.Wait(8 * 3600))
print(f"a game day in {time.perf_counter() - started:.2f} s")
"""


def measure(label: str, *command: Any) -> None:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and process.stdout
    words = process.stdout.read().splitlines()[-1]
    print(f"{label}: {time.perf_counter() - started:.0f} s, peak {usage.ru_maxrss / 1e3:.0f} MB; {words}")


@contextlib.contextmanager
def devnet(label: str, scenario: str | Path) -> Iterator[dict[str, Any]]:
    started = time.perf_counter()
    with subprocess.Popen(
        [*KAMIGYM, "devnet", "--scenario", scenario, "--json"], stdout=subprocess.PIPE
    ) as process:
        try:
            assert process.stdout
            ready = json.loads(next(line for line in process.stdout if line.startswith(b"{")))
            anvil_mb = psutil.Process(process.pid).children(recursive=True)[-1].memory_info().rss / 1e6
            print(f"{label}: ready in {time.perf_counter() - started:.0f} s, anvil {anvil_mb:.0f} MB")
            yield ready
        finally:
            process.terminate()


def main() -> None:
    for name in [name for name in os.environ if name.startswith("KAMIGYM_") and name != "KAMIGYM_ANVIL"]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        snapshot = Path(folder, "world.json")
        with devnet("devnet", SCENARIO) as chain:
            url, owner = chain["rpc_url"], chain["accounts"][0]["owner"]
            measure("attach", sys.executable, "-c", ATTACH, url, owner, Path(folder, "journal"))
            measure("snapshot", *KAMIGYM, "snapshot", "--rpc-url", url, "--out", snapshot, "--json")
        print(f"the file: {snapshot.stat().st_size / 1e6:.0f} MB")
        measure("into the simulator", sys.executable, "-c", LOAD, snapshot)
        with devnet("into a devnet", snapshot):
            pass


if __name__ == "__main__":
    main()
