"""How often `learns` is true of agents that do not learn, and how many lives it takes to detect a gain."""

import statistics
from dataclasses import replace
from typing import Any

import numpy as np
from common import new_parser

import kamigym
from kamigym.agents.batches import batch_method
from kamigym.agents.simple import Idle, Random
from kamigym.benchmark.policies import Keeping, OneByOne, Swapping, Wiping, play_policy
from kamigym.benchmark.references import shipped_references
from kamigym.benchmark.scoring import control_gain
from kamigym.benchmark.suites import SUITES, Suite
from kamigym.benchmark.worlds import Worlds
from kamigym.evaluation.learning import paired_gain


class Timetable:
    """`frozen`, but it sleeps through its first two days on purpose. Its memory counts its decisions."""

    def __init__(self) -> None:
        self._frozen = kamigym.load_agent("frozen").batch

    def batch(self, observations: Any, masks: Any, memory: Any) -> tuple[np.ndarray, np.ndarray]:
        counts = np.zeros(len(masks), int) if memory is None else memory
        asleep, awake = (batch(observations, masks, None)[0] for batch in (Idle().batch, self._frozen))
        return np.where(counts < 6, asleep, awake), counts + 1


def play(batch: Any, suite: Suite, seeds: list[int], control: Any) -> tuple[list[Any], bool]:
    worlds = Worlds(suite, seeds)
    has_memory = play_policy(worlds, batch, control, lambda: None)
    return worlds.played(), has_memory


def beaten_controls(batch: Any, suite: Suite, lists: list[list[int]], frozen_wei: float) -> np.ndarray:
    """By list, whether it beats its wiped and its swapped self."""
    keeping, seeds = Keeping(), [seed for each in lists for seed in each]
    own, has_memory = play(batch, suite, seeds, keeping)
    if not has_memory:  # its controls would play as it does
        return np.zeros((len(lists), 2), bool)
    borrowers = [seed for each in lists for seed in np.roll(each, 1).tolist()]
    controls = (
        play(batch, suite, seeds, Wiping())[0],
        play(batch, suite, borrowers, Swapping(keeping.copies))[0],
    )
    profits, by_seed = (
        {life.seed: life.outcome.profit_wei for life in own},
        [{each.seed: each for each in lives} for lives in controls],
    )
    return np.array(
        [
            [
                control_gain([profits[n] for n in each], [lives[n] for n in each], frozen_wei).is_clear
                for lives in by_seed
            ]
            for each in lists
        ]
    )


def lives_to_detect(differences: np.ndarray, frozen_wei: float) -> int:
    """The fewest with which a true gain of 10%, with this noise, is found four times in five."""
    random, noise = np.random.default_rng(0), differences - differences.mean()
    for lives in range(2, 1000):
        draws = 0.1 * frozen_wei + random.choice(noise, (1000, lives))
        if statistics.fmean(paired_gain(each, frozen_wei).is_clear for each in draws.tolist()) >= 0.8:
            return lives
    return 1000


if __name__ == "__main__":
    flags = new_parser(__doc__).parse_args()
    count, lives, days = (1, 2, 1) if flags.quick else (20, 5, 28)
    suite = replace(SUITES["drift-short-v1"], days=days)
    lists, frozen_wei = (
        [suite.seeds(lives, seed) for seed in range(count)],
        np.mean(shipped_references(suite)[0].profits_wei),
    )
    agents = {
        name: kamigym.load_agent(name) for name in ("idle", "scripted", "frozen", "pretrained-v1", "learner")
    }
    batches = {name: batch_method(agent) for name, agent in (agents | {"a timetable": Timetable()}).items()}
    print(f"Of {count} lists of {lives} lives: | beats wiped | beats swapped | learns")
    for name, batch in (batches | {"random": OneByOne(Random).batch}).items():
        beaten = beaten_controls(batch, suite, lists, frozen_wei)
        print(name, *beaten.sum(axis=0), beaten.all(axis=1).sum(), sep=" | ", flush=True)

    suite = replace(SUITES["drift-v1"], days=1) if flags.quick else SUITES["drift-v1"]
    seeds, frozen_wei = (
        suite.seeds(2 if flags.quick else 40),
        np.mean(shipped_references(suite)[0].profits_wei),
    )
    own, wiped = (
        [life.outcome.profit_wei for life in play(batches["learner"], suite, seeds, each)[0]]
        for each in (Keeping(), Wiping())
    )
    print(
        f"Lives of drift-v1 that detect a gain of 10%: {lives_to_detect(np.subtract(own, wiped), frozen_wei)}"
    )
