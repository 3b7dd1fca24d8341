"""Masked PPO on the native vector env, or on a fork. docs/training.md explains each choice."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from kamigym.agents.checkpoint import Checkpoint, Description, Spaces
from kamigym.chain.urls import SecretUrl
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.spaces import features
from kamigym.spaces.layouts import LAYOUTS, Layout
from kamigym.wrappers.sb3 import SB3VecEnv


@dataclass(frozen=True)
class Recipe:
    envs: int = 128
    rollout_steps: int = 32
    batch_size: int = 1024
    epochs: int = 3
    learning_rate: float = 2e-3
    entropy_weight: float = 0.015
    hidden: tuple[int, ...] = (64, 64)
    half_life_h: float = 24
    step_discount: float = 0.998
    gae_lambda: float = 0.9
    clip: float = 5
    variance_floor: float = 0.01
    """A feature that never varies in training must not explode when it does vary on a chain."""

    @property
    def steps_per_update(self) -> int:
        return self.envs * self.rollout_steps


RECIPES = {"sim": Recipe(), "fork": Recipe(envs=1, rollout_steps=256, batch_size=64, learning_rate=1e-3)}


class _NewWorlds(gym.Wrapper[Any, Any, Any, Any]):
    """Without a seed a fork goes back to the same world. This gives each episode another."""

    _seed = DERIVED_SEEDS

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._seed = (
            int(np.random.default_rng(self._seed).integers(DERIVED_SEEDS, 2**63)) if seed is None else seed
        )
        return self.env.reset(seed=self._seed, options=options)


def _make_envs(backend: str, keywords: dict[str, Any], count: int) -> tuple[VecEnv, Any]:
    """Also one of the envs inside, which knows the ruleset."""
    if backend == "sim":
        envs: Any = gym.make_vec("KamiBench-Sim-v0", count, **keywords)
        return SB3VecEnv(envs), envs.unwrapped
    forks = DummyVecEnv([lambda: _NewWorlds(gym.make("KamiBench-Fork-v0", **keywords))] * count)
    return forks, forks.envs[0].unwrapped


class _Shaping(VecEnvWrapper):
    """Pays unclaimed bounty as it grows, and takes it back when it is claimed or lost.

    Over an episode this adds up to nothing. It only shortens the way from a start to its reward.
    """

    def __init__(self, venv: VecEnv, counts_musu: bool, weight: float) -> None:
        super().__init__(venv)
        self._counts_musu, self._weight = counts_musu, weight
        self._potential = np.zeros(venv.num_envs)

    def _worth(self, observations: Any) -> np.ndarray:
        units = (observations[:, : features.SIZE] * features.HIGHS).view(features.OBSERVATION)[:, 0]
        musu = units["totals"]["bounty"][:, 0] + self._counts_musu * units["account"]["musu"][:, 0]
        worth: np.ndarray = self._weight * musu / np.maximum(units["pool"]["price"][:, 0], 1)
        return worth

    def reset(self) -> Any:
        observations = self.venv.reset()
        self._potential = self._worth(observations)
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        before, self._potential = self._potential, self._worth(observations)
        for number in np.flatnonzero(ended).tolist():
            infos[number]["TimeLimit.truncated"] = False  # the policy sees the horizon, and is scored at it
        return (
            observations,
            (rewards + np.where(ended, 0, self._potential) - before).astype(np.float32),
            ended,
            infos,
        )


class _TimedBuffer(MaskableRolloutBuffer):
    """Generalised advantages in which each step has its own discount."""

    def reset(self) -> None:
        super().reset()
        self.discounts = np.ones((self.buffer_size, self.n_envs), np.float32)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        next_values = np.vstack([self.values[1:], last_values.numpy().reshape(1, -1)])
        discounts = self.discounts * (1 - np.vstack([self.episode_starts[1:], dones]))
        errors, advantage = self.rewards + discounts * next_values - self.values, 0
        for step in reversed(range(self.buffer_size)):
            advantage = self.advantages[step] = errors[step] + discounts[step] * self.gae_lambda * advantage
        self.returns = self.advantages + self.values


class _Clock(BaseCallback):
    """Turns each step's game time into its discount, and reports progress."""

    def __init__(
        self, recipe: Recipe, on_steps: Callable[[int], None], should_stop: Callable[[], bool]
    ) -> None:
        super().__init__()
        self._recipe, self._on_steps, self._should_stop = recipe, on_steps, should_stop

    def _on_step(self) -> bool:
        hours = np.array([info["elapsed"] for info in self.locals["infos"]]) / 3600
        buffer = self.locals["rollout_buffer"]
        buffer.discounts[buffer.pos] = self._recipe.step_discount * 0.5 ** (hours / self._recipe.half_life_h)
        self._on_steps(self.num_timesteps)
        return not self._should_stop()


def _even_verbs(layout: Layout) -> torch.Tensor:
    """Logits that give a verb with many entries no more chance than one wait or one batch."""
    logits = torch.zeros(layout.action_count)
    for verb, actions in layout.ranges.items():
        if verb not in ("wait", "batch"):
            logits[actions.start : actions.stop] = -math.log(len(actions))
    return logits


def train(
    keywords: dict[str, Any],
    seed: int,
    steps: int,
    on_steps: Callable[[int], None] = lambda steps: None,
    should_stop: Callable[[], bool] = lambda: False,
    backend: str = "sim",
) -> Checkpoint:
    """`keywords` are the env's."""
    keywords = keywords | {"obs_mode": "flat"}  # the same features, and cheaper to learn from
    recipe = RECIPES[backend]
    envs, inner = _make_envs(backend, keywords, recipe.envs)
    shaped = _Shaping(
        envs,
        counts_musu=keywords.get("valuation") == "realised",
        weight=keywords.get("objective") != "quests",
    )
    normalised = VecNormalize(shaped, clip_obs=recipe.clip, epsilon=recipe.variance_floor, gamma=0.9)
    torch.set_num_threads(1)  # a second gains little on so small a network, and loses much on a busy machine
    torch.distributions.Distribution.set_default_validate_args(False)  # a fifth of the learner's time
    model = MaskablePPO(
        "MlpPolicy",
        normalised,
        learning_rate=lambda remaining: recipe.learning_rate * max(remaining, 0.05),
        n_steps=recipe.rollout_steps,
        batch_size=recipe.batch_size,
        n_epochs=recipe.epochs,
        gae_lambda=recipe.gae_lambda,
        ent_coef=recipe.entropy_weight,
        rollout_buffer_class=_TimedBuffer,
        policy_kwargs={"net_arch": list(recipe.hidden)},
        seed=seed,
        device="cpu",
    )
    normalised.seed(DERIVED_SEEDS + seed * recipe.envs)
    model.policy.get_parameter("action_net.bias").data.copy_(
        _even_verbs(LAYOUTS[keywords.get("verbs", "core")])
    )
    with contextlib.closing(envs):
        model.learn(steps, _Clock(recipe, on_steps, should_stop))
        ruleset = inner.ruleset_fingerprint
    if keywords.get("rpc_url"):
        keywords["rpc_url"] = str(SecretUrl(keywords["rpc_url"]))
    training = {"seed": seed, "steps": model.num_timesteps, "backend": backend, "env": keywords}
    return _checkpoint(model, normalised, ruleset, training | {"recipe": asdict(recipe)})


def _checkpoint(model: Any, normalised: Any, ruleset: str, training: dict[str, Any]) -> Checkpoint:
    modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    layers = [module for module in modules if isinstance(module, torch.nn.Linear)]
    arrays = {"mean": normalised.obs_rms.mean, "std": np.sqrt(normalised.obs_rms.var + normalised.epsilon)}
    for number, layer in enumerate(layers):
        arrays |= {f"{name}_{number}": values.detach().numpy() for name, values in layer.named_parameters()}
    description = Description(
        spaces=Spaces.current(training["env"].get("verbs", "core")),
        ruleset=ruleset,
        layers=len(layers),
        clip=normalised.clip_obs,
        training=training,
    )
    return Checkpoint(description, {name: values.astype(np.float32) for name, values in arrays.items()})
