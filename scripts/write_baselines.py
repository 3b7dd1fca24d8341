"""Play a bundled agent on a suite, and keep its results for the viewer's leaderboards."""

import argparse
import json
import tempfile
from pathlib import Path

from kamigym.benchmark import launch
from kamigym.benchmark.folder import SubmissionFolder
from kamigym.benchmark.lives import OWN, SWAPPED, WIPED
from kamigym.benchmark.scoring import counted_profits_wei, gains_over
from kamigym.benchmark.suites import find_suite
from kamigym.benchmark.verification import verify
from kamigym.units import DAY_S

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=find_suite)
    parser.add_argument("agent")
    parser.add_argument("--lives", type=int)
    parser.add_argument("--out", type=Path, help="a folder to keep the lives in, or to resume")
    given, path = parser.parse_args(), Path(__file__).parents[1] / "kamigym/viewer/baselines.json"
    with tempfile.TemporaryDirectory() as temporary:
        folder, suite = given.out or Path(temporary), given.suite
        entry = launch.new_entry(suite, given.agent, None, lives=given.lives, controls=True, obs_mode="dict")
        launch.play_benchmark(folder, entry, launch.checked_agent(given.agent, suite, None), 1, None)
        if faults := verify(submission := SubmissionFolder.load(folder)):
            raise SystemExit(faults[0])
        lives = submission.read_all()
    baselines, profits_wei = json.loads(path.read_bytes()), counted_profits_wei(lives[OWN], suite)
    baselines.setdefault(suite.name, {})[given.agent] = {
        "profits_wei": profits_wei,
        "endings": [life.ending for life in lives[OWN]],
        "days": [round(life.outcome.lived_s / DAY_S, 1) for life in lives[OWN]],
        "gains_wei": [gains_over(profits_wei, lives[role]) for role in (WIPED, SWAPPED)],
    }
    path.write_text(json.dumps(baselines, separators=(",", ":")) + "\n")
