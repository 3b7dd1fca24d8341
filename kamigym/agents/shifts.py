"""Episodes of a fixed length on a live chain, for the commands that play whole episodes."""

import sys
import time
from typing import Any, SupportsFloat

from kamigym.transactions import Wait
from kamigym.transactions.account import SHORTEST_WAIT_S
from kamigym.world.codes import State
from kamigym.wrappers.sessions import Sessions

_PAUSE_S = 2


class Shifts(Sessions):
    """Sessions whose last wait is cut short, as an episode's is. Each step is told on stderr."""

    _harvesting = 0

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        live: Any = self.unwrapped
        chosen, left_s = live.decode(action), max(round(self._longest_s - self._elapsed_s), SHORTEST_WAIT_S)
        is_cut = isinstance(chosen, Wait) and chosen.seconds >= left_s
        print(f"{time.strftime('%X')} {Wait(left_s) if is_cut else chosen}", file=sys.stderr)
        step = live.submit(Wait(left_s)) if is_cut else super().step(action)
        observation, reward, terminated, truncated, info = step
        if info["status"] != "waited":
            print(
                "  ", *filter(None, (info[key] for key in ("status", "reason", "tx_hash"))), file=sys.stderr
            )
        if info["status"] == "rejected":  # it took no time, and a policy may choose it again at once
            time.sleep(_PAUSE_S)
            self._elapsed_s += _PAUSE_S * (
                info["elapsed"] == 0
            )  # so that it ends on a chain that stands still
        kamis = live._mirror.world.kamis
        self._harvesting = int(((kamis["owner"] == 0) & (kamis["state"] == State.HARVESTING)).sum())
        return observation, reward, terminated, truncated or is_cut, info

    def close(self) -> None:
        if self._harvesting:
            print(
                f"{self._harvesting} kamis go on harvesting, and can starve or be liquidated.",
                file=sys.stderr,
            )
        super().close()
