"""`kamigym train` with its defaults, for three training seeds: its time, and its profit beside `scripted`."""

import json
import subprocess
import sys
import tempfile
import time

from common import TRIAL_FLAGS, is_quick

from kamigym.units import SHARD_WEI
from kamigym.world.scenarios.scenario import CashPool

KAMI_DAYS = 10 * 7
MUSU_WEI = CashPool().shards * SHARD_WEI / CashPool().musu

if __name__ == "__main__":
    quick = is_quick(__doc__)
    print("seed  seconds  ppo  scripted  ratio   (MUSU a kami a day, after gas)")
    for seed in range(1 if quick else 3):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            flags = ["--seed", str(seed), "--out", folder, "--json", *(TRIAL_FLAGS if quick else ())]
            command = [sys.executable, "-m", "kamigym", "train", *flags]
            output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            seconds = time.perf_counter() - start
        result = json.loads(output.splitlines()[-1])
        ppo, scripted = (
            r["mean_profit_wei"] / MUSU_WEI / KAMI_DAYS for r in (result, result["baselines"]["scripted"])
        )
        print(f"{seed:>4}{seconds:>9.0f}{ppo:>5.0f}{scripted:>10.0f}{ppo / scripted:>7.2f}", flush=True)
