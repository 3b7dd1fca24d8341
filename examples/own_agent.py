"""Two ways to write a player. Both play in all three worlds, and as an arm of an experiment.

The commands take them as `--agent examples.own_agent:policy` and `--agent examples.own_agent:Shepherd`.
"""

from typing import Any

import numpy as np

from kamigym.agents import Session

# Entries of the discrete table, from docs/spaces.md.
WAIT_HALF_AN_HOUR, START_RESTED, STOP_WEAK, STOP_ENDANGERED = 6, 17, 20, 21


def policy(observation: Any, mask: np.ndarray) -> int:
    """A `Policy` picks each action. This one takes the first that is legal, and a wait always is."""
    wishes = STOP_ENDANGERED, STOP_WEAK, START_RESTED, WAIT_HALF_AN_HOUR
    return next(action for action in wishes if mask[action])


class Shepherd:
    """An `Agent` wakes, calls tools and sleeps. It remembers only what it writes in its workspace."""

    def run_session(self, session: Session) -> None:
        if "out.txt" in session.workspace:
            session.call("harvest_stop", kamis=[int(k) for k in session.workspace.read("out.txt").split()])
            session.workspace.delete("out.txt")
        elif session.call("harvest_start", kamis=[1, 2, 3, 4, 5]).ok:
            session.workspace.write("out.txt", "1 2 3 4 5")
        session.set_next_wake(minutes=300)
