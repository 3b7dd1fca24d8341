"""The options of the default learner."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from kamigym.files import Model
from kamigym.neural.network import Design
from kamigym.neural.passes import BLOCK

_Count = Annotated[int, Field(ge=1, le=2**16)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Weight = Annotated[float, Field(ge=0, le=1000)]
_MOST_STEPS_PER_UPDATE = 2**20


class Options(Model):
    """docs/training.md says what each does."""

    memory: bool = False
    roams: bool = False
    scouts: bool = False
    players: _Count = 256
    """In all worlds together."""
    rollout_steps: Annotated[_Count, Field(multiple_of=BLOCK)] = 32
    batch_size: Annotated[_Count, Field(multiple_of=BLOCK)] = 1024
    learning_rate: _Share = 0.008
    clip: _Share = 0.2
    value_weight: _Weight = 0.5
    exploration: _Weight = 0.035
    half_life_h: Annotated[float, Field(gt=0)] = 48
    step_discount: _Share = 0.9995
    gae_lambda: _Share = 0.9
    bounty_shaping: _Share = 1
    unsold_penalty: _Share = 0.1
    shop_hint: _Weight = 3
    young_share: _Share = 1 / 16
    varied_meals: _Weight = 8
    varied_worlds: bool = False

    @property
    def design(self) -> Design:
        return Design(memory=self.memory, roams=self.roams, scouts=self.scouts)

    @property
    def steps_per_update(self) -> int:
        return self.players * self.rollout_steps

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.steps_per_update > _MOST_STEPS_PER_UPDATE:
            raise ValueError(f"players times rollout_steps must be at most {_MOST_STEPS_PER_UPDATE:,}.")
        return self
