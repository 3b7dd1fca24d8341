"""A run of `--learner sb3` in its folder: checkpoints, logs, and going on after a stop."""

import contextlib
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from kamigym.agents.checkpoint import Checkpoint
from kamigym.errors import ConfigError
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.training.folder import ADAM_MOMENTS, LOG_FOLDER, SAVE_EVERY_S, read_state, save_run
from kamigym.training.recipe import Sb3Job
from kamigym.training.sb3.ppo import Learner
from kamigym.training.sb3.rewards import Shaping
from kamigym.training.sb3.worlds import make_envs


def start_learner(job: Sb3Job, weights: dict[str, np.ndarray] | None = None, updates: int = 0) -> Learner:
    """After `updates`, it starts in other worlds than it did at first."""
    envs = make_envs(job.backend, job.env, job.recipe.envs, job.players)
    learner = Learner(Shaping(envs, job.env), job)
    learner.num_timesteps = updates * job.recipe.steps_per_update
    learner.set_logger(Logger(None, []))
    random = np.random.default_rng([job.seed, updates])
    envs.seed(int(random.integers(DERIVED_SEEDS, 2**63 - job.recipe.envs)))
    for name, values in learner.policy.arrays.items() if weights else ():
        if (saved := (weights or {}).get(name)) is None or saved.shape != values.shape:
            envs.close()
            raise ConfigError(f"The checkpoint's array {name} is missing or damaged. Copy its folder again.")
        values.data.copy_(torch.from_numpy(saved))
    if job.players > 1:
        envs.play_against(learner.policy)  # type: ignore[attr-defined]
    return learner


def _state_of(learner: Learner) -> dict[str, np.ndarray]:
    arrays = learner.policy.plain_arrays()
    arrays["updates"] = np.array(learner.num_timesteps // learner.job.recipe.steps_per_update)
    for name, values in learner.policy.arrays.items():
        state = learner.policy.optimizer.state[values]
        arrays |= {f"{name}.{key}": moment.numpy() for key, moment in state.items()}
    return arrays


def _resumed(job: Sb3Job, folder: Path) -> Learner:
    arrays = read_state(folder)
    learner = start_learner(job, arrays, int(arrays["updates"]))
    for name, values in learner.policy.arrays.items():
        if f"{name}.step" in arrays:
            state = {key: torch.from_numpy(arrays[f"{name}.{key}"]) for key in ("step", *ADAM_MOMENTS)}
            learner.policy.optimizer.state[values] = state
    return learner


def _save(learner: Learner, folder: Path, ruleset: str) -> Checkpoint:
    arrays = learner.policy.plain_arrays()
    return save_run(folder, learner.job, ruleset, learner.num_timesteps, arrays, _state_of(learner))


def _log(learner: Learner, seconds: float) -> None:
    if rewards := learner.shaping.episode_rewards:
        learner.logger.record("rollout/ep_rew_mean", statistics.fmean(rewards))
    learner.logger.record("time/fps", learner.job.recipe.steps_per_update / seconds)
    learner.logger.dump(learner.num_timesteps)


def train(
    job: Sb3Job,
    folder: Path,
    ruleset: str,
    weights: dict[str, Any] | None = None,
    on_steps: Callable[[int], None] = lambda steps: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Checkpoint:
    """Goes on from the folder's state if it has one. A stop loses at most the update under way."""
    learner = _resumed(job, folder) if Checkpoint.is_in(folder) else start_learner(job, weights)
    learner.set_logger(Logger(None, [TensorBoardOutputFormat(str(folder / LOG_FOLDER))]))

    def on_step() -> bool:
        on_steps(learner.num_timesteps)
        return not should_stop()

    saved_at = time.monotonic()
    with contextlib.closing(learner.shaping), contextlib.closing(learner.logger):
        while learner.num_timesteps < job.total_steps and not should_stop():
            started_at = time.monotonic()
            if learner.update(on_step):
                _log(learner, time.monotonic() - started_at)
            if time.monotonic() - saved_at > SAVE_EVERY_S:
                _save(learner, folder, ruleset)
                saved_at = time.monotonic()
        return _save(learner, folder, ruleset)
