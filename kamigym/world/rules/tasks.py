"""What an objective asks of a player, in the terms that an observation gives."""

from typing import Any, Self

from kamigym.jit.codes import Codes
from kamigym.world.rules.codes import Affinity
from kamigym.world.rules.ruleset import Condition, Ruleset


class Task(Codes):
    """Each has the type of the conditions that ask for it, if one type does, and its words for a player.

    The numbers are part of the observation, so new ones come last.
    """

    condition_type: str
    phrase: str

    def __new__(cls, condition_type: str, phrase: str) -> Self:
        member = int.__new__(cls, len(cls.__members__))
        member._value_, member.condition_type, member.phrase = int(member), condition_type, phrase
        return member

    OTHER = "", ""
    BE_IN_ROOM = "ROOM", "be in {room}"
    HOLD_ITEM = "ITEM", "hold {n} {item}"
    OWN_KAMIS = "KAMI_NUM_OWNED", "own {n} kamis"
    MOVE = "MOVE", "move {n} times"
    HARVEST_SECONDS = "HARVEST_TIME", "harvest for {n} seconds{at}"
    HARVEST_SECONDS_DAYLIGHT = "HARVEST_TIME_DAYLIGHT", "harvest for {n} seconds, claimed in daylight{at}"
    HARVEST_SECONDS_EVENFALL = "HARVEST_TIME_EVENFALL", "harvest for {n} seconds, claimed in evenfall{at}"
    HARVEST_SECONDS_MOONSIDE = "HARVEST_TIME_MOONSIDE", "harvest for {n} seconds, claimed in moonside{at}"
    SCAVENGE_NODE = "SCAV_CLAIM_NODE", "claim {n} scavenge rolls{at}"
    SCAVENGE_AFFINITY = "", "claim {n} scavenge rolls on {affinity} nodes"
    FIND_ITEM = "DROPTABLE_ITEM_TOTAL", "get {n} {item} from drops"
    GAIN_ITEM = "ITEM_TOTAL", "gain {n} {item}"
    BURN_ITEM = "ITEM_BURN", "burn {n} {item}"
    CRAFT_ITEM = "CRAFT_ITEM", "craft {n} {item}"
    BUY_ANYTHING = "LISTING_BUY_TOTAL", "buy {n} items in shops"
    SPEND_IN_SHOPS = "ITEM_SPEND", "spend {n} {item} in shops"
    LIQUIDATE = "LIQUIDATE_TOTAL", "liquidate {n} kamis"
    EXECUTE_TRADE = "TRADE_EXECUTE", "take {n} trades"
    LEVEL_UP = "KAMI_LEVELS_TOTAL", "level up {n} times"
    UPGRADE_SKILL = "SKILL_POINTS_USE", "spend {n} skill points"
    USE_ITEM_ON_KAMI = "KAMI_ITEM_USE", "use {n} {item} on kamis"
    NAME_KAMI = "KAMI_NAME", "name {n} kamis"
    REROLL = "KAMI_GACHA_REROLL", "reroll {n} kamis"


_BY_TYPE = {task.condition_type: task for task in Task if task.condition_type}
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
