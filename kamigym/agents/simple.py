"""The two baselines that take no skill."""

from typing import Any

import numpy as np

from kamigym.envs.vector import row_of
from kamigym.errors import ConfigError
from kamigym.spaces import table
from kamigym.spaces.layouts import LAYOUTS, Layout, as_flat

_MASK_SHAPES = {(layout.action_count,): layout for layout in LAYOUTS.values()}


def table_mask(mask: Any) -> np.ndarray:
    """The mask as booleans. Raises unless it is that of a discrete table."""
    if np.shape(mask) not in _MASK_SHAPES:
        raise ConfigError(
            'This agent plays one env with action_mode="discrete", whose mask has '
            f"{' or '.join(str(count) for (count,) in _MASK_SHAPES)} entries."
        )
    return np.asarray(mask, bool)


def layout_of(mask: Any) -> Layout:
    return _MASK_SHAPES[table_mask(mask).shape]


def table_rows(observations: Any, masks: Any) -> tuple[np.ndarray, np.ndarray]:
    """A batch of any mode as flat observations and boolean masks."""
    table_mask(masks[0] if np.ndim(masks) == 2 else None)
    if isinstance(observations, dict):
        observations = observations.get("observation", observations)  # with `mask_in_obs`
    as_flat(row_of(observations, 0))  # raises unless it is one of ours
    if isinstance(observations, dict):
        layout = next(layout for layout in LAYOUTS.values() if layout.sections.keys() == observations.keys())
        observations = np.concatenate([observations[name] for name in layout.sections], axis=1)
    return np.asarray(observations), np.asarray(masks, bool)


class Idle:
    """Waits for as long as it can, every time."""

    def __call__(self, observation: Any, mask: Any) -> int:
        table_mask(mask)
        return table.RANGES["wait"][-1]

    def batch(self, observations: Any, masks: Any, memory: None = None) -> tuple[np.ndarray, None]:
        return np.full(len(table_rows(observations, masks)[1]), table.RANGES["wait"][-1]), None


class Random:
    """Picks uniformly among the legal actions."""

    def __init__(self, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)

    def __call__(self, observation: Any, mask: Any) -> int:
        legal = np.flatnonzero(table_mask(mask))
        return int(legal[self._random.integers(len(legal))])
