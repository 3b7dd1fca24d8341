"""A good player, written by hand. It keeps no memory, and reads only the observation and the mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kamigym.agents import scripted_kernel, scripted_v1
from kamigym.agents.simple import table_mask, table_rows
from kamigym.spaces.layouts import LAYOUTS, as_flat

_CHOOSERS = {
    layout.feature_count: (scripted_kernel if layout.spaces == "v0" else scripted_v1).choose
    for layout in LAYOUTS.values()
}


@dataclass(frozen=True)
class Scripted:
    """The defaults are what `benchmarks/tune_scripted.py` found."""

    safe_health: float = 0.02
    """Stop here even on a quiet node."""
    safety_margin: float = -0.015
    """Stay this far above what the rivals on the node could kill."""
    stop_all_within_h: float = 0.993
    """When one kami must stop, take all along if they have on average less than this left."""
    start_quorum: float = 0.217
    start_health: float = 0.998
    move_gain: float = 0.035
    shortest_harvest_h: float = 5.241
    watch_health: float = 0.765
    """While a kami harvests below this, look every `watch_h`, if the action `watch` is not there."""
    watch_h: float = 0.051
    look_h: float = 1.506
    rest_look_h: float = 0.397
    feed_before_h: float = 7.79
    """With more time left than this, feed a tired kami if there is good food."""
    least_cycle_musu: float = 159.942
    """What a harvest must promise for each kami, after gas."""
    cash_out_musu: float = 50_000
    await_kami_h: float = 2.5
    """In v1, the rested wait for one more to share their gas, if they idle for less than this in all."""

    @cached_property
    def _style(self) -> np.ndarray:
        return styles_of([self])

    def __call__(self, observation: Any, mask: Any) -> int:
        return int(choose_all(as_flat(observation)[None], table_mask(mask)[None], self._style)[0])

    def batch(self, observations: Any, masks: Any, memory: None = None) -> tuple[np.ndarray, None]:
        flat, legal = table_rows(observations, masks)
        return choose_all(flat, legal, self._style.repeat(len(flat))), None


FOR_DISTRICT = Scripted(
    safe_health=0.031,
    safety_margin=-0.07,
    stop_all_within_h=0.616,
    start_quorum=0.12,
    start_health=0.972,
    move_gain=0.079,
    shortest_harvest_h=4.318,
    look_h=1.964,
    rest_look_h=0.463,
    feed_before_h=4.346,
    least_cycle_musu=178.046,
    cash_out_musu=54307.228,
    await_kami_h=4.067,
)
"""What `benchmarks/tune_scripted.py --spaces v1` found, but for a lower margin than it searches."""


def styles_of(players: Sequence[Scripted]) -> np.ndarray:
    names = scripted_kernel.STYLE.names or ()
    return np.array(
        [tuple(getattr(player, name) for name in names) for player in players], scripted_kernel.STYLE
    )


def choose_all(observations: np.ndarray, masks: np.ndarray, styles: np.ndarray) -> np.ndarray:
    """An action for each row of flat observations, each in its own style."""
    actions = np.empty(len(styles), np.int64)
    writable = (
        np.require(rows, kind, ("C", "W")) for rows, kind in ((observations, np.float32), (masks, np.int8))
    )
    _CHOOSERS[observations.shape[1]](*writable, styles, actions)
    return actions
