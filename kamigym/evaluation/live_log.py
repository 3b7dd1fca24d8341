"""Telling each step on a live chain, for the commands that somebody watches."""

import sys
import time
from typing import Any, SupportsFloat

from kamigym.chain.sending.outcome import TxOutcome
from kamigym.envs.minder import Minder
from kamigym.transactions import Transaction
from kamigym.wrappers.sessions import Sessions

_PAUSE_S = 2


def _tell(*words: object) -> None:
    print(*filter(None, words), file=sys.stderr)


class TellingMinder(Minder):
    def sent(self, origin: str, transaction: Transaction, outcome: TxOutcome) -> None:
        _tell(time.strftime("%X"), transaction, *outcome)


class LoggedSessions(Sessions):
    """Each step is told on stderr."""

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        _tell(time.strftime("%X"), self.get_wrapper_attr("decode")(action))
        step = super().step(action)
        info = step[4]
        if info["status"] != "waited":
            _tell("  ", info["status"], info["reason"], info["tx_hash"])
        if info["status"] == "rejected":  # it took no time, and a policy may choose it again at once
            time.sleep(_PAUSE_S)
            self._elapsed_s += _PAUSE_S * (info["elapsed"] == 0)  # so that it ends on an idle chain too
        return step
