"""Behaviour cloning from a Minari dataset with flat observations. Needs the extras `data` and `train`.

docs/training.md has the command that records one.
"""

from typing import Any

import gymnasium as gym
import minari
import numpy as np
import torch
import typer

BATCH = 256


def clone(episodes: list[Any], updates: int) -> torch.nn.Module:
    observations = torch.tensor(np.concatenate([episode.observations[:-1] for episode in episodes]))
    masks = torch.tensor(np.concatenate([episode.infos["action_mask"][:-1] for episode in episodes])).bool()
    actions = torch.tensor(np.concatenate([episode.actions for episode in episodes]))
    chances = torch.bincount(actions)[actions] ** -0.5  # most steps are waits, so draw the rest more often

    network = torch.nn.Sequential(
        torch.nn.Linear(observations.shape[1], 128), torch.nn.ReLU(), torch.nn.Linear(128, masks.shape[1])
    )
    optimiser = torch.optim.Adam(network.parameters(), 2e-3)
    for rows in torch.multinomial(chances, updates * BATCH, replacement=True).view(updates, BATCH):
        logits = network(observations[rows]).masked_fill(~masks[rows], -1e9)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimiser.step()
    return network


def play(network: torch.nn.Module, env: gym.Env[Any, Any], seed: int) -> float:
    observation, info = env.reset(seed=seed)
    ended, total = False, 0.0
    while not ended:
        logits = network(torch.tensor(observation)).detach().numpy()
        observation, reward, *ends, info = env.step(np.where(info["action_mask"], logits, -np.inf).argmax())
        ended, total = any(ends), total + float(reward)
    return total


def main(dataset_id: str, updates: int = 1500) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    dataset = minari.load_dataset(dataset_id)
    episodes = list(dataset.iterate_episodes())
    network, env = clone(episodes, updates), dataset.recover_environment()
    print(f"Shards an episode: {np.mean([each.rewards.sum() for each in episodes]):.1f} in the dataset")
    print(f"The clone, on unseen seeds: {np.mean([play(network, env, s) for s in range(1000, 1005)]):.1f}")


if __name__ == "__main__":
    typer.run(main)
