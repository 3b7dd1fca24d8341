"""`kamigym.vector_parallel_env`: many worlds, each shared by several agents."""

from typing import Any

import numpy as np

from kamigym.envs.vector import SimVectorEnv
from kamigym.sim.settings import MOST_AGENTS
from kamigym.transactions.arguments import whole_number


def vector_parallel_env(num_envs: int = 64, num_agents: int = 8, **keywords: Any) -> "SharedVectorEnv":
    """Many shared worlds, stepped in one compiled call. docs/simulator.md lists the keywords."""
    return SharedVectorEnv(num_envs, num_agents, **keywords)


class SharedVectorEnv(SimVectorEnv):
    """Its arrays are `[world, agent]`. World `i` plays exactly as `parallel_env` with the seed `seed + i`."""

    def __init__(self, num_envs: int, num_agents: int, **keywords: Any) -> None:
        self.num_agents = whole_number("num_agents", num_agents, 2, MOST_AGENTS)
        self._agent_axis = (self.num_agents,)
        super().__init__(num_envs, **keywords)

    def statements(self) -> list[Any]:
        """A list for each world, with a statement for each agent."""
        batch, agents = self._started_batch(), range(self.num_agents)
        return [[batch.statement(number, agent) for agent in agents] for number in range(self.num_envs)]

    def state(self) -> np.ndarray:
        """For a central critic: each world's row is what `parallel_env` gives."""
        return self._started_batch().result.observations.reshape(self.num_envs, -1).copy()
