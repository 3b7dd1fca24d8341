"""The players of a scenario: the agent's party, and groups of rivals. docs/crowd.md explains the keys."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StrictInt, model_validator

from kamigym.errors import unknown
from kamigym.files import Model
from kamigym.transactions.harvest import LARGEST_BATCH
from kamigym.world.scenarios.rival_presets import KINDS, STYLES
from kamigym.world.scenarios.values import (
    RANGE,
    Eth,
    Fraction,
    Hour,
    Items,
    Level,
    Minutes,
    Names,
    Rooms,
    Seconds,
    within,
)

MAX_ACCOUNTS = 10_000
_MOST_RIVAL_KAMIS = 2000
_NEED_THEIR_KINDS = "hunter", "trader", "shopper"
_OWN_KEYS = {
    "farmer": (
        *("nodes", "start_at_health", "batch", "repeat_chance", "tax", "level_chance", "price_limit"),
        *("reaction_seconds", "retaliate_chance"),
    ),
    "hunter": ("territory_moves", "strike_seconds", "kills_per_hunt", "drink_chance"),
}
_Kills = Annotated[StrictInt, within(1, 100)]


class PlayerGroup(Model):
    kamis: Annotated[StrictInt, within(0, 1000)] = 10
    level: Annotated[tuple[Level, Level], *RANGE] = (42, 56)
    builds: Names = ("guardian", "enlightened", "harvester")
    best_of: Annotated[StrictInt, within(1, 100)] = 4
    """Players keep their better kamis: each is the best of this many random sets of traits."""
    rooms: Rooms = (5, 9, 10, 12, 25, 26, 32, 33, 34, 37, 56)
    items: Items = {1: 2000, 11304: 10, 11301: 10, 11001: 5}  # noqa: RUF012
    guild: Annotated[str, Field(max_length=100)] = ""


class Party(PlayerGroup):
    registered: bool = True
    """Otherwise the agent has only its two wallets, until it sends `Register`."""

    @model_validator(mode="before")
    @classmethod
    def _defaults_without_account(cls, data: Any) -> Any:
        is_unregistered = isinstance(data, dict) and data.get("registered") is False
        return {"kamis": 0, "items": {}} | data if is_unregistered else data

    @model_validator(mode="after")
    def _owns_only_with_account(self) -> Self:
        if not self.registered and (self.kamis or self.items):
            raise ValueError("With registered = false nothing can be owned. Set kamis = 0 and items = {}.")
        return self


class Rivals(PlayerGroup):
    kamis: Annotated[StrictInt, within(0, _MOST_RIVAL_KAMIS)] = 10
    fewest_kamis: Annotated[StrictInt, within(1, _MOST_RIVAL_KAMIS)] | None = None
    kind: str | None = None
    style: Literal[STYLES] = "harvester"  # type: ignore[valid-type]
    accounts: Annotated[StrictInt, within(1, MAX_ACCOUNTS)] = 1
    visit_minutes: Annotated[tuple[Minutes, Minutes], *RANGE] = (60, 240)
    harvest_minutes: Annotated[tuple[Minutes, Minutes], *RANGE] = (60, 240)
    stop_at_health: Annotated[tuple[Fraction, Fraction], *RANGE] = (0.4, 0.7)
    feed_chance: Fraction = 0.3
    collect_chance: Fraction = 0.1
    scouts: Annotated[StrictInt, within(1, 1000)] = 8
    forget_chance: Fraction = 0
    eth: Eth = Decimal(1)
    trade_chance: Fraction = 0
    patience: Fraction = 0.03
    imitation: Fraction = 0
    stalks: bool = False
    refuels: bool = False
    awake_hours: Annotated[float, within(1, 24)] = 24
    day_starts_hour: Annotated[tuple[Hour, Hour], *RANGE] = (0, 24)

    # A farmer's
    nodes: Annotated[StrictInt, within(1, 8)] = 1
    start_at_health: Annotated[float, within(0.2, 1)] = 0.95
    batch: Annotated[StrictInt, within(1, LARGEST_BATCH)] = LARGEST_BATCH
    repeat_chance: Fraction = 0
    tax: Annotated[float, within(0, 0.2)] = 0
    level_chance: Fraction = 1
    price_limit: Annotated[float, within(0, 10)] = 1
    reaction_seconds: Annotated[tuple[Seconds, Seconds], *RANGE] = (0, 0)
    retaliate_chance: Fraction = 0

    # A hunter's
    territory_moves: Annotated[StrictInt, within(0, 100)] = 10
    strike_seconds: Annotated[tuple[Seconds, Seconds], *RANGE] = (2, 120)
    kills_per_hunt: Annotated[tuple[_Kills, _Kills], *RANGE] = (1, 4)
    drink_chance: Fraction = 0

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_kind(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if data.get("kind") is None:  # without the defaults of its kind, such a style could not play
            return KINDS[data["style"]] | data if data.get("style") in _NEED_THEIR_KINDS else data
        if str(data["kind"]) not in KINDS:
            raise unknown("kind", data["kind"], KINDS)
        return KINDS[data["kind"]] | data

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for style, keys in _OWN_KEYS.items():
            for key in keys if style != self.style else ():
                if getattr(self, key) != Rivals.model_fields[key].default:
                    raise ValueError(
                        f"{key} is for the style {style}, and this is a {self.style}. Remove it."
                    )
        if (self.fewest_kamis or 0) > self.kamis:
            raise ValueError(
                f"fewest_kamis is from 1 to kamis, which is {self.kamis}, not {self.fewest_kamis}."
            )
        return self

    @property
    def sizes(self) -> list[int]:
        """The kamis of each account. Each has the same fraction of those of the one before."""
        if self.fewest_kamis is None:
            return [self.kamis] * self.accounts
        return [round(size) for size in np.geomspace(self.kamis, self.fewest_kamis, self.accounts).tolist()]
