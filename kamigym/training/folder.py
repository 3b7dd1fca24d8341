"""What either learner keeps in its folder, so that a run can go on."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kamigym.agents.checkpoint import LEARNER_FILE, Checkpoint, CheckpointDescription, Spaces, read_arrays
from kamigym.chain.rpc.urls import SecretUrl
from kamigym.files.writing import latest
from kamigym.neural.passes import Layers
from kamigym.spaces.layouts import layout_for
from kamigym.training.recipe import Job, NativeJob
from kamigym.training.soap import state_shapes

LOG_FOLDER = "tensorboard"
SAVE_EVERY_S = 30
ADAM_MOMENTS = "exp_avg", "exp_avg_sq"
_MAX_UPDATES = 2**40
_Arrays = dict[str, np.ndarray]


def save_run(folder: Path, job: Job, ruleset: str, steps: int, arrays: _Arrays, state: _Arrays) -> Checkpoint:
    training: dict[str, Any] = job.model_dump() | {"steps": steps}
    if url := training["env"].get("rpc_url"):
        training["env"]["rpc_url"] = str(SecretUrl(url))
    spaces = Spaces.current(layout_for(job.env.get("verbs", "core"), job.env.get("spaces", "v0")).name)
    kind: dict[str, Any] = {"design": job.recipe.design} if isinstance(job, NativeJob) else {"format": 2}
    description = CheckpointDescription(spaces=spaces, ruleset=ruleset, training=training, **kind)
    Checkpoint(description, arrays).save(folder, state)
    return Checkpoint.load(folder)


def _state_fits(checkpoint: Checkpoint, arrays: _Arrays) -> bool:
    shapes: dict[str, tuple[int, ...]] = {"updates": ()}
    if checkpoint.description.format > 2:
        shapes["soap.step"] = ()
        for name in Layers._fields:
            shapes |= {
                f"{name}.{key}": each for key, each in state_shapes(checkpoint.arrays[name].shape).items()
            }
    else:  # Adam has all of its state for an array, or none if it has never changed it
        for name, values in checkpoint.arrays.items():
            shapes[name] = values.shape
            if f"{name}.step" in arrays:
                shapes |= {f"{name}.step": ()} | {f"{name}.{key}": values.shape for key in ADAM_MOMENTS}
    unsigned = (
        each for name, each in arrays.items() if name.endswith(("updates", ".step", "_sq", ".square"))
    )
    return (
        shapes == {name: values.shape for name, values in arrays.items()}
        and all((values >= 0).all() for values in unsigned)
        and bool(arrays["updates"] < _MAX_UPDATES)
    )


def read_state(folder: Path) -> _Arrays:
    return read_arrays(latest(folder, LEARNER_FILE), partial(_state_fits, Checkpoint.load(folder)))
