"""The default learner's steps a second in `default`: beside `examples/train_sb3.py`, and on two threads.

They take turns, so that a busy machine slows all alike. Two threads need two idle cores.
"""

import runpy
import statistics
import time
from pathlib import Path

from common import Runner, is_quick, rate

from kamigym.training.learner import Trainer
from kamigym.training.options import Options


def native(updates_before: int, memory: bool = False, **others: int) -> Runner:
    trainer = Trainer({"spaces": "v1", "scenario": "default"}, Options(memory=memory), **others)
    for _ in range(updates_before):  # at first it does little but wait
        trainer.update(0.1)

    def run() -> int:
        trainer.update(0.1)
        return int((trainer.rollout.menus[:-1, :, 0] > 0).sum())

    return run


def stock() -> Runner:
    model = runpy.run_path(str(Path(__file__).parents[1] / "examples/train_sb3.py"))["new_model"](7)
    return lambda: model.learn(1, reset_num_timesteps=False) and model.n_steps * model.n_envs


if __name__ == "__main__":
    rounds, seconds, updates = (1, 0.01, 0) if is_quick(__doc__) else (5, 0.6, 12)
    one = native(updates)
    runs = {
        "examples/train_sb3.py": (stock(), time.process_time),
        "the default learner": (one, time.process_time),
        "with memory": (native(updates, memory=True), time.process_time),
        "self-play of two": (native(updates, players_per_world=2), time.process_time),
        "one thread, by the wall clock": (one, time.perf_counter),
        "two threads, by the wall clock": (native(updates, threads=2), time.perf_counter),
    }
    rates = [[rate(run, seconds, clock) for run, clock in runs.values()] for _ in range(rounds)]
    medians = [statistics.median(each) for each in zip(*rates, strict=True)]
    for name, median in zip(runs, medians, strict=True):
        print(f"{name:32}{median:>9,.0f} decisions a second{median / medians[0]:>7.1f} times the first")
    print(f"Two threads make {medians[-1] / medians[-2]:.2f} times as many as one.")
