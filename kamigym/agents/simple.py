"""The two baselines that take no skill."""

from typing import Any

import numpy as np

from kamigym.errors import ConfigError
from kamigym.spaces import table
from kamigym.spaces.layouts import CORE, FULL


def table_mask(mask: Any) -> np.ndarray:
    """The mask as booleans. Raises unless it is that of a discrete table."""
    if np.shape(mask) not in ((CORE.action_count,), (FULL.action_count,)):
        raise ConfigError(
            'This agent plays one env with action_mode="discrete", whose mask has '
            f"{CORE.action_count} or {FULL.action_count} entries."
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
