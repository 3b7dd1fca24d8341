"""Playing styles of `scripted` against each other, in the same simulated worlds."""

from collections.abc import Sequence

import numpy as np

from kamigym.agents.scripted import choose_all
from kamigym.sim.batch import Batch, Result
from kamigym.sim.loop import Order
from kamigym.sim.setup import Setup


def try_styles(setup: Setup, styles: np.ndarray, seeds: Sequence[int], threads: int | None = 1) -> np.ndarray:
    """The rewards of whole episodes, by style and seed."""
    batch = Batch(setup, len(styles) * len(seeds), threads)
    for number in range(len(batch.blocks)):
        batch.seed(number, seeds[number % len(seeds)])
    result: Result = batch.run(np.full(len(batch.blocks), Order.RESET, np.int64))
    by_world, rewards = np.repeat(styles, len(seeds)), np.zeros(len(batch.blocks))
    ended = np.zeros(len(rewards), bool)
    while not ended.all():
        playing = np.flatnonzero(~ended)
        orders = np.full(len(rewards), Order.SKIP, np.int64)
        orders[playing] = choose_all(result.observations[playing], result.masks[playing], by_world[playing])
        outcomes = batch.run(orders, into=result).outcomes[playing]
        rewards[playing] += outcomes["reward"]
        ended[playing] = outcomes["terminated"] | outcomes["truncated"]
    batch.close()
    return rewards.reshape(len(styles), len(seeds))
