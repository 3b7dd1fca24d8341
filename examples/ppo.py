"""Masked PPO in one file, on the simulator's vector env. Needs torch, which the extra `train` brings.

Three things differ from PPO for CartPole: illegal actions are masked, a step is discounted by the game
time that it took, and the step in which an ended world is reset is left out of the loss.
"""

import argparse
import math
from collections import deque
from dataclasses import dataclass, fields

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import kamigym


@dataclass
class Options:
    steps: int = 1_000_000
    days: float = 2  # of game time in an episode
    seed: int = 0
    num_envs: int = 128
    rollout_steps: int = 32
    epochs: int = 2
    minibatches: int = 4
    learning_rate: float = 1e-3
    half_life_h: float = 36  # a reward this far away counts half
    step_discount: float = 0.999  # without it, short waits would cost nothing
    gae_lambda: float = 0.9
    reward_scale: float = 0.2
    clip: float = 0.2
    entropy_weight: float = 0.003
    value_weight: float = 0.5
    max_grad_norm: float = 0.5
    eval_episodes: int = 32


def mlp(inputs: int, outputs: int, last_gain: float) -> nn.Sequential:
    layers = nn.Linear(inputs, 64), nn.Linear(64, 64), nn.Linear(64, outputs)
    for layer, gain in zip(layers, (2**0.5, 2**0.5, last_gain), strict=True):
        nn.init.orthogonal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layers[0], nn.Tanh(), layers[1], nn.Tanh(), layers[2])


class ActorCritic(nn.Module):
    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.actor, self.critic = mlp(features, actions, 0.01), mlp(features, 1, 1)

    def choices(self, observations: torch.Tensor, masks: torch.Tensor) -> Categorical:
        return Categorical(logits=self.actor(observations).masked_fill(~masks, -1e8), validate_args=False)

    def value(self, observations: torch.Tensor) -> torch.Tensor:
        return self.critic(observations)[..., 0]

    @torch.no_grad()
    def batch(self, observations: np.ndarray, masks: np.ndarray, memory: None) -> tuple[np.ndarray, None]:
        """For `kamigym.evaluate`."""
        return self.choices(torch.tensor(observations), torch.tensor(masks)).sample().numpy(), None


class Worlds:
    """The vector env, and where its worlds stand between rollouts."""

    def __init__(self, options: Options) -> None:
        keywords = {"obs_mode": "flat", "numeric_info": True, "horizon_days": options.days}
        self.envs = gym.make_vec("KamiBench-Sim-v0", options.num_envs, **keywords)  # type: ignore[arg-type]
        # Seeds below 2**32 are left for evaluation.
        self.observations, self.info = self.envs.reset(seed=(options.seed + 1) << 32)
        self.ended, self.returns = np.zeros(options.num_envs, bool), np.zeros(options.num_envs)
        self.latest_returns: deque[float] = deque(maxlen=options.num_envs)


@torch.no_grad()
def collect(worlds: Worlds, model: ActorCritic, options: Options) -> dict[str, torch.Tensor]:
    """A rollout's decisions, with their advantages.

    An episode's last step returns its last observation. In the next, the env ignores the action and
    resets. So the next row's value is always the right one to bootstrap from, after truncation too.
    """
    rows = []
    for _ in range(options.rollout_steps):
        observations, masks = torch.tensor(worlds.observations), torch.tensor(worlds.info["action_mask"] > 0)
        choices = model.choices(observations, masks)
        actions = choices.sample()
        worlds.observations, rewards, terminated, truncated, worlds.info = worlds.envs.step(actions.numpy())
        discounts = options.step_discount * 0.5 ** (worlds.info["elapsed"] / 3600 / options.half_life_h)
        rows.append(
            {
                "observations": observations,
                "masks": masks,
                "actions": actions,
                "log_probs": choices.log_prob(actions),
                "rewards": torch.tensor(options.reward_scale * rewards).float(),
                "discounts": torch.tensor(discounts * ~terminated).float(),
                "is_decision": torch.tensor(~worlds.ended),
            }
        )
        worlds.ended, worlds.returns = terminated | truncated, worlds.returns * ~worlds.ended + rewards
        worlds.latest_returns.extend(worlds.returns[worlds.ended])

    rollout = {key: torch.stack([row[key] for row in rows]) for key in rows[0]}
    values = model.value(torch.cat([rollout["observations"], torch.tensor(worlds.observations)[None]]))
    errors = rollout["rewards"] + rollout["discounts"] * values[1:] - values[:-1]
    advantages = torch.zeros_like(values)
    for step in reversed(range(options.rollout_steps)):
        later = options.gae_lambda * rollout["discounts"][step] * advantages[step + 1]
        advantages[step] = (errors[step] + later) * rollout["is_decision"][step]  # none crosses a reset
    rollout |= {"advantages": advantages[:-1], "targets": (advantages + values)[:-1]}
    return {key: part[rollout["is_decision"]] for key, part in rollout.items()}


def loss_of(model: ActorCritic, batch: dict[str, torch.Tensor], options: Options) -> torch.Tensor:
    choices = model.choices(batch["observations"], batch["masks"])
    ratios = (choices.log_prob(batch["actions"]) - batch["log_probs"]).exp()
    advantages = batch["advantages"] - batch["advantages"].mean()
    advantages = advantages / (advantages.std(correction=0) + 1e-8)
    gain = torch.min(ratios * advantages, ratios.clamp(1 - options.clip, 1 + options.clip) * advantages)
    value_error = (model.value(batch["observations"]) - batch["targets"]).square()
    return (options.value_weight * value_error - gain - options.entropy_weight * choices.entropy()).mean()


def train(options: Options) -> ActorCritic:
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # more only slow a network this small
    worlds = Worlds(options)
    model = ActorCritic(worlds.observations.shape[1], worlds.info["action_mask"].shape[1])
    optimizer = torch.optim.Adam(model.parameters(), options.learning_rate, eps=1e-5)
    steps_per_update = options.num_envs * options.rollout_steps
    updates = math.ceil(options.steps / steps_per_update)

    for update in range(1, updates + 1):
        optimizer.param_groups[0]["lr"] = options.learning_rate * (1 - (update - 1) / updates)
        rollout = collect(worlds, model, options)
        for _ in range(options.epochs):
            for rows in torch.randperm(len(rollout["actions"])).chunk(options.minibatches):
                optimizer.zero_grad()
                loss_of(model, {key: part[rows] for key, part in rollout.items()}, options).backward()
                nn.utils.clip_grad_norm_(model.parameters(), options.max_grad_norm)
                optimizer.step()
        if worlds.latest_returns and (update % 10 == 0 or update == updates):
            print(f"{update * steps_per_update:>10,} steps, return {np.mean(worlds.latest_returns):7.2f}")
    worlds.envs.close()
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for field in fields(Options):
        parser.add_argument(f"--{field.name.replace('_', '-')}", type=field.type, default=field.default)
    options = Options(**vars(parser.parse_args()))
    result = kamigym.evaluate(
        train(options), options.eval_episodes, obs_mode="flat", horizon_days=options.days
    )
    print(
        f"ETH an episode, on unseen seeds: {result.mean_profit_wei / 1e18:+.6f} ±{result.ci95_wei / 1e18:.6f}"
    )


if __name__ == "__main__":
    main()
