"""What every transaction declares."""

import typing
from dataclasses import dataclass, fields
from enum import auto
from typing import ClassVar

from kamigym.errors import ConfigError
from kamigym.jit.codes import Codes
from kamigym.transactions.arguments import Argument


class Verb(Codes):
    """The engine's name for a kind of transaction. A batch has the verb of its entries."""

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


class Signer(Codes):
    OPERATOR = auto()
    OWNER = auto()
    EITHER = auto()  # kamigym signs these with the operator's key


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


@dataclass(frozen=True)
class Transaction:
    """Something a player can do. Kamis, items, rooms and skills are named by their game indices."""

    spec: ClassVar[Spec]

    def __post_init__(self) -> None:
        for name, argument in arguments_of(type(self)).items():
            value = argument.checked(f"{type(self).__name__}.{name}", getattr(self, name))
            object.__setattr__(self, name, value)
        if not isinstance(getattr(self, "allow_failure", False), bool):
            raise ConfigError(f"{type(self).__name__}.allow_failure must be True or False.")


_ARGUMENTS: dict[type, dict[str, Argument]] = {}


def arguments_of(kind: type[Transaction]) -> dict[str, Argument]:
    """The fields that go into calldata, in the contract's order."""
    if kind not in _ARGUMENTS:
        annotated = (field for field in fields(kind) if typing.get_origin(field.type) is typing.Annotated)
        _ARGUMENTS[kind] = {field.name: typing.get_args(field.type)[1] for field in annotated}
    return _ARGUMENTS[kind]
