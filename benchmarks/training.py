"""The CPU seconds that the default learner takes to pass the baselines, and its last lead, for several seeds.

It trains as `kamigym train --spaces v1` does, on one thread. Twelve times the clock stops, and the policy
plays the same unseen worlds as the baselines. `pretrained` plays them through the v0 spaces.
"""

import time
from collections.abc import Callable

from common import new_parser

import kamigym
from kamigym.evaluation.results import Evaluation
from kamigym.training.jobs import new_job
from kamigym.training.learner import Trainer
from kamigym.training.recipe import NativeJob

LOOKS = 12
BASELINES = {
    "default": {"scripted": "v1", "pretrained": "v0"},
    "district": {"kamigym.agents.scripted:FOR_DISTRICT": "v1"},
}


class Snapshot:
    def __init__(self, trainer: Trainer) -> None:
        self.batch = trainer.network.play


def learn(
    job: NativeJob, goals_wei: dict[str, float], play: Callable
) -> tuple[Trainer, dict[str, float], float]:
    """Also the seconds at the first look that found each goal passed, and the seconds in all."""
    started, passed = time.process_time(), {}
    trainer, updates = Trainer(job.env, job.recipe, job.seed), job.total_steps // job.recipe.steps_per_update
    for update in range(updates):
        trainer.update(update / updates)
        seconds = time.process_time() - started
        if (update + 1) * LOOKS // updates > update * LOOKS // updates and len(passed) < len(goals_wei):
            profit_wei = play(Snapshot(trainer), obs_mode="flat").mean_profit_wei
            passed = {name: seconds for name, goal in goals_wei.items() if profit_wei > goal} | passed
            started = time.process_time() - seconds
    return trainer, passed, seconds


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--scenario", choices=BASELINES, default="default")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="of the training")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--set", action="append", default=[], help="NAME=VALUE, as for kamigym train")
    flags = parser.parse_args()
    keywords = {"spaces": "v1", "scenario": flags.scenario} | ({"horizon_days": 0.1} if flags.quick else {})

    def play(agent: object, episodes: int = 30, **others: object) -> Evaluation:
        return kamigym.evaluate(agent, 1 if flags.quick else episodes, **keywords | others)

    baselines = BASELINES[flags.scenario]
    goals_wei = {name: play(name, spaces=spaces).mean_profit_wei for name, spaces in baselines.items()}
    first = play(next(iter(baselines)), 200)
    print("Milli-ETH a week:", ", ".join(f"{name} {wei / 1e15:.3f}" for name, wei in goals_wei.items()))
    print("seed | seconds to pass each | in all | the last profit, on 200 seeds | its lead over the first")
    options = dict(setting.split("=") for setting in flags.set)
    learn(new_job(keywords, steps=1, options=options), {}, play)  # loads the compiled code
    for seed in flags.seeds[: 1 if flags.quick else None]:
        job = new_job(keywords, seed, 1 if flags.quick else flags.steps, options=options)
        trainer, passed, seconds = learn(job, goals_wei, play)
        last = play(Snapshot(trainer), 200, obs_mode="flat")
        times = " | ".join(f"{passed[name]:.0f}" if name in passed else "never" for name in goals_wei)
        lead, spread = (wei / max(abs(first.mean_profit_wei), 1) for wei in last.lead_over(first))
        profit = last.mean_profit_wei / 1e15
        print(f"{seed} | {times} | {seconds:.0f} | {profit:.3f} | {lead:+.1%} ± {spread:.1%}", flush=True)
