"""What the learner is paid, and what its critic is told. None of it touches a reported profit."""

from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from kamigym.sim.settings import Settings
from kamigym.spaces import table
from kamigym.spaces.layouts import layout_for
from kamigym.world.state.offchain import KAMI_ITEM_SLOTS

SECRETS = 2
"""Features for the critic alone: the meals held and the time left, which an observation clips."""
_SCALE = 0.2  # brings a good player's rewards of a few hours near 1
_UNSOLD_PENALTY = 0.1
_GOOD_FOOD, _FEW_MEALS, _MANY_MEALS, _MEALS_SHOWN = 75, 3.5, 100, 32
_MUSU_FOR_A_TRIP, _HOURS_FOR_A_TRIP, _WEEK_H = 1600, 16, 168
_HINT_PER_MOVE, _HINT_PER_MEAL = 0.5, 0.05


def _in_shards(units: np.ndarray, musu: np.ndarray) -> Any:
    return musu / np.maximum(units["pool"]["price"][:, 0], 1)


def _meals_shown(units: np.ndarray) -> Any:
    return units["inventory"]["count"][:, 0].round() * (units["inventory"]["restores"][:, 0] >= _GOOD_FOOD)


def _change_in_meals(before: np.ndarray, actions: np.ndarray) -> Any:
    """If each action succeeded."""
    slot, amount = divmod((actions - table.BUY).clip(0, table.SWAP - table.BUY - 1), len(table.BUY_AMOUNTS))
    is_good = before["prices"]["health"][np.arange(len(slot)), slot] >= _GOOD_FOOD
    buys = (actions >= table.BUY) & (actions < table.SWAP) & is_good
    eats = (actions >= table.USE_ITEM) & (actions < table.USE_ACCOUNT_ITEM)
    return buys * np.take(table.BUY_AMOUNTS, amount) - eats * (
        (actions - table.USE_ITEM) % KAMI_ITEM_SLOTS == 0
    )


class Shaping(VecEnvWrapper):
    """Pays unclaimed bounty as it grows, and takes it back when it is claimed or lost.

    Over an episode this adds up to nothing. It only shortens the way from a start to its reward.
    """

    def __init__(self, venv: VecEnv, keywords: dict[str, Any]) -> None:
        size = gym.spaces.flatdim(venv.observation_space) + SECRETS
        super().__init__(venv, gym.spaces.Box(0, np.inf, (size,), np.float32))
        self._layout = layout_for(keywords.get("verbs", "core"), keywords.get("spaces", "v0"))
        self._is_realised = keywords.get("valuation") == "realised"
        self._weight = keywords.get("objective") != "quests"
        self._horizon_h = 24 * (keywords.get("horizon_days", Settings.horizon_days) or np.inf)
        self.hints, self.hours, self.age_h, self._returns, self._meals = np.zeros((5, venv.num_envs))
        self.episode_rewards: deque[float] = deque(maxlen=venv.num_envs)

    def reset(self) -> Any:
        self.age_h[:] = self._returns[:] = self._meals[:] = 0
        return self._seen(self.venv.reset(), self._meals)

    def _seen(self, observations: Any, counted_meals: np.ndarray) -> np.ndarray:
        self._units = self._layout.in_units(observations)
        shown = _meals_shown(self._units)
        self._meals = np.where(shown < _MEALS_SHOWN, shown, np.maximum(counted_meals, shown))
        secrets = (
            (self._meals / _MANY_MEALS).clip(0, 3),
            ((self._horizon_h - self.age_h) / _WEEK_H).clip(0, 1),
        )
        return np.concatenate([observations, np.stack(secrets, axis=1)], axis=1, dtype=np.float32)

    def _worth(self, units: np.ndarray) -> Any:
        musu = units["totals"]["bounty"][:, 0] + self._is_realised * units["account"]["musu"][:, 0]
        return self._weight * _in_shards(units, musu)

    def _hints(self, before: np.ndarray, meals: np.ndarray) -> Any:
        """For walking to the shop when short of food, and for buying it. Chance would not try all that."""
        account = before["account"][:, 0]
        is_able = (account["musu"] > _MUSU_FOR_A_TRIP) & (account["time_left"] > _HOURS_FOR_A_TRIP)
        nearer = before["nodes"]["shop_moves"].max(axis=1) - self._units["nodes"]["shop_moves"].max(axis=1)
        bought = (self._meals - meals).clip(0) * (1 - meals / _MANY_MEALS).clip(0)
        return is_able * (
            _HINT_PER_MOVE * nearer.clip(-1, 1) * (meals < _FEW_MEALS) + _HINT_PER_MEAL * bought
        )

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions
        super().step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        self.hours = np.array([info["elapsed"] for info in infos]) / 3600
        returns = self._returns + rewards
        self.episode_rewards.extend(returns[ended])
        self.age_h, self._returns = ~ended * (self.age_h + self.hours), ~ended * returns
        before, meals = self._units, self._meals
        seen = self._seen(observations, ~ended * (meals + _change_in_meals(before, self._actions)))
        self.hints = self._weight * ~ended * self._hints(before, meals)
        closing = np.where(ended, 0, self._worth(self._units))
        for number in np.flatnonzero(ended).tolist():
            last = self._layout.in_units(infos[number].pop("terminal_observation")[None])
            unsold = _in_shards(last, last["account"]["musu"][:, 0])[0]
            closing[number] -= self._weight * _UNSOLD_PENALTY * unsold  # published scores are realised ones
        return seen, (_SCALE * (rewards + closing - self._worth(before))).astype(np.float32), ended, infos
