"""The player's quests and marks, as a snapshot keeps them."""

import numpy as np

from kamigym.files import Model
from kamigym.world.cells.progress import start_columns
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import ABSENT
from kamigym.world.rules.counters import Mark
from kamigym.world.snapshots.values import Count, Time, entries
from kamigym.world.state.full_rows import QuestState
from kamigym.world.state.world import World


class TakenQuest(Model):
    accepted_at: Time
    completed_at: Time | None = None
    starts: dict[int, Count] = {}  # noqa: RUF012
    """What each counter stood at on acceptance, by the position of its objective."""


class Progress(Model):
    quests: dict[int, TakenQuest] = {}  # noqa: RUF012
    marks: tuple[tuple[str, str, int, Count], ...] = ()
    """Counters, flags, reputation and the like: the kind, name and number of each, and its value."""


def describe_progress(world: World, catalog: Catalog) -> Progress:
    quests = {}
    for row in np.flatnonzero(world.quest_states[0]).tolist():
        is_open, columns = world.quest_states[0, row] == QuestState.OPEN, start_columns(catalog, row)
        quests[catalog.ruleset.quests[row].index] = TakenQuest(
            accepted_at=int(world.quests_accepted_at[0, row]),
            completed_at=None if is_open else int(world.quests_completed_at[0, row]),
            starts={at: int(world.objective_starts[0, column]) for at, column in columns.items() if is_open},
        )
    marks = entries(world.marks[0], catalog.clauses.marks, ABSENT)
    return Progress(
        quests=quests,
        marks=tuple((kind, name, number, value) for (kind, name, number), value in marks.items()),
    )


def restore_progress(world: World, catalog: Catalog, saved: Progress) -> None:
    for index, quest in saved.quests.items():
        row = catalog.quest_rows[index]
        world.quest_states[0, row] = QuestState.OPEN if quest.completed_at is None else QuestState.COMPLETE
        world.quests_accepted_at[0, row] = quest.accepted_at
        world.quests_completed_at[0, row] = quest.completed_at or 0
        for position, column in start_columns(catalog, row).items():
            world.objective_starts[0, column] = quest.starts.get(position, 0)
    columns = {mark: column for column, mark in enumerate(catalog.clauses.marks)}
    for kind, name, number, value in saved.marks:
        world.marks[0, columns[Mark(kind, name, number)]] = value
