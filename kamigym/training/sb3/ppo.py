"""`MaskablePPO`, with a discount by game time, a fading hint, and imitation first if wanted."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from kamigym.agents.scripted import Scripted
from kamigym.spaces import table
from kamigym.training.recipe import Sb3Job
from kamigym.training.sb3.policy import SlotPolicy
from kamigym.training.sb3.rewards import SECRETS, Shaping

_IMITATION_DOUBT = 0.06  # of the teacher's choice is spread over the others, so that PPO still tries them
_LARGEST_KL = 0.02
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
    """Its schedules run on the steps so far, so it can stop and go on."""

    policy: SlotPolicy
    rollout_buffer: TimedBuffer

    def __init__(self, envs: Shaping, job: Sb3Job) -> None:
        torch.set_num_threads(1)  # a second gains little here, and loses much on a busy machine
        self.job, self.shaping, self.num_timesteps = job, envs, 0
        super().__init__(
            SlotPolicy,
            envs,
            learning_rate=lambda _: self._learning_rate(),
            n_steps=job.recipe.rollout_steps,
            batch_size=job.recipe.batch_size,
            n_epochs=job.recipe.epochs,
            gae_lambda=job.recipe.gae_lambda,
            target_kl=_LARGEST_KL,
            rollout_buffer_class=TimedBuffer,
            seed=job.seed,
            device="cpu",
        )

    @property
    def ppo_steps(self) -> int:
        """Not positive during imitation."""
        return self.num_timesteps - self.job.imitation_steps

    @property
    def _share_left(self) -> float:
        return 1 - self.ppo_steps / max(1, self.job.total_steps - self.job.imitation_steps)

    def _learning_rate(self) -> float:
        recipe = self.job.recipe
        return (
            recipe.learning_rate * max(self._share_left, 0.05)
            if self.ppo_steps > 0
            else recipe.imitation_rate
        )

    def train(self) -> None:
        if self.ppo_steps > 0:
            self.ent_coef = self.job.recipe.exploration * max(self._share_left, 0)
            super().train()
        else:
            self._imitate()

    def _imitate(self) -> None:
        """The learner plays, and is told what `scripted` would have done. The critic learns as ever."""
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(self.n_epochs):
            for batch in self.rollout_buffer.get(self.job.recipe.batch_size // 2):
                masks: Any = batch.action_masks
                features = batch.observations[:, :-SECRETS].numpy()
                taught = torch.from_numpy(Scripted().batch(features, masks.numpy())[0])
                logs, values = self.policy.assess(batch.observations, masks)
                weights = 1 + (_TRANSACTION_WEIGHT - 1) * (taught >= table.MOVE)
                loss = -(weights * logs.gather(1, taught[:, None])[:, 0]).mean()
                doubt = -self.policy.openness(logs, masks).mean()
                critic = torch.nn.functional.mse_loss(values, batch.returns)
                self.policy.optimizer.zero_grad()
                (loss + _IMITATION_DOUBT * doubt + self.vf_coef * critic).backward()
                torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
                self.policy.optimizer.step()
                self.logger.record_mean("train/imitation_loss", loss.item())

    def update(self, on_step: Callable[[], bool] = lambda: True) -> bool:
        """One rollout, and the learning from it. If `on_step` returns False, the rollout does not count."""
        steps, goes_on = self.num_timesteps, True

        def after_step(*_: Any) -> bool:
            nonlocal goes_on
            self._record_time()
            return (goes_on := on_step())

        torch.set_flush_denormal(True)  # unlikely actions' gradients underflow, which is slow
        try:
            self.learn(1, after_step, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        finally:
            torch.set_flush_denormal(False)
        if not goes_on:
            self.num_timesteps = steps
        return goes_on

    def _record_time(self) -> None:
        """Give the buffer the last step's discount and hint."""
        recipe, buffer = self.job.recipe, self.rollout_buffer
        buffer.discounts[buffer.pos] = recipe.step_discount * 0.5 ** (self.shaping.hours / recipe.half_life_h)
        if 0 <= self.ppo_steps < recipe.hint_steps:
            buffer.hints[buffer.pos] = self.shaping.hints * (1 - self.ppo_steps / recipe.hint_steps)
