"""The two baselines that take no skill."""

from typing import Any

import numpy as np

from kamigym.errors import ConfigError
from kamigym.spaces import table


def table_mask(mask: Any) -> np.ndarray:
    """The mask as booleans. Raises unless it is that of the discrete table."""
    if np.shape(mask) != (table.SIZE,):
        raise ConfigError(
            f'This agent plays one env with action_mode="discrete", whose mask has {table.SIZE} entries.'
        )
    return np.asarray(mask, bool)


class Idle:
    """Waits for as long as it can, every time."""

    def __call__(self, observation: Any, mask: Any) -> int:
        table_mask(mask)
        return table.RANGES["wait"][-1]


class Random:
    """Picks uniformly among the legal actions."""

    def __init__(self, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)

    def __call__(self, observation: Any, mask: Any) -> int:
        legal = np.flatnonzero(table_mask(mask))
        return int(legal[self._random.integers(len(legal))])
