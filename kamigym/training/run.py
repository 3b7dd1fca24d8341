"""A training run in its folder: checkpoints, logs, and going on after a stop."""

import contextlib
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from kamigym.agents.checkpoint import LEARNER_FILE, Checkpoint, CheckpointDescription, Spaces, read_arrays
from kamigym.chain.rpc.urls import SecretUrl
from kamigym.errors import ConfigError
from kamigym.files.writing import latest
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.training.ppo import Learner
from kamigym.training.recipe import Job
from kamigym.training.rewards import Shaping
from kamigym.training.worlds import make_envs

LOG_FOLDER = "tensorboard"
SAVE_EVERY_S = 30
_MOMENTS = "exp_avg", "exp_avg_sq"
_MAX_UPDATES = 2**40


def start_learner(job: Job, weights: dict[str, np.ndarray] | None = None, updates: int = 0) -> Learner:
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


def _state_fits(weights: dict[str, np.ndarray], arrays: dict[str, np.ndarray]) -> bool:
    """The optimiser has all of its state for an array, or none if it has never changed it."""
    shapes: dict[str, tuple[int, ...]] = {"updates": ()}
    for name, values in weights.items():
        shapes[name] = values.shape
        if f"{name}.step" in arrays:
            shapes |= {f"{name}.step": ()} | {f"{name}.{key}": values.shape for key in _MOMENTS}
    unsigned = (values for name, values in arrays.items() if name.endswith(("updates", ".step", "_sq")))
    return (
        shapes == {name: values.shape for name, values in arrays.items()}
        and all((values >= 0).all() for values in unsigned)
        and bool(arrays["updates"] < _MAX_UPDATES)
    )


def read_state(folder: Path) -> dict[str, np.ndarray]:
    return read_arrays(latest(folder, LEARNER_FILE), partial(_state_fits, Checkpoint.load(folder).arrays))


def _resumed(job: Job, folder: Path) -> Learner:
    arrays = read_state(folder)
    learner = start_learner(job, arrays, int(arrays["updates"]))
    for name, values in learner.policy.arrays.items():
        if f"{name}.step" in arrays:
            state = {key: torch.from_numpy(arrays[f"{name}.{key}"]) for key in ("step", *_MOMENTS)}
            learner.policy.optimizer.state[values] = state
    return learner


def _save(learner: Learner, folder: Path, ruleset: str) -> Checkpoint:
    training: dict[str, Any] = learner.job.model_dump() | {"steps": learner.num_timesteps}
    if url := training["env"].get("rpc_url"):
        training["env"]["rpc_url"] = str(SecretUrl(url))
    spaces = Spaces.current(learner.job.env.get("verbs", "core"))
    description = CheckpointDescription(spaces=spaces, ruleset=ruleset, training=training)
    checkpoint = Checkpoint(description, learner.policy.plain_arrays())
    checkpoint.save(folder, _state_of(learner))
    return checkpoint


def _log(learner: Learner, seconds: float) -> None:
    if rewards := learner.shaping.episode_rewards:
        learner.logger.record("rollout/ep_rew_mean", statistics.fmean(rewards))
    learner.logger.record("time/fps", learner.job.recipe.steps_per_update / seconds)
    learner.logger.dump(learner.num_timesteps)


def train(
    job: Job,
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
