"""An account's quests and marks, from and to component values."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kamigym.ecs import ids
from kamigym.ecs.cells import Described, Source
from kamigym.jit.wide import LARGEST
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import ABSENT, Quantity
from kamigym.world.rules.counters import Mark
from kamigym.world.state.full_rows import QuestState
from kamigym.world.state.world import World


def mark_cell(mark: Mark, account: int) -> tuple[str, int, int | None]:
    """Its component and entity, and the board that it is on if it is a score."""
    if mark.kind == "COUNTER":
        return "value", ids.counter(account, mark.number, mark.name), None
    if mark.kind == "FLAG":
        return "has.flag", ids.flag(account, mark.name), None
    if mark.kind == "PITY":
        return "value", ids.hashed("sacrifice.pity", account), None
    if mark.kind == "REPUTATION":
        entity = ids.hashed("faction.reputation", account, ids.u32(mark.number))
        return "value", entity, ids.indexed("faction", mark.number)
    goal = ids.indexed("goal", mark.number)
    entity = ids.hashed("goal.contribution", goal, account)
    return ("is.complete", entity, None) if mark.kind == "CLAIM" else ("value", entity, goal)


def start_columns(catalog: Catalog, row: int) -> dict[int, int]:
    """For a quest's objectives that count from its acceptance: their columns, by position."""
    objectives = catalog.rules.conditions[slice(*catalog.rules.quests[row]["objectives"].tolist())]
    counting = np.isin(objectives["quantity"], [Quantity.RISE, Quantity.FALL])
    return {position: int(objectives[position]["start"]) for position in np.flatnonzero(counting).tolist()}


def objective_starts(catalog: Catalog, row: int, instance: int) -> Iterator[tuple[int, int]]:
    """Each of those columns, with the entity that holds it on chain."""
    for position, column in start_columns(catalog, row).items():
        objective = catalog.ruleset.quests[row].objectives[position]
        yield column, ids.objective_start(instance, objective.logic, objective.type, objective.index)


def read_marks(source: Source, world: World, catalog: Catalog, row: int, account: int) -> None:
    contents = (source.raw(*mark_cell(mark, account)[:2]) for mark in catalog.clauses.marks)
    world.marks[row] = [min(int.from_bytes(content), LARGEST) if content else ABSENT for content in contents]


def read_quests(
    source: Source, world: World, catalog: Catalog, row: int, account: int, notify: Callable[[str], None]
) -> None:
    world.quest_states[row] = world.quests_accepted_at[row] = world.quests_completed_at[row] = 0
    for instance in source.find("id.quest.owns", account):
        index, is_complete = source.get("index.quest", instance), source.has("is.complete", instance)
        times = [min(source.get(name, instance), LARGEST) for name in ("Time.Start", "Time.Last")]
        quest = catalog.quest_rows.get(index)
        if quest is None:
            if index and not is_complete:
                notify(f"An account has quest {index} open, which the ruleset lacks. It is left out.")
            continue
        world.quest_states[row, quest] = QuestState.COMPLETE if is_complete else QuestState.OPEN
        world.quests_accepted_at[row, quest], world.quests_completed_at[row, quest] = times
        for column, entity in () if is_complete else objective_starts(catalog, quest, instance):
            world.objective_starts[row, column] = min(source.get("value", entity), LARGEST)


def describe_progress(world: World, catalog: Catalog, row: int, account: int, label: str) -> Described:
    for quest, is_done in zip(catalog.clauses.quests, world.quests_done[row].tolist(), strict=True):
        yield f"{label}'s quest {quest}", ids.quest_instance(quest, account), {"is.complete": is_done or None}
    if row >= len(world.marks):
        return
    for mark, value in zip(catalog.clauses.marks, world.marks[row].tolist(), strict=True):
        if value != ABSENT:
            component, entity, board = mark_cell(mark, account)
            values: dict[str, Any] = {"id.holder": account, "id.type": board} if board else {}
            yield f"{label}'s {mark.name or mark.kind} {mark.number}", entity, values | {component: value}
    for quest in np.flatnonzero(world.quest_states[row]).tolist():
        yield from _quest(world, catalog, row, quest, account, label)


def _quest(world: World, catalog: Catalog, row: int, quest: int, account: int, owner: str) -> Described:
    index, is_open = catalog.ruleset.quests[quest].index, world.quest_states[row, quest] == QuestState.OPEN
    label, instance = f"{owner}'s quest {index}", ids.quest_instance(index, account)
    values = {
        "type.entity": "QUEST",
        "id.quest.owns": account,
        "index.quest": index,
        "Time.Start": int(world.quests_accepted_at[row, quest]),
        "Time.Last": int(world.quests_completed_at[row, quest]) or None,
        "is.complete": None if is_open else 1,
    }
    yield label, instance, values
    for column, entity in objective_starts(catalog, quest, instance) if is_open else ():
        start = {
            "value": int(world.objective_starts[row, column]),
            "id.anchor": ids.hashed("snapshot.anchor", instance),
        }
        yield f"the start of an objective of {label}", entity, start
