"""The profit-and-loss plot."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from kamigym.files import replacing
from kamigym.units import DAY_S

_POINTS = 200
_COLOURS = {
    "ppo": "#1f6fd0",
    "scripted": "#1b8a5a",
    "idle": "#6b7280",
    "random": "#c2352b",
    "quester": "#8a4fc2",
}


def _changes_eth(curve: np.ndarray, times_s: np.ndarray) -> Any:
    """Of an episode's balance. It holds its last value between steps, and after the end."""
    return (curve[1] - curve[1, 0])[np.searchsorted(curve[0], times_s, side="right") - 1] / 1e18


def plot_profits(curves_by_agent: dict[str, list[np.ndarray]], path: Path) -> None:
    """Each episode's curve is a row of times and a row of balances."""
    ends_s = [curve[0, -1] for episodes in curves_by_agent.values() for curve in episodes]
    times_s = np.linspace(0, max(ends_s), _POINTS)
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, episodes in curves_by_agent.items():
        curves = 1000 * np.array([_changes_eth(curve, times_s) for curve in episodes], float)
        label = f"{name} ({curves[:, -1].mean():+.2f})"
        axes.plot(times_s / DAY_S, curves.mean(axis=0), label=label, color=_COLOURS.get(name))
        axes.fill_between(
            times_s / DAY_S,
            *np.percentile(curves, [25, 75], axis=0),
            color=_COLOURS.get(name),
            alpha=0.15,
            lw=0,
        )
    title = f"Profit and loss: mean and middle half of {len(episodes)} unseen worlds"
    axes.set(
        title=title,
        xlabel="game days",
        ylabel="earnings less costs (milli-ETH)",
        xlim=(0, 1.03 * times_s[-1] / DAY_S),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    axes.legend(frameon=False, loc="upper left")
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)
