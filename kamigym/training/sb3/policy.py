"""`agents.network` as a policy for sb3-contrib."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from kamigym.agents import network
from kamigym.spaces.layouts import LAYOUTS
from kamigym.training.sb3.rewards import SECRETS

_IMPOSSIBLE = -1e8
_CRITIC_LAYERS = {"critic_0": (network.WIDTH + SECRETS, 96), "critic_1": (96, 64), "critic_out": (64, 1)}
_CRITIC = network.arrays_of(_CRITIC_LAYERS)


def _chances(logs: torch.Tensor) -> torch.Tensor:
    return logs.clip(min=-40).exp()  # `exp` is ten times as slow where it underflows


class SlotPolicy(MaskableActorCriticPolicy):
    def _build(self, lr_schedule: Any) -> None:
        feature_count = gym.spaces.flatdim(self.observation_space) - SECRETS
        sizes = feature_count, gym.spaces.flatdim(self.action_space)
        layout = next(each for each in LAYOUTS.values() if (each.feature_count, each.action_count) == sizes)
        self.arrays = torch.nn.ParameterDict()
        for name, shape in (network.shapes(feature_count, layout.action_count) | _CRITIC).items():
            self.arrays[name] = torch.zeros(shape)
            if name.endswith("weight"):
                torch.nn.init.orthogonal_(self.arrays[name], 0.01 if "_out_" in name else math.sqrt(2))
        self._shares = torch.ones(layout.action_count)
        for verb in layout.ranges.keys() - {"move", "buy"}:
            self._shares[layout.ranges[verb].start : layout.ranges[verb].stop] = 1 / len(layout.ranges[verb])
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1), eps=1e-5, fused=True)

    def plain_arrays(self) -> dict[str, np.ndarray]:
        return {name: values.detach().numpy().copy() for name, values in self.arrays.items()}

    def assess(self, observations: torch.Tensor, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The log of each action's chance, and the value."""
        arrays = dict(self.arrays)
        logits, summary = network.forward(torch, arrays, observations[:, :-SECRETS])
        values = torch.cat([summary, 4 * observations[:, -SECRETS:] - 1], 1)
        for name in _CRITIC_LAYERS:
            values = values @ arrays[f"{name}_weight"] + arrays[f"{name}_bias"]
            values = values[:, 0] if name.endswith("out") else values.relu()
        return torch.where(torch.as_tensor(masks) != 0, logits, _IMPOSSIBLE).log_softmax(1), values

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        logs, values = self.assess(obs, action_masks)
        reach = _chances(logs).cumsum(1)
        actions = (reach < torch.rand(len(reach), 1).clip(min=1e-9) * reach[:, -1:]).sum(1, keepdim=True)
        return actions[:, 0], values[:, None], logs.gather(1, actions)[:, 0]

    def predict(self, observation: Any, *_: Any, action_masks: Any = None, **__: Any) -> Any:
        """For the other players in self-play, who need no critic."""
        with torch.no_grad():
            padded = torch.nn.functional.pad(torch.from_numpy(observation), (0, SECRETS))
            return self(padded, action_masks=action_masks)[0].numpy(), None

    def openness(self, logs: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """The mean log chance of the legal verbs. Unlike entropy, it pulls hardest on what is never tried."""
        shares = masks * self._shares
        return (logs * shares).sum(1) / shares.sum(1)

    def evaluate_actions(self, obs: Any, actions: torch.Tensor, action_masks: Any = None) -> Any:
        logs, values = self.assess(obs, action_masks)
        return values, logs.gather(1, actions[:, None])[:, 0], self.openness(logs, action_masks)

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self.assess(obs, True)[1][:, None]
