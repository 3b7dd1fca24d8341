"""What every transaction declares."""

import typing
from dataclasses import dataclass, fields
from enum import auto
from typing import ClassVar

from kamigym.errors import ConfigError
from kamigym.jit.codes import Codes
from kamigym.transactions.arguments import Argument, Meaning, whole_number


class Verb(Codes):
    """The engine's name for a kind of transaction. A batch has the verb of its entries.

    Stored lives hold the numbers, so a new verb goes at the end.
    """

    WAIT = auto()
    MOVE = auto()
    START = auto()
    COLLECT = auto()
    STOP = auto()
    LIQUIDATE = auto()
    USE_ITEM = auto()
    USE_ACCOUNT_ITEM = auto()
    LEVEL_UP = auto()
    UPGRADE_SKILL = auto()
    BUY = auto()
    SWAP = auto()
    REGISTER = auto()
    RESPEC = auto()
    ONYX_REVIVE = auto()
    SELL = auto()
    ADD_LIQUIDITY = auto()
    REMOVE_LIQUIDITY = auto()
    TRANSFER = auto()
    BURN = auto()
    ACCEPT_QUEST = auto()
    COMPLETE_QUEST = auto()
    DROP_QUEST = auto()
    CONTRIBUTE = auto()
    CLAIM_GOAL = auto()
    CRAFT = auto()
    SCAVENGE = auto()
    REVEAL_DROPS = auto()
    EQUIP = auto()
    UNEQUIP = auto()
    CAST = auto()
    NAME = auto()
    CREATE_TRADE = auto()
    EXECUTE_TRADE = auto()
    COMPLETE_TRADE = auto()
    CANCEL_TRADE = auto()
    BUY_AT_AUCTION = auto()
    BUY_FIRST_KAMI = auto()
    MINT = auto()
    REROLL = auto()
    REVEAL_KAMIS = auto()
    SACRIFICE = auto()
    REVEAL_SACRIFICES = auto()
    DEPOSIT = auto()
    WITHDRAW = auto()
    WITHDRAW_TO_OPERATOR = auto()
    CLAIM_WITHDRAWAL = auto()
    CANCEL_WITHDRAWAL = auto()
    LIST_KAMI = auto()
    CANCEL_LISTING = auto()
    BUY_LISTED_KAMIS = auto()
    SEND_KAMI = auto()
    STAKE = auto()
    UNSTAKE = auto()
    OFFER_FOR_KAMI = auto()
    OFFER_FOR_ANY_KAMIS = auto()
    ACCEPT_OFFER = auto()
    FUND_OPERATOR = auto()
    WITHDRAW_FROM_OPERATOR = auto()


class Signer(Codes):
    OPERATOR = auto()
    OWNER = auto()
    EITHER = auto()  # kamigym signs these with the operator's key
    OWNER_FIRST = auto()  # the owner if it can pay: older contracts take no other, and newer ones take either
    PAYEE = auto()  # the wallet that a portal receipt pays; the owner can always stand in


@dataclass(frozen=True)
class Gas:
    """Gas on Yominet with one entry, and what each further entry of a batch adds."""

    used: int
    limit: int
    used_per_extra: int = 0
    limit_per_extra: int = 0
    used_if_harvesting: int | None = None
    measured: bool = True
    """False where nothing is published, and the figure is our estimate."""


@dataclass(frozen=True)
class Spec:
    verb: Verb
    system: str
    gas: Gas
    function: str = "executeTyped"
    signer: Signer = Signer.OPERATOR
    gives_away: bool = False
    """Whether it gives things away or destroys them, which a live chain does only if it is allowed."""
    priced: bool = False
    """Whether its arguments or a market set how much MUSU it takes."""
    topic: str = "money"
    """The page of the rules that explains it."""

    @property
    def is_batch(self) -> bool:
        return self.function == "executeBatched"


@typing.dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Transaction:
    """Something a player can do. Kamis, items, rooms and skills are named by their game indices."""

    spec: ClassVar[Spec]

    def __init_subclass__(cls) -> None:
        """Each of ours is a frozen dataclass. A user's subclass may bring that decorator itself."""
        if cls.__module__.startswith("kamigym."):
            dataclass(frozen=True)(cls)

    def __post_init__(self) -> None:
        for name, argument in arguments_of(type(self)).items():
            value = argument.checked(f"{type(self).__name__}.{name}", getattr(self, name))
            object.__setattr__(self, name, value)
        if not isinstance(getattr(self, "allow_failure", False), bool):
            raise ConfigError(f"{type(self).__name__}.allow_failure must be True or False.")
        if hasattr(self, "value_wei"):  # the ETH that it carries, which is not in the calldata
            value_wei = whole_number(f"{type(self).__name__}.value_wei", self.value_wei, 0, 2**256 - 1)
            object.__setattr__(self, "value_wei", value_wei)


_ARGUMENTS: dict[type, dict[str, Argument]] = {}


def arguments_of(kind: type[Transaction]) -> dict[str, Argument]:
    """The fields that go into calldata, in the contract's order."""
    if kind not in _ARGUMENTS:
        annotated = (field for field in fields(kind) if typing.get_origin(field.type) is typing.Annotated)
        _ARGUMENTS[kind] = {field.name: typing.get_args(field.type)[1] for field in annotated}
    return _ARGUMENTS[kind]


def named(transaction: Transaction, *meanings: Meaning) -> list[int]:
    """The values of the arguments that have one of these meanings."""
    return [
        value
        for name, argument in arguments_of(type(transaction)).items()
        if argument.meaning in meanings
        for value in (getattr(transaction, name) if argument.is_list else [getattr(transaction, name)])
    ]
