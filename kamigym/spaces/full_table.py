"""The entries that `verbs="full"` adds to the table of discrete actions. They follow the core's."""

import itertools
from typing import Any

import numpy as np

from kamigym.jit.codes import Codes
from kamigym.spaces import table
from kamigym.spaces.features import LISTING_SLOTS
from kamigym.spaces.full_features import AUCTION_SLOTS, OBJECTIVE_SLOTS, RECIPE_SLOTS
from kamigym.world.state.offchain import BOARD_SLOTS, PARTY_SLOTS, RIVAL_SLOTS

ASKING_MUSU = (100, 1000)
DEPOSIT_SHARDS = (10, 100)
_SLOTS = {name: range(slots) for name, slots in BOARD_SLOTS.items()}
_PARTY, _PARTS = range(PARTY_SLOTS), ("all", "half")
ARGUMENTS: dict[str, tuple[Any, ...]] = {
    "accept_quest": (_SLOTS["quests"],),
    "complete_quest": (_SLOTS["quests"],),
    "drop_quest": (_SLOTS["quests"],),
    "give": (_SLOTS["quests"], range(OBJECTIVE_SLOTS)),
    "use_held": (_SLOTS["held"],),
    "burn": (_SLOTS["held"],),
    "transfer": (_SLOTS["held"],),
    "create_trade": (_SLOTS["held"], ASKING_MUSU),
    "name": (_PARTY,),
    "respec": (_PARTY,),
    "onyx_revive": (_PARTY,),
    "sacrifice": (_PARTY,),
    "reroll": (_PARTY,),
    "unequip": (_PARTY,),
    "equip": (_PARTY, _SLOTS["gear"]),
    "cast": (range(RIVAL_SLOTS), _SLOTS["spells"]),
    "craft": (range(RECIPE_SLOTS),),
    "scavenge": (_SLOTS["bars"],),
    "contribute": (_SLOTS["goals"],),
    "claim_goal": (_SLOTS["goals"],),
    "execute_trade": (_SLOTS["offers"],),
    "complete_trade": (_SLOTS["trades"],),
    "cancel_trade": (_SLOTS["trades"],),
    "claim_withdrawal": (_SLOTS["receipts"],),
    "cancel_withdrawal": (_SLOTS["receipts"],),
    "buy_first_kami": (_SLOTS["display"],),
    "buy_at_auction": (range(AUCTION_SLOTS),),
    "sell": (range(LISTING_SLOTS),),
    "reveal_drops": (),
    "reveal_kamis": (),
    "reveal_sacrifices": (),
    "mint": (),
    "deposit": (DEPOSIT_SHARDS,),
    "withdraw": (),
    "withdraw_to_operator": (),
    "add_liquidity": (_PARTS,),
    "remove_liquidity": (_PARTS,),
}
Choice: Any = Codes("Choice", [name.upper() for name in ARGUMENTS], module=__name__)  # type: ignore[call-arg, arg-type]
"""The position of a verb in `ARGUMENTS`. The decoder relies on their order."""

ALIASES = {"give": "burn", "use_held": "use_account_item"}
"""The entries that are not named after their transaction's verb."""

ENTRIES = table.entries_of(ARGUMENTS)
SIZE = len(ENTRIES)
NUMBERS = np.array(
    [
        (choice, *positions, 0, 0)[:3]
        for choice, ranges in enumerate(ARGUMENTS.values())
        for positions in itertools.product(*(range(len(values)) for values in ranges))
    ],
    np.int16,
)
"""For each entry, its `Choice` and the positions of its two arguments."""
