"""Playing styles of `scripted` against each other, in the same simulated worlds."""

from collections.abc import Sequence

import numpy as np

from kamigym.agents.scripted import choose_all
from kamigym.sim.batch import Batch
from kamigym.sim.setup import Setup
from kamigym.sim.step import Order


def try_styles(
    setup: Setup,
    styles: np.ndarray,
    seeds: Sequence[int],
    openings: Sequence[Sequence[int]] = (),
    threads: int | None = 1,
) -> np.ndarray:
    """The rewards of whole episodes, by style and seed. A style's opening is played before it takes over."""
    batch = Batch(setup, len(styles) * len(seeds), threads)
    for number in range(len(batch.blocks)):
        batch.seed(number, seeds[number % len(seeds)])
    result = batch.tell(Order.RESET)
    by_world, rewards = np.repeat(styles, len(seeds)), np.zeros(len(batch.blocks))
    playing, step, longest_opening = np.ones(len(rewards), bool), 0, max(map(len, openings), default=0)
    while playing.any():
        orders = choose_all(result.observations, result.masks, by_world)
        for style, opening in enumerate(openings if step < longest_opening else ()):
            if step < len(opening):
                orders.reshape(len(styles), -1)[style] = opening[step]
        outcomes = batch.run(np.where(playing, orders, Order.SKIP), into=result).outcomes
        rewards += playing * outcomes["reward"]
        playing &= ~(outcomes["terminated"] | outcomes["truncated"])
        step += 1
    batch.close()
    return rewards.reshape(len(styles), len(seeds))
