"""`KamiBench-Sim-v0`: one simulated world."""

from typing import Any, Self

import numpy as np

from kamigym.envs import interface
from kamigym.envs.base import Step, Submission, WorldEnv, checked_transaction
from kamigym.envs.player import Player
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction, logged
from kamigym.sim.batch import NO_CALLS
from kamigym.sim.scenario_batch import ScenarioBatch, SimState, first_setup
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.sim.step import Order
from kamigym.spaces import dict_actions
from kamigym.transactions import Transaction


class SimEnv(WorldEnv):
    """Kamigotchi in an exact simulator, scored by KamiBench's meter. docs/simulator.md lists the keywords."""

    _batch: ScenarioBatch

    def __init__(self, **keywords: Any) -> None:
        settings = Settings.from_keywords(keywords)
        self._use(settings)
        self._batch = ScenarioBatch(first_setup(settings), 1, scenario=settings.scenario)

    @classmethod
    def started_in(cls, setup: Setup, seed: int | None) -> Self:
        """For kamigym's own twins, forecasts and loaded lives."""
        env = object.__new__(cls)
        cls._use(env, setup.settings)
        env._batch = ScenarioBatch(setup, 1)
        env.reset(seed=seed)
        return env

    @property
    def ruleset_fingerprint(self) -> str:
        """A hash of the rules that these verbs read."""
        catalog = self._batch.setup.published_in(self._batch.world(0))
        return catalog.ruleset.fingerprint_for(self._layout.verb_set)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        given, order = self._reset_options(options), int(Order.OBSERVE)
        if not self._continues(options):
            world_seed = None if seed is None else interface.world_seed(seed)
            super().reset(seed=None if seed is None else int(seed))
            if seed is None and not self._started:
                self._batch.seed(0, int(self.np_random.integers(2**63)))
            (order,) = self._batch.prepare({0: world_seed}, given)
        self._started = True
        observation, *_, info = self._run(order)
        return observation, info

    def step(self, action: Any) -> Step:
        if type(action) is Submission:
            return self.submit(action.transaction)
        if self._discrete:
            in_range = type(action) is int and 0 <= action < self._layout.action_count
            return self._run(action if in_range else self._table_action(action))
        row = dict_actions.as_row(action, self._layout)
        orders, calls = self._started_batch().dict_orders([row])
        return self._run(orders[0], calls)

    def submit(self, transaction: Transaction) -> Step:
        return self._run(Order.CALL, self._started_batch().to_call(0, checked_transaction(transaction)))

    def _run(self, order: int, calls: np.ndarray = NO_CALLS) -> Step:
        outcomes = self._started_batch().tell(order, calls).outcomes
        reward, balance_wei, elapsed_s, refusal, status, terminated, truncated, _ = outcomes.item()
        texts = interface.STATUSES[status], interface.REASONS[refusal], ""
        observation, info = self._shown(texts, elapsed_s, balance_wei)
        return observation, reward, terminated, truncated, info

    def player(self, watches_others: bool) -> Player:
        player = super().player(watches_others)
        if watches_others:
            self._batch.log_rivals(REMEMBERED)
        return player

    def _recent_actions(self) -> list[PlayerAction]:
        return logged(self._started_batch().world(0), self._batch.setup.catalog)

    def clone_state(self) -> SimState:
        """A copy of the whole world, hidden state included, for `restore_state`."""
        self._started_batch()
        return self._batch.clone(0)

    def restore_state(self, state: SimState) -> Any:
        """Go back to a cloned state. Returns its observation."""
        self._batch.restore([state], [0])
        self._started = True
        return self._run(Order.OBSERVE)[0]

    def twin(self, seed: int | None = None) -> Self:
        """A new env at this moment, made from public state alone. `seed` draws the rivals' intentions.

        It is ready to step. Its `reset` returns to this moment, with other intentions.
        """
        world, setup = self._started_batch().world(0), self._batch.setup
        return self.started_in(setup.seen_in(world, setup.catalog_in(world)), seed)
