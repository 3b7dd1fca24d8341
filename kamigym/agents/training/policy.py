"""`agents.network` as a policy for sb3-contrib."""

import math
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from kamigym.agents import network
from kamigym.spaces.layouts import LAYOUTS

_IMPOSSIBLE = -1e8


class SlotPolicy(MaskableActorCriticPolicy):
    def _build(self, lr_schedule: Any) -> None:
        (feature_count,) = self.observation_space.shape or ()
        layout = next(layout for layout in LAYOUTS.values() if layout.feature_count == feature_count)
        self.arrays = torch.nn.ParameterDict()
        for name, shape in network.shapes(feature_count, layout.action_count).items():
            self.arrays[name] = torch.zeros(shape)
            if name.endswith("weight"):
                torch.nn.init.orthogonal_(self.arrays[name], 0.01 if "_out_" in name else math.sqrt(2))
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1), eps=1e-5, fused=True)

    def plain_arrays(self) -> dict[str, np.ndarray]:
        return {name: values.detach().numpy().copy() for name, values in self.arrays.items()}

    def assess(self, observations: torch.Tensor, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The log of each action's chance, and the value."""
        logits, values = network.forward(torch, dict(self.arrays), observations)
        return torch.where(torch.as_tensor(masks) != 0, logits, _IMPOSSIBLE).log_softmax(1), values

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        logs, values = self.assess(obs, action_masks)
        reach = logs.exp().cumsum(1)
        actions = (reach <= torch.rand(len(reach), 1) * reach[:, -1:]).sum(1, keepdim=True)
        return actions[:, 0], values[:, None], logs.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: torch.Tensor, action_masks: Any = None) -> Any:
        logs, values = self.assess(obs, action_masks)
        return values, logs.gather(1, actions[:, None])[:, 0], -(logs.exp() * logs).sum(1)

    def predict_values(self, obs: Any) -> torch.Tensor:
        return network.forward(torch, dict(self.arrays), obs)[1][:, None]  # type: ignore[no-any-return]
