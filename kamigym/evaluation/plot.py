"""The profit-and-loss plot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from kamigym.evaluation.episodes import Evaluation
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


def _curves_eth(evaluation: Evaluation, times_s: np.ndarray) -> np.ndarray:
    """Each episode's change of balance. It holds its last value between steps, and after the end."""
    curves = []
    for episode in evaluation.episodes:
        changes = np.array(episode.balances_wei) - episode.balances_wei[0]
        curves.append(changes[np.searchsorted(episode.times_s, times_s, side="right") - 1] / 1e18)
    return np.array(curves)


def plot_profits(evaluations: dict[str, Evaluation], path: Path) -> None:
    episodes = [episode for evaluation in evaluations.values() for episode in evaluation.episodes]
    times_s = np.linspace(0, max(episode.times_s[-1] for episode in episodes), _POINTS)
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, evaluation in evaluations.items():
        curves = 1000 * _curves_eth(evaluation, times_s)
        label = f"{name} ({curves[:, -1].mean():+.2f})"
        axes.plot(times_s / DAY_S, curves.mean(axis=0), label=label, color=_COLOURS.get(name))
        axes.fill_between(
            times_s / DAY_S,
            *np.percentile(curves, [25, 75], axis=0),
            color=_COLOURS.get(name),
            alpha=0.15,
            lw=0,
        )
    title = f"Profit and loss: mean and middle half of {len(episodes) // len(evaluations)} unseen worlds"
    axes.set(
        title=title,
        xlabel="game days",
        ylabel="earnings less costs (milli-ETH)",
        xlim=(0, times_s[-1] / DAY_S),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    axes.legend(frameon=False, loc="upper left")
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)
