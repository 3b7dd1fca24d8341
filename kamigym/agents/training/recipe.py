"""The settings of a training run."""

from kamigym.files import Model


class Recipe(Model):
    envs: int = 256
    rollout_steps: int = 32
    batch_size: int = 1024
    epochs: int = 2
    learning_rate: float = 1e-3
    imitation_rate: float = 2e-3
    entropy_weight: float = 0.01
    half_life_h: float = 36
    step_discount: float = 0.9995
    gae_lambda: float = 0.9
    hint_share: float = 0.4
    """The hint fades over this share of the run."""

    @property
    def steps_per_update(self) -> int:
        return self.envs * self.rollout_steps
