"""`KamiBench-Sim-v0`: one simulated world."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kamigym.envs import interface
from kamigym.envs.base import Step, Submission, WorldEnv, checked_transaction
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction, logged
from kamigym.errors import ConfigError
from kamigym.sim.batch import NO_CALLS, Batch
from kamigym.sim.loop import Order
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.spaces import dict_actions
from kamigym.transactions import Transaction
from kamigym.world.state.world import World


@dataclass(frozen=True, repr=False)
class SimState:
    """All of a simulated world, hidden parts too. It fits only envs of the same scenario and ruleset."""

    world: World
    fits: str


class SimEnv(WorldEnv):
    """Kamigotchi in an exact simulator, scored by KamiBench's meter. docs/env.md lists the keywords."""

    def __init__(self, **keywords: Any) -> None:
        self._configure(Setup.build(Settings.from_keywords(keywords)))

    @classmethod
    def _started_in(cls, setup: Setup, seed: int | None) -> Self:
        env = object.__new__(cls)
        env._configure(setup)
        env.reset(seed=seed)
        return env

    def _configure(self, setup: Setup) -> None:
        super()._configure(setup)
        self._batch = Batch(setup, 1)
        self._orders, self._result = np.zeros(1, np.int64), self._batch.new_result()

    @property
    def ruleset_fingerprint(self) -> str:
        return self._setup.catalog_in(self._batch.world(0)).ruleset.fingerprint_for(
            self._setup.settings.verbs
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        order = Order.NEXT_EPISODE if seed is None else Order.RESET
        if self._continues(options):
            order = Order.OBSERVE
        elif seed is not None:
            self._batch.seed(0, interface.world_seed(seed))
            super().reset(seed=int(seed))
        elif not self._started:
            self._batch.seed(0, int(self.np_random.integers(2**63)))
        self._started = True
        observation, *_, info = self._run(order)
        return observation, info

    def step(self, action: Any) -> Step:
        if type(action) is Submission:
            return self.submit(action.transaction)
        if self._discrete:
            in_range = type(action) is int and 0 <= action < self._layout.action_count
            return self._run(action if in_range else self._table_action(action))
        checked = dict_actions.checked(action, self._setup.settings.verbs)
        return self._run(*interface.dict_order(self._started_batch(), 0, checked))

    def submit(self, transaction: Transaction) -> Step:
        """Step with any transaction, in or out of the action space."""
        return self._run(Order.CALL, self._started_batch().to_call(0, checked_transaction(transaction)))

    def _run(self, order: int, calls: np.ndarray = NO_CALLS) -> Step:
        self._orders[0] = order
        outcomes = self._started_batch().run(self._orders, calls, self._result).outcomes
        reward, balance_wei, elapsed_s, refusal, status, terminated, truncated = outcomes.item()
        observation, info = self._shown(
            interface.STATUSES[status], interface.REASONS[refusal], elapsed_s, "", balance_wei
        )
        return observation, reward, terminated, truncated, info

    def _remember_others(self) -> None:
        if not len(self._setup.template.rival_calls):
            world = self._batch.world(0).resized(self._setup.catalog, rival_calls=REMEMBERED)
            self._setup = self._setup.logging(REMEMBERED)
            self._batch = Batch(self._setup, 1)
            self._batch.blocks[0] = world.block

    def _lately(self) -> list[PlayerAction]:
        return logged(self._started_batch().world(0), self._setup.catalog)

    def clone_state(self) -> SimState:
        return SimState(self._started_batch().world(0).copy(), self._setup.fingerprint)

    def restore_state(self, state: SimState) -> Any:
        """Go back to a cloned state. Returns its observation."""
        if not isinstance(state, SimState) or state.fits != self._setup.fingerprint:
            raise ConfigError(
                "restore_state() takes what clone_state() returned in an env of the same scenario."
            )
        return self._go_on_in(state.world)

    def _go_on_in(self, world: World) -> Any:
        self._batch.blocks[0], self._started = world.block, True
        return self._run(Order.OBSERVE)[0]

    def twin(self, seed: int | None = None) -> Self:
        """A new env at this moment, made from public state alone. `seed` draws the rivals' intentions.

        It is ready to step. Its `reset` returns to this moment, with other intentions.
        """
        world = self._started_batch().world(0)
        return self._started_in(self._setup.seen_in(world, self._setup.catalog_in(world)), seed)
