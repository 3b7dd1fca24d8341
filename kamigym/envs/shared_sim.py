"""Where the agents of a parallel env play: here the simulator, and in `fork_stage` a fork."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kamigym.envs.recent_actions import REMEMBERED, PlayerAction, logged
from kamigym.sim import parallel
from kamigym.sim.batch import Batch
from kamigym.sim.loop import Order
from kamigym.sim.setup import Setup
from kamigym.transactions import Transaction
from kamigym.world.state.world import World

Decode = Callable[[int, Sequence[int]], list[Transaction | None]]
"""What entries of the action table stand for, for one agent."""


class Turns(NamedTuple):
    """One block. The first two have a row for each turn, and the others for each agent."""

    agents: np.ndarray
    calls: np.ndarray
    wakes_at: np.ndarray
    outcomes: np.ndarray
    """A refusal in it says that the call is not to be sent."""


class SharedSim:
    def __init__(self, setup: Setup) -> None:
        self.setup, self._batch = setup, Batch(setup, 1)
        self.reports: dict[int, dict[str, str]] = {}
        """By agent, what a chain has to add to the last step's `info`."""
        # No entry of the table is refused half-way, so only dict actions need a copy to go back to.
        needs_spare = setup.settings.action_mode == "dict"
        self._spare = np.empty(setup.template.block.size * needs_spare, np.uint8)
        self._world: World | None = None

    @property
    def world(self) -> World:
        self._world = self._world or self._batch.world(0)
        return self._world

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_world": None}  # a view of the batch

    def reset(self, seed: int | None, random: np.random.Generator) -> None:
        self._batch.seed(0, int(random.integers(2**62, 2**63)) if seed is None else seed)
        self._batch.run(np.array([Order.RESET], np.int64))

    def take_any_call(self) -> None:
        """Before a reset: make room for calls that are no entry of the table, and for the rivals' log."""
        self.setup, self._world = self.setup.logging(REMEMBERED), None
        self._batch, self._spare = Batch(self.setup, 1), np.empty_like(self.setup.template.block)

    def lately(self) -> list[PlayerAction]:
        return logged(self.world, self.setup.catalog)

    def play(self, turns: Turns) -> None:
        rules, tariff = self.setup.rules_block, self.setup.tariff.block
        parallel.play_block(self.world.block, self._spare, rules, tariff, *turns)

    def pass_time(self, seconds: int) -> None:
        parallel.pass_time(self.world.block, self.setup.rules_block, self.setup.crowd.block, seconds)

    def restrict(self, masks: np.ndarray, decode: Decode) -> None:
        """Mask off what this world cannot serve."""

    def close(self) -> None:
        self._batch.close()
