"""Episodes of a fixed length on a live chain, for the commands that play whole episodes."""

import time
from typing import Any, SupportsFloat

from kamigym.transactions import Wait
from kamigym.transactions.account import SHORTEST_WAIT_S
from kamigym.wrappers.sessions import Sessions

_PAUSE_S = 2


class Shifts(Sessions):
    """Sessions whose last wait is cut short, as an episode's is, and that pause after a rejection."""

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        live: Any = self.unwrapped
        chosen, left_s = live.decode(action), max(round(self._longest_s - self._elapsed_s), SHORTEST_WAIT_S)
        is_cut = isinstance(chosen, Wait) and chosen.seconds >= left_s
        observation, reward, terminated, truncated, info = (
            live.submit(Wait(left_s)) if is_cut else super().step(action)
        )
        if info["status"] == "rejected":  # it took no time, and a policy may choose it again at once
            time.sleep(_PAUSE_S)
        return observation, reward, terminated, truncated or is_cut, info
