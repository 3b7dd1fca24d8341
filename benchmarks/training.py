"""The CPU seconds that the default learner takes to pass `scripted` and `pretrained`, for several seeds.

It trains as `kamigym train --spaces v1` does, on one thread. Every few seconds the clock stops, and the
policy plays the same unseen worlds as the baselines. `pretrained` plays them through the v0 spaces.
"""

import time
from collections.abc import Callable

from common import new_parser

import kamigym
from kamigym.training.jobs import new_job
from kamigym.training.learner import Trainer
from kamigym.training.recipe import NativeJob

LOOKS = 12


class Snapshot:
    def __init__(self, trainer: Trainer) -> None:
        self.batch = trainer.network.play


def learn(
    job: NativeJob, goals_wei: dict[str, float], profit_wei: Callable
) -> tuple[dict[str, float], float, float]:
    """The seconds at the first look that found each goal passed, the seconds in all, and the last profit."""
    started, passed = time.process_time(), {}
    trainer, updates = Trainer(job.env, job.recipe, job.seed), job.total_steps // job.recipe.steps_per_update
    for update in range(updates):
        trainer.update(update / updates)
        is_due = (update + 1) * LOOKS // updates > update * LOOKS // updates
        if update + 1 == updates or (is_due and len(passed) < len(goals_wei)):
            seconds = time.process_time() - started
            profit = profit_wei(Snapshot(trainer), obs_mode="flat")
            passed = {name: seconds for name, goal in goals_wei.items() if profit > goal} | passed
            started = time.process_time() - seconds
    return passed, seconds, profit


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--scenario", default="default")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="of the training")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--set", action="append", default=[], help="NAME=VALUE, as for kamigym train")
    flags = parser.parse_args()
    keywords = {"spaces": "v1", "scenario": flags.scenario} | ({"horizon_days": 0.1} if flags.quick else {})

    def profit_wei(agent: object, **others: object) -> float:
        return kamigym.evaluate(agent, 1 if flags.quick else 30, **keywords | others).mean_profit_wei

    goals_wei = {"scripted": profit_wei("scripted"), "pretrained": profit_wei("pretrained", spaces="v0")}
    print(
        "A week's profit in milli-ETH:",
        ", ".join(f"{name} {wei / 1e15:.3f}" for name, wei in goals_wei.items()),
    )
    print("seed  to pass scripted  to pass pretrained  in all  profit")
    options = dict(setting.split("=") for setting in flags.set)
    learn(new_job(keywords, steps=1, options=options), {}, lambda *_, **__: 0)  # loads the compiled code
    for seed in flags.seeds[: 1 if flags.quick else None]:
        job = new_job(keywords, seed, 1 if flags.quick else flags.steps, options=options)
        passed, seconds, profit = learn(job, goals_wei, profit_wei)
        first, second = (f"{passed[name]:.0f}" if name in passed else "never" for name in goals_wei)
        print(f"{seed:>4}{first:>18}{second:>20}{seconds:>8.0f}{profit / 1e15:>8.3f}", flush=True)
