"""The kinds of argument that transactions take: their ranges, and their types on chain."""

import operator
import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any

import numpy as np

from kamigym.errors import ConfigError


class EntityId(int):
    """A raw 256-bit id where an index belongs: calldata may name something that is no kami, node or quest."""

    def __repr__(self) -> str:
        return f"EntityId({self:#x})"


class Meaning(Enum):
    KAMI = auto()  # an index here, the kami's id on chain
    HARVEST = auto()  # a kami's index here, its harvest's id on chain
    KAMI_INDEX = auto()  # an index on both sides
    ITEM = auto()
    SKILL = auto()
    PLACE = auto()  # a room, a node or a shopkeeper
    AMOUNT = auto()
    HOLDER = auto()  # an entity that can hold items; an account's id is its owner's address
    ADDRESS = auto()
    TEXT = auto()
    SLOT = auto()  # of equipment
    QUEST = auto()
    OWN_QUEST = auto()  # a quest's index here, the id of the signer's instance of it on chain
    RECIPE = auto()
    GOAL = auto()
    SCAVENGED_NODE = auto()  # a node's index here, the id of its scavenge bar on chain
    TRADE = auto()  # these four are ids on both sides
    COMMIT = auto()
    RECEIPT = auto()
    ORDER = auto()


HASHED = (Meaning.KAMI, Meaning.HARVEST, Meaning.OWN_QUEST, Meaning.SCAVENGED_NODE)


@dataclass(frozen=True)
class Argument:
    meaning: Meaning
    abi_type: str

    @property
    def is_list(self) -> bool:
        return self.abi_type.endswith("[]")

    def checked(self, name: str, value: Any) -> Any:
        """`value` as plain, hashable Python data. Raises if it is outside this argument's range."""
        if not self.is_list:
            return self._checked_one(name, value)
        if isinstance(value, str) or not hasattr(value, "__iter__"):
            raise ConfigError(f"{name} must be a sequence of whole numbers, not {value!r}.")
        return tuple(self._checked_one(name, entry) for entry in value)

    def _checked_one(self, name: str, value: Any) -> Any:
        if self.meaning in (Meaning.TEXT, Meaning.SLOT):
            if not isinstance(value, str) or re.search("[\ud800-\udfff]", value):
                raise ConfigError(f"{name} must be valid text, not {value!r}.")
            return value
        if self.meaning is Meaning.ADDRESS:
            if not isinstance(value, str) or not re.fullmatch("0x[0-9a-fA-F]{40}", value):
                # The value is not echoed: it could be a key in the wrong place.
                raise ConfigError(f"{name} must be an address: 0x and 40 hex digits.")
            return value.lower()
        if self.meaning in HASHED and isinstance(value, EntityId):
            return EntityId(whole_number(name, value, 0, 2**256 - 1))
        bits = 32 if self.meaning in HASHED or self.abi_type.startswith("uint32") else 256
        return whole_number(name, value, 0, 2**bits - 1)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    try:
        number = int(operator.index(value))
    except TypeError:
        number = None
    if number is None or isinstance(value, bool | np.bool_) or not low <= number <= high:
        top = f"2**{high.bit_length()} - 1" if high >= 2**32 - 1 else high
        raise ConfigError(f"{name} must be a whole number from {low} to {top}, not {value!r}.")
    return number


Kami = Annotated[int, Argument(Meaning.KAMI, "uint256")]
Kamis = Annotated[tuple[int, ...], Argument(Meaning.KAMI, "uint256[]")]
Harvester = Annotated[int, Argument(Meaning.HARVEST, "uint256")]
Harvesters = Annotated[tuple[int, ...], Argument(Meaning.HARVEST, "uint256[]")]
KamiIndex = Annotated[int, Argument(Meaning.KAMI_INDEX, "uint256")]
Item = Annotated[int, Argument(Meaning.ITEM, "uint32")]
Items = Annotated[tuple[int, ...], Argument(Meaning.ITEM, "uint32[]")]
Skill = Annotated[int, Argument(Meaning.SKILL, "uint32")]
Place = Annotated[int, Argument(Meaning.PLACE, "uint32")]
Amount = Annotated[int, Argument(Meaning.AMOUNT, "uint256")]
Amounts = Annotated[tuple[int, ...], Argument(Meaning.AMOUNT, "uint256[]")]
ShopAmounts = Annotated[tuple[int, ...], Argument(Meaning.AMOUNT, "uint32[]")]
Holder = Annotated[int, Argument(Meaning.HOLDER, "uint256")]
Address = Annotated[str, Argument(Meaning.ADDRESS, "address")]
Text = Annotated[str, Argument(Meaning.TEXT, "string")]
Slot = Annotated[str, Argument(Meaning.SLOT, "string")]
TokenIndex = Annotated[int, Argument(Meaning.KAMI_INDEX, "uint32")]
ShopAmount = Annotated[int, Argument(Meaning.AMOUNT, "uint32")]
Quest = Annotated[int, Argument(Meaning.QUEST, "uint32")]
OwnQuest = Annotated[int, Argument(Meaning.OWN_QUEST, "uint256")]
Recipe = Annotated[int, Argument(Meaning.RECIPE, "uint32")]
Goal = Annotated[int, Argument(Meaning.GOAL, "uint32")]
ScavengedNode = Annotated[int, Argument(Meaning.SCAVENGED_NODE, "uint256")]
Trade = Annotated[int, Argument(Meaning.TRADE, "uint256")]
Commits = Annotated[tuple[int, ...], Argument(Meaning.COMMIT, "uint256[]")]
Receipt = Annotated[int, Argument(Meaning.RECEIPT, "uint256")]
Order = Annotated[int, Argument(Meaning.ORDER, "uint256")]
Orders = Annotated[tuple[int, ...], Argument(Meaning.ORDER, "uint256[]")]
