"""What an objective asks of a player, in the terms that an observation gives."""

from enum import auto
from typing import Any

from kamigym.jit.codes import Codes
from kamigym.world.rules.codes import Affinity
from kamigym.world.rules.counters import PHASE_NAMES
from kamigym.world.rules.ruleset import Condition, Ruleset


class Task(Codes):
    """These numbers are part of the observation, so new ones come last."""

    OTHER = auto()
    BE_IN_ROOM = auto()
    HOLD_ITEM = auto()
    OWN_KAMIS = auto()
    MOVE = auto()
    HARVEST_SECONDS = auto()
    HARVEST_SECONDS_DAYLIGHT = auto()
    HARVEST_SECONDS_EVENFALL = auto()
    HARVEST_SECONDS_MOONSIDE = auto()
    SCAVENGE_NODE = auto()
    SCAVENGE_AFFINITY = auto()
    FIND_ITEM = auto()
    GAIN_ITEM = auto()
    BURN_ITEM = auto()
    CRAFT_ITEM = auto()
    BUY_ANYTHING = auto()
    SPEND_IN_SHOPS = auto()
    LIQUIDATE = auto()
    EXECUTE_TRADE = auto()
    LEVEL_UP = auto()
    UPGRADE_SKILL = auto()
    USE_ITEM_ON_KAMI = auto()
    NAME_KAMI = auto()
    REROLL = auto()


_BY_TYPE = {
    "ROOM": Task.BE_IN_ROOM,
    "ITEM": Task.HOLD_ITEM,
    "KAMI_NUM_OWNED": Task.OWN_KAMIS,
    "MOVE": Task.MOVE,
    "HARVEST_TIME": Task.HARVEST_SECONDS,
    **{f"HARVEST_TIME_{phase}": Task[f"HARVEST_SECONDS_{phase}"] for phase in PHASE_NAMES},
    "SCAV_CLAIM_NODE": Task.SCAVENGE_NODE,
    "DROPTABLE_ITEM_TOTAL": Task.FIND_ITEM,
    "ITEM_TOTAL": Task.GAIN_ITEM,
    "ITEM_BURN": Task.BURN_ITEM,
    "CRAFT_ITEM": Task.CRAFT_ITEM,
    "LISTING_BUY_TOTAL": Task.BUY_ANYTHING,
    "ITEM_SPEND": Task.SPEND_IN_SHOPS,
    "LIQUIDATE_TOTAL": Task.LIQUIDATE,
    "TRADE_EXECUTE": Task.EXECUTE_TRADE,
    "KAMI_LEVELS_TOTAL": Task.LEVEL_UP,
    "SKILL_POINTS_USE": Task.UPGRADE_SKILL,
    "KAMI_ITEM_USE": Task.USE_ITEM_ON_KAMI,
    "KAMI_NAME": Task.NAME_KAMI,
    "KAMI_GACHA_REROLL": Task.REROLL,
}
NAMING_ROOM = 11


def task_of(condition: Condition) -> tuple[Task, int]:
    """And its subject: the index of a room, a node or an item, or an affinity's code."""
    affinity = Affinity.__members__.get(condition.type.removeprefix("SCAV_CLAIM_AFFINITY_"))
    if not condition.logic.endswith(("_MIN", "_IS")):
        return Task.OTHER, 0
    if affinity is not None:
        return Task.SCAVENGE_AFFINITY, affinity
    return _BY_TYPE.get(condition.type, Task.OTHER), condition.index


def task_row(condition: Condition, ruleset: Ruleset, item_rows: dict[int, int]) -> dict[str, Any]:
    """A row of `Rules.tasks`."""
    task, subject = task_of(condition)
    room = {Task.BE_IN_ROOM: subject, Task.NAME_KAMI: NAMING_ROOM}.get(task, 0)
    if Task.HARVEST_SECONDS <= task <= Task.SCAVENGE_NODE:
        room = next((node.room for node in ruleset.nodes if node.index == subject), 0)
    exists = any(known.index == room for known in ruleset.rooms)
    return {"task": task, "subject": subject, "room": room * exists, "item": item_rows.get(subject, -1)}
