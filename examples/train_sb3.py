"""Train Stable-Baselines3's MaskablePPO in the simulator's vector env. Needs the extra `train`.

This is the stock learner. `kamigym train` adds what makes it learn well here: see docs/training.md.
"""

import gymnasium as gym
import torch
import typer
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from kamigym.wrappers import SB3VecEnv


def worlds(count: int, days: float) -> SB3VecEnv:
    return SB3VecEnv(gym.make_vec("KamiBench-Sim-v0", num_envs=count, obs_mode="flat", horizon_days=days))


def new_model(days: float) -> MaskablePPO:
    torch.set_num_threads(1)  # more only slow a network this small
    return MaskablePPO("MlpPolicy", worlds(32, days), n_steps=64, batch_size=512, n_epochs=4, seed=0)


def main(steps: int = 200_000, days: float = 7, out: str = "ppo.zip") -> None:
    model = new_model(days).learn(steps)
    model.save(out)

    unseen = worlds(8, days)
    unseen.seed(1000)
    mean, _ = evaluate_policy(model, unseen, n_eval_episodes=8, warn=False)  # this one uses the masks
    print(f"Wrote {out}. Ether Shards an episode, on unseen seeds: {mean:.2f}")


if __name__ == "__main__":
    typer.run(main)
