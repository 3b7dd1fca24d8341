"""Scenarios: what a seed draws a world from."""

import contextlib
import functools
import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, model_validator

from kamigym.ecs.ids import MAX_KAMI_INDEX
from kamigym.errors import ConfigError, unknown
from kamigym.files import Model, read_toml, user_path
from kamigym.units import GAS_PRICE_WEI, MAX_POOL_SHARDS, SHARD_WEI
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU, bundled_ruleset
from kamigym.world.scenarios.builds import BUILDS
from kamigym.world.scenarios.rival_presets import KINDS, STYLES

FORMAT = 1
MAX_FILE_BYTES = 2**20
MAX_SNAPSHOT_BYTES = 2**27
MAX_ETH = 9
MAX_WALLET_WEI = 2 * 10**18  # of a chain's wallet, the simulator holds this much
MAX_ACCOUNTS = 10_000
MAX_EVENTS = 32
_BUNDLED = resources.files(__package__) / "data"


def _both_ends(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return value, value
    if len(value) != 2:
        raise ValueError(f"A range is [lowest, highest] or one number, not {value}.")
    return value


def _in_order(ends: tuple[Any, Any]) -> tuple[Any, Any]:
    if ends[0] > ends[1]:
        raise ValueError(f"A range is [lowest, highest], not {list(ends)}.")
    return ends


def _known_build(name: str) -> str:
    if name not in BUILDS:
        raise unknown("build", name, BUILDS)
    return name


def _known_room(index: int) -> int:
    rooms = [room.index for room in bundled_ruleset().rooms]
    if index not in rooms:
        raise unknown("room", index, rooms)
    return index


def _known_node(key: Any) -> int:
    nodes = [node.index for node in bundled_ruleset().nodes]
    if not str(key).isdecimal() or int(key) not in nodes:
        raise unknown("node", key, nodes)
    return int(key)


@functools.cache
def _item_indices() -> dict[str, int]:
    return {item.name: item.index for item in bundled_ruleset().items}


def _item_index(key: Any) -> int:
    """An item is named by its index or by its name."""
    indices = _item_indices()
    index = int(key) if str(key).isdecimal() else indices.get(key)
    if index not in indices.values():
        raise unknown("item", key, indices)
    return int(index or 0)


def _once_each(items: Any) -> Any:
    counts = Counter(map(_item_index, items) if isinstance(items, dict) else ())
    for index in (index for index, count in counts.items() if count > 1):
        warnings.warn(f"A scenario names item {index} twice. Only the last amount counts.", stacklevel=2)
    return items


def _tradable(index: int) -> int:
    item = next(item for item in bundled_ruleset().items if item.index == index)
    if index == MUSU or "NOT_TRADABLE" in item.flags:
        raise ValueError(f"{item.name} cannot be traded for MUSU. Offer another item.")
    return index


_RANGE = BeforeValidator(_both_ends), AfterValidator(_in_order)
_Level = Annotated[StrictInt, Field(ge=1, le=150)]
_Minutes = Annotated[float, Field(ge=1, le=100_000)]
_Fraction = Annotated[float, Field(ge=0, le=1)]
_Multiple = Annotated[float, Field(ge=0.1, le=10, strict=True)]
_Eth = Annotated[Decimal, Field(ge=0, le=MAX_ETH, decimal_places=18)]
_Bill = Annotated[Decimal, Field(ge=0, le=Decimal("0.01"), decimal_places=18)]
_Items = dict[Annotated[int, BeforeValidator(_item_index)], Annotated[StrictInt, Field(ge=0, le=10**12)]]


def to_wei(eth: Decimal) -> int:
    return int(eth * 10**18)


class Money(Model):
    operator_eth: _Eth = Decimal("0.02")
    owner_eth: _Eth = Decimal(0)
    gas_price_wei: Annotated[StrictInt, Field(ge=0, le=10**10)] = GAS_PRICE_WEI
    rent_eth_per_day: _Bill = Decimal(0)
    inference_eth_per_step: _Bill = Decimal(0)
    session_floor_eth: _Eth | None = None
    """By default, what it takes to prepay stopping a full batch."""


class CashPool(Model):
    """The reserves of Yominet's pool on 2026-10-04."""

    musu: Annotated[StrictInt, Field(ge=1000, le=10**12)] = 9_521_225
    shards: Annotated[StrictInt, Field(ge=1000, le=MAX_POOL_SHARDS)] = 15_827


class Party(Model):
    kamis: Annotated[StrictInt, Field(ge=0, le=1000)] = 10
    level: Annotated[tuple[_Level, _Level], *_RANGE] = (42, 56)
    builds: Annotated[tuple[Annotated[str, AfterValidator(_known_build)], ...], Field(min_length=1)] = (
        "guardian",
        "enlightened",
        "harvester",
    )
    best_of: Annotated[StrictInt, Field(ge=1, le=100)] = 4
    """Players keep their better kamis: each is the best of this many random sets of traits."""
    rooms: Annotated[tuple[Annotated[StrictInt, AfterValidator(_known_room)], ...], Field(min_length=1)] = (
        *(5, 9, 10, 12, 25, 26, 32, 33, 34, 37, 56),
    )
    items: Annotated[_Items, BeforeValidator(_once_each)] = {1: 2000, 11304: 10, 11301: 10, 11001: 5}  # noqa: RUF012


class Rivals(Party):
    kind: str | None = None
    style: Literal[STYLES] = "harvester"  # type: ignore[valid-type]
    accounts: Annotated[StrictInt, Field(ge=1, le=MAX_ACCOUNTS)] = 1
    visit_minutes: Annotated[tuple[_Minutes, _Minutes], *_RANGE] = (60, 240)
    harvest_minutes: Annotated[tuple[_Minutes, _Minutes], *_RANGE] = (60, 240)
    stop_at_health: Annotated[tuple[_Fraction, _Fraction], *_RANGE] = (0.4, 0.7)
    feed_chance: _Fraction = 0.3
    collect_chance: _Fraction = 0.1
    scouts: Annotated[StrictInt, Field(ge=1, le=1000)] = 8
    forget_chance: _Fraction = 0
    eth: _Eth = Decimal(1)
    trade_chance: _Fraction = 0
    patience: _Fraction = 0.03
    imitation: _Fraction = 0
    stalks: bool = False

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_kind(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("kind") is None:
            return data
        if str(data["kind"]) not in KINDS:
            raise unknown("kind", data["kind"], KINDS)
        return KINDS[data["kind"]] | data


class Event(Model):
    """Each figure is a multiple of the one that the world starts with, and holds until another event."""

    day: Annotated[float, Field(gt=0, le=36_500, strict=True)]
    musu_price: _Multiple | None = None
    shop_prices: _Multiple | None = None
    fertility: _Multiple | None = None
    strain: _Multiple | None = None
    rest_rate: _Multiple | None = None
    kill_threshold: _Multiple | None = None
    cooldown: _Multiple | None = None
    node_yields: dict[Annotated[int, BeforeValidator(_known_node)], _Multiple] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_dump(exclude={"day"}, exclude_defaults=True):
            raise ValueError(f"It changes nothing. Add one of: {', '.join([*Event.model_fields][1:])}.")
        return self


class Offer(Model):
    """A trade that a rival has open at the start: it sells the items, or with `buys` it pays for them."""

    item: Annotated[int, BeforeValidator(_item_index), AfterValidator(_tradable)]
    amount: Annotated[StrictInt, Field(ge=1, le=10**5)] = 1
    musu: Annotated[StrictInt, Field(ge=1, le=10**9)]
    buys: bool = False


class Market(Model):
    vendor_kamis: Annotated[StrictInt, Field(ge=0, le=1000)] = 3
    gacha_kamis: Annotated[StrictInt, Field(ge=0, le=MAX_KAMI_INDEX)] = 3
    offers: Annotated[tuple[Offer, ...], Field(max_length=10)] = Field(
        [{"item": 1002, "amount": 10, "musu": 200}, {"item": 11302, "musu": 150}], validate_default=True
    )


class Scenario(Model):
    """What a seed draws a world from. Its fields are the keys of a scenario file."""

    format: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    money: Money = Money()
    pool: CashPool = CashPool()
    party: Party = Party()
    market: Market = Field({}, validate_default=True)
    rivals: Annotated[tuple[Rivals, ...], Field(max_length=100)] = ()
    events: Annotated[tuple[Event, ...], Field(max_length=MAX_EVENTS)] = ()

    @classmethod
    def load(cls, source: "str | os.PathLike[str] | Mapping[str, Any] | Scenario") -> "Scenario":
        """From a bundled name, the path of a TOML file, or a dict with such a file's keys."""
        if isinstance(source, Scenario):
            return cls.parse(source.model_dump(warnings=False), "scenario")  # `model_copy` checks nothing
        if isinstance(source, Mapping):
            return cls.parse(_plain(source), "scenario")
        return cls.parse(read_toml(_path_of(source), FORMAT, MAX_FILE_BYTES, "scenario"), str(source))

    def replace(self, **changes: Any) -> "Scenario":
        """A copy with other values. Of a section such as `party`, give only the keys that change."""
        sections = dict(self)
        for name, change in changes.items():
            is_part = isinstance(change, Mapping) and isinstance(sections.get(name), Model)
            sections[name] = dict(sections[name]) | dict(change) if is_part else change
        return self.load(sections)

    @property
    def account_count(self) -> int:
        return 1 + sum(group.accounts for group in self.rivals)

    @property
    def kami_count(self) -> int:
        return self.party.kamis + sum(group.accounts * group.kamis for group in self.rivals)

    @property
    def market_kamis(self) -> int:
        """As many as it asks for and the game has indices for."""
        return min(self.market.vendor_kamis + self.market.gacha_kamis, MAX_KAMI_INDEX - self.kami_count)

    def most_shards(self, agents: int = 1) -> int:
        """All that can reach the pool, which takes in more when MUSU gets dearer."""
        shards = self.pool.shards + agents * self.party.items.get(ETHER_SHARD, 0)
        shards += sum(offer.amount for offer in self.market.offers if offer.item == ETHER_SHARD)
        traders = [group for group in self.rivals if group.trade_chance]
        shards += sum(group.accounts * group.items.get(ETHER_SHARD, 0) for group in traders)
        return round(shards * max([1, *(event.musu_price or 1 for event in self.events)]) ** 0.5)

    def check_room_for(self, agents: int) -> None:
        """Each gets a party, so the limits that hold with one may not hold with all."""
        kamis = self.kami_count + self.market_kamis + (agents - 1) * self.party.kamis
        if (
            kamis > MAX_KAMI_INDEX
            or self.account_count + agents - 1 > MAX_ACCOUNTS
            or self.most_shards(agents) > MAX_POOL_SHARDS
        ):
            raise ConfigError(
                f"A world holds at most {MAX_KAMI_INDEX:,} kamis, {MAX_ACCOUNTS:,} accounts and "
                f"{MAX_POOL_SHARDS:,} Ether Shards. Use fewer than {agents} agents, or a smaller scenario."
            )

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.kami_count > MAX_KAMI_INDEX or self.account_count > MAX_ACCOUNTS:
            raise ValueError(f"A world holds at most {MAX_KAMI_INDEX:,} kamis and {MAX_ACCOUNTS:,} accounts.")
        if self.market.offers not in ((), Market.model_validate({}).offers) and not self.rivals:
            raise ValueError("Offers are made by rivals. Add a [[rivals]] group, or remove market.offers.")
        wallets_wei = to_wei(self.money.operator_eth + self.money.owner_eth)
        shards = self.most_shards()
        if shards > MAX_POOL_SHARDS:
            raise ValueError(
                f"The pool, the party and the rivals who trade hold at most {MAX_POOL_SHARDS:,} Ether Shards "
                "together, and fewer if an event raises the price of MUSU."
            )
        if wallets_wei > MAX_ETH * 10**18 or wallets_wei + shards * SHARD_WEI > 92 * 10**17:
            raise ValueError(
                f"The simulator holds {MAX_ETH} ETH in wallets, and 9.2 with all Ether Shards. Use less."
            )
        return self


def bundled_scenarios() -> list[str]:
    return sorted(path.name.removesuffix(".toml") for path in _BUNDLED.iterdir())


def pinned(name: Any) -> tuple[str, str]:
    """A scenario's name or absolute path, and for a file the SHA-256 of its bytes."""
    if name in bundled_scenarios() or not name or not os.path.isfile(path := user_path(name)):  # noqa: PTH113
        return str(name), ""
    with contextlib.suppress(OSError), path.open("rb") as file:  # loading it will name the fault
        return str(path.resolve()), hashlib.sha256(file.read(MAX_SNAPSHOT_BYTES)).hexdigest()
    return str(name), ""


def _plain(value: Any, key: Any = "") -> Any:
    """As a file would hold it: with no NumPy types, and ETH in whole wei."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each, key) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return round(value, 18) if isinstance(value, float) and "eth" in str(key).split("_") else value


def _path_of(name: Any) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise ConfigError(
            f"scenario must be a path, a Scenario, a dict or one of {', '.join(bundled_scenarios())}, "
            f"not {name!r}."
        )
    if name in bundled_scenarios():
        return Path(str(_BUNDLED / f"{name}.toml"))
    if not name or not ((path := user_path(name)).suffix or os.path.isfile(path)):  # noqa: PTH113 (never raises)
        raise unknown("scenario", str(name), [*bundled_scenarios(), "the path of a TOML file or a snapshot"])
    return path
