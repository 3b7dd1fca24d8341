"""What a training run does. All of it is kept in the checkpoint, so that the run can be resumed."""

from typing import Annotated, Any, Literal

from pydantic import Field

from kamigym.files import Model
from kamigym.training.options import Options

_Count = Annotated[int, Field(ge=1)]


class Hyperparameters(Model):
    """Of `--learner sb3`."""

    envs: _Count = 128
    rollout_steps: _Count = 48
    batch_size: _Count = 1024
    epochs: _Count = 2
    learning_rate: float = 1e-3
    imitation_rate: float = 2e-3
    exploration: float = 0.002
    half_life_h: float = 36
    step_discount: float = 0.9995
    gae_lambda: float = 0.9
    hint_steps: Annotated[int, Field(ge=0)] = 800_000
    """The hint fades over this many steps of PPO."""

    @property
    def steps_per_update(self) -> int:
        return self.envs * self.rollout_steps

    @classmethod
    def suited_to(cls, backend: str, players: int, *, is_trained: bool) -> "Hyperparameters":
        """A fork and self-play are far slower than the vector env, so they update on less."""
        sizes: dict[str, Any] = {}
        if backend == "fork":
            sizes = {"envs": 1, "rollout_steps": 256, "batch_size": 64}
        elif players > 1:
            sizes = {"envs": 8, "rollout_steps": 128, "batch_size": 256}
        if is_trained:
            sizes |= {"learning_rate": 2e-4, "exploration": 0.001, "hint_steps": 0}
        return cls(**sizes)


class BaseJob(Model):
    seed: Annotated[int, Field(ge=0)]
    total_steps: _Count
    imitation_steps: Annotated[int, Field(ge=0)]
    backend: Literal["sim", "fork"]
    players: _Count
    """Copies of the policy in each world."""
    start_from: str | None
    env: dict[str, Any]
    scenario_sha256: str = ""


class Sb3Job(BaseJob):
    recipe: Hyperparameters


class NativeJob(BaseJob):
    recipe: Options


Job = Sb3Job | NativeJob
