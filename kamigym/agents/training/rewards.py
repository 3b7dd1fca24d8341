"""What the learner is paid. None of it touches a reported profit."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from kamigym.spaces import features

SCALE = 0.2
"""Brings a day or two of a good player's rewards near 1."""
_UNSOLD_PENALTY = 0.1
_GOOD_FOOD = 75
_MUSU_FOR_A_TRIP, _HOURS_FOR_A_TRIP = 1600, 16
_HINT_PER_MOVE, _HINT_PER_MEAL = 0.3, 0.05


def _in_units(observations: np.ndarray) -> np.ndarray:
    return (observations[:, : features.SIZE] * features.HIGHS).view(features.OBSERVATION)[:, 0]


def _in_shards(units: np.ndarray, musu: np.ndarray) -> Any:
    return musu / np.maximum(units["pool"]["price"][:, 0], 1)


def _meals(units: np.ndarray) -> Any:
    return units["inventory"]["count"][:, 0] * (units["inventory"]["restores"][:, 0] >= _GOOD_FOOD)


def _hints(before: np.ndarray, after: np.ndarray) -> Any:
    """For walking to the shop when out of food, and for buying it. Chance alone would not try all that."""
    account = before["account"][:, 0]
    is_able = (account["musu"] > _MUSU_FOR_A_TRIP) & (account["time_left"] > _HOURS_FOR_A_TRIP)
    nearer = before["nodes"]["shop_moves"].max(axis=1) - after["nodes"]["shop_moves"].max(axis=1)
    bought = (_meals(after) - _meals(before)).clip(0)
    return is_able * (_HINT_PER_MOVE * nearer.clip(-1, 1) * (_meals(before) < 0.5) + _HINT_PER_MEAL * bought)


class Shaping(VecEnvWrapper):
    """Pays unclaimed bounty as it grows, and takes it back when it is claimed or lost.

    Over an episode this adds up to nothing. It only shortens the way from a start to its reward.
    """

    def __init__(self, venv: VecEnv, keywords: dict[str, Any]) -> None:
        super().__init__(venv)
        self._is_realised = keywords.get("valuation") == "realised"
        self._weight = keywords.get("objective") != "quests"
        self.hints, self._returns = np.zeros((2, venv.num_envs))

    def _worth(self, units: np.ndarray) -> Any:
        musu = units["totals"]["bounty"][:, 0] + self._is_realised * units["account"]["musu"][:, 0]
        return self._weight * _in_shards(units, musu)

    def reset(self) -> Any:
        observations = self.venv.reset()
        self._units, self._returns[:] = _in_units(observations), 0  # type: ignore[arg-type]
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        before, self._units = self._units, _in_units(observations)  # type: ignore[arg-type]
        self.hints, self._returns = (
            self._weight * ~ended * _hints(before, self._units),
            self._returns + rewards,
        )
        closing = np.where(ended, 0, self._worth(self._units))
        for number in np.flatnonzero(ended).tolist():
            info, last = infos[number], _in_units(infos[number]["terminal_observation"][None])
            info["TimeLimit.truncated"] = False  # the policy sees the horizon, and is scored at it
            info["episode_reward"], self._returns[number] = self._returns[number], 0
            # A published score is the realised one, so the policy should cash out.
            closing[number] -= (
                self._weight * _UNSOLD_PENALTY * _in_shards(last, last["account"]["musu"][:, 0])[0]
            )
        return (
            observations,
            (SCALE * (rewards + closing - self._worth(before))).astype(np.float32),
            ended,
            infos,
        )
