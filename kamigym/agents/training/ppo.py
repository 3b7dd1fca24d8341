"""`MaskablePPO`, with a discount by game time, a fading hint, and imitation first if wanted."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback

from kamigym.agents.scripted import Scripted, choose_all, styles_of
from kamigym.agents.training.policy import SlotPolicy
from kamigym.agents.training.recipe import Recipe
from kamigym.agents.training.rewards import Shaping
from kamigym.spaces import table

_IMITATION_DOUBT = 0.02  # of the teacher's choice is spread over the others, so that PPO still tries them
_TRANSACTION_WEIGHT = 3  # most of the teacher's actions are waits


class TimedBuffer(MaskableRolloutBuffer):
    """Generalised advantages in which each step has its own discount."""

    def reset(self) -> None:
        super().reset()
        self.discounts = np.ones((self.buffer_size, self.n_envs), np.float32)
        self.hints = np.zeros_like(self.discounts)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        next_values = np.vstack([self.values[1:], last_values.numpy().reshape(1, -1)])
        discounts = self.discounts * (1 - np.vstack([self.episode_starts[1:], dones]))
        errors, advantage = self.rewards + discounts * next_values - self.values, 0
        for step in reversed(range(self.buffer_size)):
            advantage = self.advantages[step] = errors[step] + discounts[step] * self.gae_lambda * advantage
        self.returns = self.advantages + self.values
        self.advantages += self.hints  # kept from the critic, which would learn to cancel them


class Learner(MaskablePPO):
    """Its schedules run on the steps so far, out of `total_steps`, so it can stop and go on."""

    policy: SlotPolicy

    def __init__(
        self, envs: Shaping, recipe: Recipe, seed: int, total_steps: int, imitation_steps: int
    ) -> None:
        torch.set_num_threads(
            1
        )  # a second gains little on so small a network, and loses much on a busy machine
        self.recipe, self.total_steps, self.imitation_steps = recipe, total_steps, imitation_steps
        self.num_timesteps, self.shaping = 0, envs
        self.episode_rewards: deque[float] = deque(maxlen=recipe.envs)
        super().__init__(
            SlotPolicy,
            envs,
            learning_rate=lambda _: self._learning_rate(),
            n_steps=recipe.rollout_steps,
            batch_size=recipe.batch_size,
            n_epochs=recipe.epochs,
            gae_lambda=recipe.gae_lambda,
            rollout_buffer_class=TimedBuffer,
            seed=seed,
            device="cpu",
        )

    @property
    def progress(self) -> float:
        """Through the part that follows imitation."""
        return max(0, self.num_timesteps - self.imitation_steps) / max(
            1, self.total_steps - self.imitation_steps
        )

    def _learning_rate(self) -> float:
        if self.num_timesteps <= self.imitation_steps > 0:
            return self.recipe.imitation_rate
        return self.recipe.learning_rate * max(1 - self.progress, 0.05)

    def train(self) -> None:
        self.ent_coef = self.recipe.entropy_weight * (1 - self.progress)
        if self.num_timesteps <= self.imitation_steps:
            self._imitate()
        else:
            super().train()

    def _imitate(self) -> None:
        """The learner plays, and is told what `scripted` would have done. The critic learns as ever."""
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(self.n_epochs):
            for batch in self.rollout_buffer.get(self.batch_size // 2):
                masks: Any = batch.action_masks
                styles = styles_of([Scripted()]).repeat(len(masks))
                taught = torch.from_numpy(choose_all(batch.observations.numpy(), masks.numpy(), styles))
                logs, values = self.policy.assess(batch.observations, masks)
                weights = 1 + (_TRANSACTION_WEIGHT - 1) * (taught >= table.MOVE)
                loss = -(weights * logs.gather(1, taught[:, None])[:, 0]).mean()
                doubt = -((logs * masks).sum(1) / masks.sum(1)).mean()
                critic = torch.nn.functional.mse_loss(values, batch.returns)
                self.policy.optimizer.zero_grad()
                (loss + _IMITATION_DOUBT * doubt + self.vf_coef * critic).backward()
                torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
                self.policy.optimizer.step()
                self.logger.record_mean("train/imitation_loss", loss.item())

    def go_on(self, steps: int, on_step: Callable[[], bool] = lambda: True) -> None:
        """Whole updates, unless `on_step` returns False."""
        self.learn(steps, _Clock(self, on_step), log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]


class _Clock(BaseCallback):
    """Gives the buffer each step's discount and hint."""

    def __init__(self, learner: Learner, on_step: Callable[[], bool]) -> None:
        super().__init__()
        self._learner, self._go_on = learner, on_step

    def _on_step(self) -> bool:
        learner, infos, buffer = self._learner, self.locals["infos"], self.locals["rollout_buffer"]
        recipe, hours = learner.recipe, np.array([info["elapsed"] for info in infos]) / 3600
        buffer.discounts[buffer.pos] = recipe.step_discount * 0.5 ** (hours / recipe.half_life_h)
        if recipe.hint_share:
            buffer.hints[buffer.pos] = learner.shaping.hints * max(
                0, 1 - learner.progress / recipe.hint_share
            )
        learner.episode_rewards += [
            infos[row]["episode_reward"] for row in np.flatnonzero(self.locals["dones"])
        ]
        return self._go_on()
