"""The flat table of discrete actions: where each verb's entries lie, and what they are called."""

import itertools
from enum import auto
from typing import Any

import numpy as np

from kamigym.jit.codes import Codes
from kamigym.spaces.features import LISTING_SLOTS
from kamigym.world.rules.codes import NONE
from kamigym.world.state.offchain import EXIT_SLOTS, ITEM_SLOTS, KAMI_ITEM_SLOTS, PARTY_SLOTS, RIVAL_SLOTS

WAITS_S = (60, 120, 180, 300, 600, 900, 1800, 3600, 7200, 28_800)
SKILL_COLUMNS = 12
BUY_AMOUNTS = (1, 10)
SWAPS = ("all_musu", "half_musu", "all_shards", "half_shards")
RESTED_HEALTH = 0.9
DANGER_MARGIN = 0.1


class PartyAction(Codes):
    """Each holds those of the party for whom the verb would succeed, and who meet its own test."""

    START_READY = auto()
    START_RESTED = auto()  # at least `RESTED_HEALTH`
    COLLECT_READY = auto()
    STOP_READY = auto()
    STOP_WEAK = auto()  # at most half health
    STOP_ENDANGERED = auto()  # less than `DANGER_MARGIN` above the kill line


_PARTY = range(PARTY_SLOTS)
_ARGUMENTS = {
    "wait": (WAITS_S,),
    "move": (range(EXIT_SLOTS),),
    "batch": ([batch.name.lower() for batch in PartyAction],),
    "start": (_PARTY,),
    "collect": (_PARTY,),
    "stop": (_PARTY,),
    "liquidate": (_PARTY, range(RIVAL_SLOTS)),
    "use_item": (_PARTY, range(KAMI_ITEM_SLOTS)),
    "use_account_item": (range(KAMI_ITEM_SLOTS, ITEM_SLOTS),),
    "level_up": (_PARTY,),
    "upgrade_skill": (_PARTY, range(SKILL_COLUMNS)),
    "buy": (range(LISTING_SLOTS), BUY_AMOUNTS),
    "swap": (SWAPS,),
}


def entries_of(arguments: dict[str, Any]) -> list[tuple[Any, ...]]:
    return [(verb, *values) for verb, ranges in arguments.items() for values in itertools.product(*ranges)]


def ranges_of(entries: list[tuple[Any, ...]]) -> dict[str, range]:
    verbs = [entry[0] for entry in entries]
    return {
        verb: range(verbs.index(verb), verbs.index(verb) + verbs.count(verb)) for verb in dict.fromkeys(verbs)
    }


ENTRIES = entries_of(_ARGUMENTS)
"""Each action's name, such as `("wait", 900)` or `("use_item", party slot, item slot)`."""
ACTIONS = {entry: action for action, entry in enumerate(ENTRIES)}
SIZE = len(ENTRIES)
RANGES = ranges_of(ENTRIES)
KAMI_SLOTS = np.array(
    [slots[0] if _ARGUMENTS[verb][0] is _PARTY else NONE for verb, *slots in ENTRIES], np.int8
)
"""The party slot that each action names."""

(
    MOVE,
    BATCH,
    START,
    COLLECT,
    STOP,
    LIQUIDATE,
    USE_ITEM,
    USE_ACCOUNT_ITEM,
    LEVEL_UP,
    UPGRADE_SKILL,
    BUY,
    SWAP,
) = (actions.start for actions in list(RANGES.values())[1:])
