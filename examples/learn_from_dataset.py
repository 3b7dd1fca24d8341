"""Behaviour cloning from a Minari dataset. Needs the extras `data` and `train`.

kamigym history --minari kamigym/scripted-v0 --agent scripted --episodes 20 --obs-mode flat
python examples/learn_from_dataset.py kamigym/scripted-v0
"""

import sys

import minari
import numpy as np
import torch

UPDATES, BATCH = 1500, 256

dataset = minari.load_dataset(sys.argv[1])
episodes = list(dataset.iterate_episodes())
observations = torch.tensor(np.concatenate([episode.observations[:-1] for episode in episodes]))
masks = torch.tensor(np.concatenate([episode.infos["action_mask"][:-1] for episode in episodes])).bool()
actions = torch.tensor(np.concatenate([episode.actions for episode in episodes]))
chances = torch.bincount(actions)[actions] ** -0.5  # most steps are waits, so the rest are drawn more often

torch.manual_seed(0)
torch.set_num_threads(1)
network = torch.nn.Sequential(
    torch.nn.Linear(observations.shape[1], 128), torch.nn.ReLU(), torch.nn.Linear(128, masks.shape[1])
)
optimiser = torch.optim.Adam(network.parameters(), 2e-3)
for rows in torch.multinomial(chances, UPDATES * BATCH, replacement=True).view(UPDATES, BATCH):
    logits = network(observations[rows]).masked_fill(~masks[rows], -1e9)
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(logits, actions[rows]).backward()
    optimiser.step()

env, rewards = dataset.recover_environment(), []
for seed in range(1000, 1005):
    observation, info = env.reset(seed=seed)
    ended, total = False, 0.0
    while not ended:
        logits = network(torch.tensor(observation)).detach().numpy()
        observation, reward, *ends, info = env.step(np.where(info["action_mask"], logits, -np.inf).argmax())
        ended, total = any(ends), total + reward
    rewards.append(total)
print(f"Shards an episode: {np.mean([episode.rewards.sum() for episode in episodes]):.1f} in the dataset")
print(f"The clone, on unseen seeds: {np.mean(rewards):.1f}")
