"""A run of the default learner in its folder: checkpoints, curves, and going on after a stop."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from kamigym.agents.checkpoint import Checkpoint
from kamigym.training.folder import LOG_FOLDER, SAVE_EVERY_S, read_state, save_run
from kamigym.training.learner import Trainer
from kamigym.training.recipe import NativeJob


def _trainer(job: NativeJob, folder: Path, weights: dict[str, Any] | None, threads: int) -> Trainer:
    state = read_state(folder) if Checkpoint.is_in(folder) else {}
    trainer = Trainer(
        job.env,
        job.recipe,
        job.seed,
        arrays=Checkpoint.load(folder).arrays if state else weights,
        updates=int(state.get("updates", 0)),
        players_per_world=job.players,
        threads=threads,
    )
    if state:
        trainer.optimiser.steps = int(state["soap.step"])
        for name, own in trainer.optimiser.states.items():
            own |= {key: np.array(state[f"{name}.{key}"], order="C") for key in own}
    return trainer


def _save(trainer: Trainer, job: NativeJob, folder: Path, ruleset: str) -> Checkpoint:
    state = {"updates": np.array(trainer.updates), "soap.step": np.array(trainer.optimiser.steps)}
    for name, own in trainer.optimiser.states.items():
        state |= {f"{name}.{key}": values for key, values in own.items()}
    steps = trainer.updates * job.recipe.steps_per_update
    return save_run(folder, job, ruleset, steps, trainer.network.arrays(), state)


def _log(writer: Any, steps: int, figures: dict[str, float]) -> None:
    event = Event(wall_time=time.time(), step=steps)
    for tag, value in figures.items():
        event.summary.value.add(tag=tag, simple_value=value)
    writer.add_event(event)


def train(
    job: NativeJob,
    folder: Path,
    ruleset: str,
    weights: dict[str, Any] | None = None,
    on_steps: Callable[[int], None] = lambda steps: None,
    should_stop: Callable[[], bool] = lambda: False,
    threads: int = 1,
) -> Checkpoint:
    """Goes on from the folder's state if it has one. A stop waits for the update under way."""
    trainer, size = _trainer(job, folder, weights, threads), job.recipe.steps_per_update
    saved_at = time.monotonic()
    with contextlib.closing(trainer), contextlib.closing(EventFileWriter(str(folder / LOG_FOLDER))) as writer:
        while trainer.updates * size < job.total_steps and not should_stop():
            started_at = time.monotonic()
            figures = trainer.update(trainer.updates * size / job.total_steps)
            _log(
                writer, trainer.updates * size, figures | {"time/fps": size / (time.monotonic() - started_at)}
            )
            on_steps(trainer.updates * size)
            if time.monotonic() - saved_at > SAVE_EVERY_S:
                _save(trainer, job, folder, ruleset)
                writer.flush()
                saved_at = time.monotonic()
        return _save(trainer, job, folder, ruleset)
