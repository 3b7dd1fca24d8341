"""A game, as one agent's life meets it."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Protocol

from pydantic import Field
from pydantic.dataclasses import dataclass

from kamigym.errors import ConfigError
from kamigym.games.tools import Answer, Tool


@dataclass(frozen=True)
class Currency:
    """One `name` is `size` of `unit`, and is worth `usd`. Every amount is a whole number of `unit`."""

    name: Annotated[str, Field(min_length=1, max_length=40)]
    """What people call it, such as ETH."""
    unit: Annotated[str, Field(pattern="^[a-z]{1,40}$")]
    """Its smallest part, such as wei."""
    size: Annotated[int, Field(ge=1, le=10**36)]
    """How many of `unit` make one `name`."""
    usd: Annotated[Decimal, Field(ge=Decimal("1e-18"), le=10**18)]
    """The price of one `name`."""

    def __post_init__(self) -> None:
        if self.unit == "usd":
            raise ConfigError("The unit usd is that of the model's prices. Choose another, such as cents.")

    def units_for(self, usd: Decimal) -> int:
        """Rounded up, so that no call is free."""
        return math.ceil(Fraction(usd) * self.size / Fraction(self.usd))


class Game(Protocol):
    """One player's place in one world. The same seed, calls, sleeps and bills must give the same world."""

    currency: Currency
    """What the statement counts in."""
    tools: Sequence[Tool]
    """What a player can call."""
    fingerprint: str
    """Of the rules. A run resumes only with the one that it started with."""
    can_rewind: bool = True
    """False for a live world, which goes on by itself and cannot be made again from its seed."""

    @abstractmethod
    def now(self) -> int:
        """The game's clock, in seconds."""

    @abstractmethod
    def sleep_until(self, time: int) -> None:
        """Does nothing if that time has passed."""

    @abstractmethod
    def statement(self) -> Any:
        """A dataclass of whole numbers. An amount's name ends in the unit, as `balance_wei` does."""

    @abstractmethod
    def bill(self, amount: int) -> None:
        """Charge for inference."""

    @abstractmethod
    def instructions(self, session_rules: str) -> str:
        """The system prompt: the game and its goal, with what the harness says of sessions."""

    @abstractmethod
    def status(self) -> str:
        """What the player sees on waking."""

    @abstractmethod
    def call(self, name: str, arguments: dict[str, Any]) -> Answer:
        """The arguments have the types of the tool's schema. A `ConfigError` refuses the call."""

    def recorded(self, arguments: dict[str, Any]) -> list[dict[str, Any]]:
        """After each call: the fields of a `tool_call` event for each action that `replay` must repeat."""
        return [{"arguments": arguments}]

    def replay(self, event: dict[str, Any]) -> None:
        """Repeat the action of a recorded event, when a run is resumed."""
        with contextlib.suppress(ConfigError):  # it was refused the first time too
            self.call(event["tool"], event["arguments"])

    def reference(self) -> Mapping[str, str]:
        """Pages that an agent may read, by their paths."""
        return {}

    def place(self) -> dict[str, Any]:
        """Of a live world: the `account`, the `world` and the `block`, which go beside each statement."""
        return {}

    def possessions(self) -> dict[str, list[str]]:
        """Names to record at the end of a life, by their kind."""
        return {}


class ActionTable(ABC):
    """What a game has besides its tools if a policy can play it."""

    env: Any

    @abstractmethod
    def observation(self) -> Any: ...

    @abstractmethod
    def mask(self) -> Any: ...

    @abstractmethod
    def step(self, action: Any) -> tuple[str, Answer] | int:
        """The tool that the action amounts to, and its answer. Of a wait, only the seconds: none pass."""
