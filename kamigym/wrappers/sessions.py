"""One life, cut into sessions, for learners that expect episodes."""

import numbers
from typing import Any, SupportsFloat

import gymnasium as gym

from kamigym.envs.base import NEXT_SESSION
from kamigym.errors import ConfigError
from kamigym.transactions.arguments import whole_number


class Sessions(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """The first `reset` starts the life, and each later one starts its next session. Nothing is undone.

    A session is truncated after this many steps or game hours, whichever comes first. None is no limit.
    On a live chain, a wait ends with its session.
    """

    def __init__(self, env: gym.Env[Any, Any], steps: int | None = None, hours: float | None = 24) -> None:
        if hours is not None and (
            isinstance(hours, bool) or not isinstance(hours, numbers.Real) or not hours > 0
        ):
            raise ConfigError(f"hours must be None or a positive number, not {hours!r}.")
        gym.utils.RecordConstructorArgs.__init__(self, steps=steps, hours=hours)
        super().__init__(env)
        self._most_steps = float("inf") if steps is None else whole_number("steps", steps, 1, 2**63 - 1)
        self._longest_s = float("inf") if hours is None else 3600 * hours
        self._session, self._steps, self._elapsed_s = 0, 0, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(
            seed=seed, options={**(options or {}), NEXT_SESSION: self._longest_s}
        )
        self._session, self._steps, self._elapsed_s = self._session + 1, 0, 0
        return observation, info | {"session": self._session}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._steps, self._elapsed_s = self._steps + 1, self._elapsed_s + info["elapsed"]
        is_over = self._steps >= self._most_steps or self._elapsed_s >= self._longest_s
        return observation, reward, terminated, bool(truncated or is_over), info | {"session": self._session}
