"""`learner`: it starts each life knowing only the published game, and keeps what it finds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from kamigym.agents.prospectors.notebook import Notebook
from kamigym.agents.prospectors.routine import Habits, act, is_searching, read
from kamigym.agents.scripted import FOR_DISTRICT
from kamigym.harness.session import Session
from kamigym.spaces.layouts import as_flat
from kamigym.spaces.tour import RICH, TOUR, next_on_tour

_GUESSED_SLOT_H, _DOUBT_H = 8, 1
_LIKING = 3  # how much likelier a node is to be rich if it has been before
_NOTES, _AS_JSON = "notebook.json", TypeAdapter(Notebook)
HABITS = Habits()


@dataclass(frozen=True)
class NoteTaker:
    """Each row of its memory is a `Notebook`. With an empty one, it walks a fixed tour."""

    habits: Habits = HABITS

    def batch(self, observations: Any, masks: Any, memory: list[Notebook] | None) -> tuple[np.ndarray, Any]:
        flat, seen, legal = read(observations, masks)
        notebooks, here = memory or [Notebook() for _ in flat], seen["here"][:, 0]
        times_h, rooms = (
            (24 * seen["clock"]["elapsed"][:, 0]).tolist(),
            here["room"].round().astype(int).tolist(),
        )
        for row, is_rich in enumerate((here["multiplier"] >= RICH).tolist()):
            notebooks[row].note(times_h[row], rooms[row], is_rich)
        goals = next_on_tour(seen)
        for row in np.flatnonzero(is_searching(seen, self.habits)).tolist():
            if notebooks[row].finds:
                goals[row] = _goal(notebooks[row], times_h[row], seen["map"]["moves"][row].tolist())
        actions = act(flat, seen, legal, self.habits, goals)
        if any(is_barren := [notebook.is_barren for notebook in notebooks]):
            actions = np.where(is_barren, FOR_DISTRICT.batch(flat, legal)[0], actions)
        return actions, notebooks


def _goal(notebook: Notebook, time_h: float, moves: list[float]) -> int:
    """Where the schedule says, unless that has proved wrong. Otherwise the most promising node nearby."""
    schedule, since_h = notebook.schedule, time_h - _GUESSED_SLOT_H
    if schedule:
        slot = schedule.slot_at(time_h + _DOUBT_H)  # a slot that is about to end is not worth the walk
        since_h, expected = schedule.start_of(slot), schedule.node_in(slot)
        if expected and notebook.plain_h.get(expected, -np.inf) < since_h + _DOUBT_H:
            return expected
    known, since_h = {find.node for find in notebook.finds}, min(since_h, time_h - _DOUBT_H)
    unseen = [node for node in TOUR if notebook.plain_h.get(node, -np.inf) < since_h]
    if not unseen:
        return min(TOUR, key=notebook.plain_h.__getitem__)
    return min(unseen, key=lambda node: moves[node] ** 2 / (_LIKING if node in known else 1))


class SessionNoteTaker:
    """The same agent in sessions. All that it carries from one to the next is a file in its workspace."""

    def run_session(self, session: Session) -> None:
        workspace, learner = session.workspace, NoteTaker()
        notebook = _AS_JSON.validate_json(workspace.read(_NOTES)) if _NOTES in workspace else Notebook()
        session.set_next_wake(0)  # in case a cap cuts it short
        while not session.is_over:
            actions, _ = learner.batch(as_flat(session.observation)[None], session.mask[None], [notebook])
            session.step(int(actions[0]))
        workspace.write(_NOTES, _AS_JSON.dump_json(notebook).decode())
