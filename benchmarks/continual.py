"""Ninety days with no reset: `pretrained`, frozen or learning, among rivals who adapt or do not."""

import io
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import resources
from pathlib import Path

import gymnasium as gym
import numpy as np
from common import is_quick
from matplotlib.figure import Figure

import kamigym
from kamigym.agents.checkpoint import Checkpoint
from kamigym.evaluation.results import ci95
from kamigym.training.jobs import new_job
from kamigym.training.sb3.run import start_learner
from kamigym.units import DAY_S
from kamigym.world.scenarios.scenario import CashPool

QUICK, KAMIS = is_quick(__doc__), 10
SEEDS, DAYS, PERIOD_DAYS = (2, 2, 1) if QUICK else (20, 90, 6)
MUSU_A_SHARD = CashPool().musu / CashPool().shards
CROWDS = {"rivals adapt": None, "rivals keep their habits (control)": "fixed"}
COLOURS = {"frozen": "#c2352b", "keeps learning": "#1f6fd0"}
PLOT = Path(__file__).parents[1] / "docs" / "continual.png"


def learners_by_day(keywords: dict, first: Checkpoint) -> list[Checkpoint]:
    """PPO goes on in 128 other lives. Day d's policy is the last from before their mean age was d days."""
    learner = start_learner(new_job(keywords, steps=10**9, start_from="pretrained"), first.arrays)
    days = [first]
    while len(days) < DAYS:
        policy = replace(first, arrays=learner.policy.plain_arrays())
        learner.update()
        days += [policy] * (int(learner.shaping.age_h.mean() / 24) + 1 - len(days))
    return days


def bounty(envs: gym.vector.VectorEnv, row: int) -> int:
    """From the world, since an observation clips it."""
    return int(envs.unwrapped._batch.world(row).views[0]["party"]["bounty"].sum())


def daily_profits(keywords: dict, policies: list[Checkpoint]) -> np.ndarray:
    """MUSU for each kami and day, by seed and period. Bounty counts as it grows, since claims are lumpy."""
    envs = gym.make_vec("KamiBench-Sim-v0", SEEDS, obs_mode="flat", **keywords)
    observations, _ = envs.reset(seed=0)
    age_s, living = np.zeros(SEEDS, int), np.ones(SEEDS, bool)
    musu, (actions, unclaimed) = np.zeros((SEEDS, DAYS)), np.zeros((2, SEEDS), int)
    while living.any():
        masks, days = envs.unwrapped.action_masks(), (age_s // DAY_S).clip(0, DAYS - 1)
        for policy in {id(policies[day]): policies[day] for day in days[living]}.values():
            rows = [row for row in range(SEEDS) if policies[days[row]] is policy]
            actions[rows] = policy.batch(observations[rows], masks[rows])[0]
        observations, rewards, died, _, info = envs.step(actions * living)
        musu[np.arange(SEEDS), days] += rewards * MUSU_A_SHARD * living
        age_s += info["elapsed"] * living
        for row in np.flatnonzero(living & (age_s // DAY_S > days)):
            musu[row, days[row]] += bounty(envs, row) - unclaimed[row]
            unclaimed[row] = bounty(envs, row)
        assert not (died & living).any(), "a life ended early"
        living &= age_s < DAYS * DAY_S
    return musu.reshape(SEEDS, -1, PERIOD_DAYS).mean(axis=2) / KAMIS


def both_policies(rivals: str | None) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "funded.toml")  # so that no life ends for want of gas
        text = (resources.files("kamigym.world.scenarios") / "data" / "default.toml").read_text("utf-8")
        scenario.write_text(text.replace("operator_eth = 0.02", "operator_eth = 0.05"))
        keywords = {"scenario": str(scenario), "horizon_days": None, "rivals": rivals}
        shipped = kamigym.load_agent("pretrained")
        return {
            "frozen": daily_profits(keywords, [shipped] * DAYS),
            "keeps learning": daily_profits(keywords, learners_by_day(keywords, shipped)),
        }


def plot(profits: dict[str, dict[str, np.ndarray]]) -> None:
    figure, days = Figure(figsize=(9, 4), layout="constrained"), np.arange(PERIOD_DAYS / 2, DAYS, PERIOD_DAYS)
    for axes, (crowd, policies) in zip(figure.subplots(1, 2, sharey=True), profits.items(), strict=True):
        for policy, values in policies.items():
            mean, spread = values.mean(axis=0), np.array([ci95(column.tolist()) for column in values.T])
            axes.plot(days, mean, label=policy, color=COLOURS[policy])
            axes.fill_between(days, mean - spread, mean + spread, color=COLOURS[policy], alpha=0.15, lw=0)
        axes.set(title=crowd, xlabel="game days", xlim=(0, DAYS))
        axes.axhline(0, color="black", lw=0.5)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    figure.axes[0].set_ylabel("daily profit (MUSU a kami)")
    figure.axes[0].legend(frameon=False, loc="lower left")
    figure.suptitle(f"pretrained in one life of {DAYS} days: mean and 95% interval of {SEEDS} seeds")
    figure.savefig(io.BytesIO() if QUICK else PLOT, dpi=110)


def tell(name: str, values: np.ndarray) -> None:
    early, late = values[:, 1:3].mean(axis=1), values[:, -3:].mean(axis=1)
    cells = (f"{each.mean():.0f} ± {ci95(each.tolist()):.0f}" for each in (early, late, late - early))
    print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        results = dict(zip(CROWDS, pool.map(both_policies, CROWDS.values()), strict=True))
    plot(results)
    print("| | days 7 to 18 | days 73 to 90 | change |")
    adaptive, control = results.values()
    for name in COLOURS:
        tell(f"{name}, rivals adapt", adaptive[name])
        tell(f"{name}, control", control[name])
    tell("frozen: adapting rivals less the control", adaptive["frozen"] - control["frozen"])
    tell("rivals adapt: learning less frozen", adaptive["keeps learning"] - adaptive["frozen"])
    tell("control: learning less frozen", control["keeps learning"] - control["frozen"])
