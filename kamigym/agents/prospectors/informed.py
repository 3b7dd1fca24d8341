"""`informed`: it is told what `drift` hides. It marks a score of 1, and is no entry."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from kamigym.agents.batches import BatchMethod, BatchOfOne
from kamigym.agents.checkpoint import Checkpoint, shipped_checkpoint
from kamigym.agents.prospectors.routine import STAY, Habits, act, is_searching, read
from kamigym.envs.player import player_of
from kamigym.errors import ConfigError
from kamigym.sim.batch import Batch
from kamigym.sim.secrets import coming_slot, hunted_within
from kamigym.sim.setup import Setup
from kamigym.spaces import table
from kamigym.spaces.tour import RICH
from kamigym.world.state.offchain import PARTY_SLOTS
from kamigym.world.state.world import World

Insight = Callable[[], tuple[World, Setup]]
_MOVE_S, _FREE_MOVES = 300, 20  # the stamina for a move takes five minutes to come back
HABITS = Habits(
    safe_health=0.013,
    safety_margin=-0.032,
    stop_all_within_h=0.577,
    sets_out_health=0.628,
    meal_share=0.951,
    fewest_meals=35,
    most_meals=144,
    meal_musu=77,
)


@dataclass(frozen=True)
class Informed:
    """Each row of its memory is an `Insight` into that world."""

    habits: Habits = HABITS
    least_left_h: Any = 4
    """It goes to the next slot's node if the present one would have less than this left on arrival."""
    last_meal_h: Any = 2.2
    last_meal_share: Any = 0.7
    """Its `meal_share` in the last hours of a slot."""

    def batch(self, observations: Any, masks: Any, memory: list[Insight]) -> tuple[np.ndarray, Any]:
        flat, seen, legal = read(observations, masks)
        goals, left_h = np.full(len(flat), STAY), np.full(len(flat), np.inf)
        least_left_h = np.broadcast_to(self.least_left_h, len(flat))
        for row in np.flatnonzero(is_searching(seen, self.habits)).tolist():
            goals[row] = _goal(*memory[row](), seen["map"]["moves"][row], least_left_h[row])
        for row in np.flatnonzero(seen["here"]["multiplier"][:, 0] >= RICH).tolist():
            left_h[row] = coming_slot(*memory[row]()).ends_in_s / 3600
        meal_share = np.where(left_h < self.last_meal_h, self.last_meal_share, self.habits.meal_share)
        return act(flat, seen, legal, replace(self.habits, meal_share=meal_share), goals), memory


def _goal(world: World, setup: Setup, moves: np.ndarray, least_left_h: float) -> int:
    now = coming_slot(world, setup)
    left_s = now.ends_in_s - _MOVE_S * max(moves[now.node] - _FREE_MOVES, 0)
    return now.node if left_s > 3600 * least_left_h else coming_slot(world, setup, 1).node


@dataclass(frozen=True)
class InformedHarvester:
    """Where nothing drifts, only the hunters' habits are hidden. It plays as `pretrained-v1`, but warily."""

    hunted_health: float = 0.03
    policy: Checkpoint = field(default_factory=lambda: shipped_checkpoint("pretrained_v1"))

    def batch(self, observations: Any, masks: Any, memory: list[Insight]) -> tuple[np.ndarray, Any]:
        flat, seen, legal = read(observations, masks)
        actions, party = self.policy.batch(flat, legal, None)[0], seen["party"]
        health = np.where(legal[:, table.STOP : table.STOP + PARTY_SLOTS], party["health"], 1)
        for row in np.flatnonzero(health.min(axis=1) < self.hunted_health).tolist():
            if hunted_within(*memory[row](), int(seen["here"]["room"][row, 0]), 1200):
                actions[row] = table.ACTIONS["batch", "stop_weak"]
        return actions, memory


def _told(insights: list[Insight]) -> BatchMethod:
    player = Informed() if insights[0]()[0].drift["hides"] else InformedHarvester()
    return lambda observations, masks, memory: player.batch(observations, masks, memory or insights)


def told_in(batch: Batch) -> BatchMethod:
    """For the worlds of a batch that has been reset."""
    return _told([lambda n=n: (batch.world(n), batch.setups[n]) for n in range(len(batch.setups))])  # type: ignore[misc]


class ToldOnAttach:
    """`informed`, for a single env."""

    _player: BatchOfOne | None = None

    def attach(self, env: Any) -> None:
        player = player_of(env)
        self._player = BatchOfOne(SimpleNamespace(batch=_told([lambda: (player.world, player.setup)])))

    def __call__(self, observation: Any, mask: Any) -> Any:
        if self._player is None:
            raise ConfigError("informed must be told its world. Call its attach(env) after each reset.")
        return self._player(observation, mask)
