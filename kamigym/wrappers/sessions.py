"""One life, cut into sessions, for learners that expect episodes."""

import math
import numbers
import os
from typing import Any, Self, SupportsFloat

import gymnasium as gym

from kamigym.envs.base import NEXT_SESSION
from kamigym.envs.keywords import json_form
from kamigym.envs.saved_life import SessionClock, load_life, save_life
from kamigym.envs.sim import SimEnv
from kamigym.errors import ConfigError
from kamigym.files import user_path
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
        gym.utils.RecordConstructorArgs.__init__(self, **json_form({"steps": steps, "hours": hours}))
        super().__init__(env)
        self._most_steps = float("inf") if steps is None else whole_number("steps", steps, 1, 2**63 - 1)
        self._longest_s = float("inf") if hours is None else 3600 * hours
        self._session, self._steps, self._elapsed_s = 0, 0, 0
        self._limits = {
            "most_steps": steps and int(steps),
            "hours": None if hours in (None, math.inf) else hours,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a simulated life to a file, in one piece. Wrappers below this one are not in it."""
        if not isinstance(self.unwrapped, SimEnv):
            raise ConfigError("Only the simulator can be saved. A live env goes on from its journal.")
        clock = SessionClock(
            **self._limits, session=self._session, steps=self._steps, elapsed_s=self._elapsed_s
        )
        save_life(user_path(path), self.unwrapped, clock)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A saved life, which goes on exactly as the original would: with a `step`, or its next `reset`."""
        env, clock = load_life(user_path(path))
        sessions = cls(env, clock.most_steps, clock.hours)
        sessions._session, sessions._steps, sessions._elapsed_s = clock.session, clock.steps, clock.elapsed_s
        return sessions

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
