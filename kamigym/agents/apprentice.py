"""Scripted agents that live in sessions, and stand in for a model when there is none."""

import json
from dataclasses import dataclass
from typing import Any

from kamigym.agents.scripted import Scripted
from kamigym.agents.simple import layout_of
from kamigym.harness.session import Session
from kamigym.spaces.layouts import in_units
from kamigym.units import DAY_S

_NOTES = "habits.json"
_SLOWER, _LONGEST_MINUTES = 2, 160
_SHARDS_TO_CASH = 30
_CAREFUL = Scripted(
    safe_health=0.45, safety_margin=0.1, stop_all_within_h=3, start_quorum=0.8, cash_out_musu=20_000
)


@dataclass(frozen=True)
class PolicyPlayer:
    """Any policy as an agent: it acts until it waits, and sleeps for that long."""

    policy: Any
    env: Any = None

    def run_session(self, session: Session) -> None:
        if hasattr(self.policy, "attach"):
            self.policy.attach(self.env)
        session.set_next_wake(0)  # in case a cap cuts it short
        while not session.is_over:
            session.step(self.policy(session.observation, session.mask))


class Apprentice:
    """Harvests as a careful `scripted`, and learns one thing from its statements: to wake less often.

    Each day on which inference cost over a fifth of its gas, it doubles the shortest sleep in its notes.
    """

    def run_session(self, session: Session) -> None:
        statement = session.statement()
        now = {"at": statement.elapsed_s, "inference": statement.inference_wei, "gas": statement.gas_wei}
        notes = (
            json.loads(session.workspace.read(_NOTES))
            if _NOTES in session.workspace
            else now | {"minutes": 5}
        )
        if now["at"] - notes["at"] >= DAY_S:
            is_dear = 5 * (now["inference"] - notes["inference"]) > now["gas"] - notes["gas"]
            notes = now | {"minutes": min(notes["minutes"] * _SLOWER**is_dear, _LONGEST_MINUTES)}
        session.workspace.write(_NOTES, json.dumps(notes))
        PolicyPlayer(_harvest_and_cash_out).run_session(session)
        session.set_next_wake(max(session.sleep_minutes, notes["minutes"]))


def _harvest_and_cash_out(observation: Any, mask: Any) -> int:
    ranges = layout_of(mask).ranges
    claims, withdrawals = ([*ranges.get(verb, ())] for verb in ("claim_withdrawal", "withdraw_to_operator"))
    is_rich = in_units(observation)["account"]["shards"][0] >= _SHARDS_TO_CASH
    legal = [action for action in claims + withdrawals * bool(is_rich) if mask[action]]
    return legal[0] if legal else _CAREFUL(observation, mask)
