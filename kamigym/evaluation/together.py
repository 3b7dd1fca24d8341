"""Playing many simulated episodes at once, with a policy's `batch`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kamigym.agents.batches import BatchMethod, decide, take_rows
from kamigym.envs.vector import SimVectorEnv
from kamigym.evaluation.results import since
from kamigym.meter.statement import Statement
from kamigym.sim.settings import Settings
from kamigym.units import DAY_S


def play_together(
    batch: BatchMethod,
    seeds: range,
    keywords: dict[str, Any],
    on_episodes: Callable[[float], None],
    curves: list[np.ndarray] | None = None,
) -> list[Statement]:
    """The worlds start together. One that has ended loses its row, in the memory too."""
    keywords = {"horizon_days": Settings.horizon_days} | keywords | {"numeric_info": True}
    count, horizon_s = len(seeds), DAY_S * keywords["horizon_days"]
    envs = SimVectorEnv(count, threads=1, **keywords)
    observations, info = envs.reset(seed=seeds[0])
    statements, playing, memory = envs.statements(), np.arange(count), None
    # The row whose action each world takes. Nobody looks at a world that has ended, so any will do for it.
    rows, times_s, steps = np.arange(count), np.zeros(count, np.int64), np.zeros(count, np.int64)
    points = [np.stack([times_s, info["balance_wei"]])]
    while len(playing):
        masks = info["action_mask"]
        seen = observations, masks if isinstance(masks, dict) else masks.astype(bool)
        if len(playing) < count:
            seen = take_rows(seen, playing, count)
        actions, memory = decide(batch, *seen, memory)
        take_rows(memory, playing[:0], len(playing))  # a mistake is named at once, not when a world ends
        observations, _, died, is_over, info = envs.step(
            take_rows(actions, rows, len(playing), "The actions")
        )
        times_s += info["elapsed"]
        steps[playing] += 1
        if curves is not None:
            points.append(np.stack([times_s, info["balance_wei"]]))
        if (ended := (died | is_over)[playing]).any():
            for number in playing[ended].tolist():
                statements[number] = since(statements[number], envs.copy_of_world(number).statement())
            memory, playing = take_rows(memory, np.flatnonzero(~ended), len(playing)), playing[~ended]
            rows = np.searchsorted(playing, np.arange(count)).clip(max=len(playing) - 1)
        on_episodes(count - len(playing) + times_s[playing].sum() / horizon_s)
    if curves is not None:
        curves += [
            curve[:, : 1 + last]
            for curve, last in zip(np.stack(points).transpose(2, 1, 0), steps, strict=True)
        ]
    return statements
