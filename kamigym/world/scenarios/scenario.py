"""Scenarios: what a seed draws a world from."""

import contextlib
import hashlib
import os
from collections.abc import Iterator, Mapping
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StrictInt, model_validator

from kamigym.ecs.ids import MAX_KAMI_INDEX
from kamigym.errors import ConfigError, unknown
from kamigym.files import Model, read_toml, user_path
from kamigym.units import GAS_PRICE_WEI, MAX_POOL_SHARDS, SHARD_WEI
from kamigym.world.rules.ruleset import ETHER_SHARD, RULESETS, bundled_ruleset
from kamigym.world.scenarios.builds import BUILDS, Build, check_build
from kamigym.world.scenarios.drift import Drift
from kamigym.world.scenarios.groups import MAX_ACCOUNTS, Party, PlayerGroup, Rivals
from kamigym.world.scenarios.values import (
    MAX_ETH,
    ONCE_EACH,
    Bill,
    Eth,
    Item,
    Multiple,
    Node,
    TradableItem,
    item_indices,
    to_wei,
    within,
)

FORMAT = 1
MAX_FILE_BYTES = 2**20
MAX_SNAPSHOT_BYTES = 2**27
MAX_WALLET_WEI = 2 * 10**18  # of a chain's wallet, the simulator holds this much
MAX_EVENTS = 32
_MOST_DEALERS = 5
_BUNDLED = resources.files(__package__) / "data"


class Money(Model):
    operator_eth: Eth = Decimal("0.02")
    owner_eth: Eth = Decimal(0)
    gas_price_wei: Annotated[StrictInt, within(0, 10**10)] = GAS_PRICE_WEI
    rent_eth_per_day: Bill = Decimal(0)
    inference_eth_per_step: Bill = Decimal(0)
    session_floor_eth: Eth | None = None
    """By default, what it takes to prepay stopping a full batch."""


class CashPool(Model):
    """The reserves of Yominet's pool on 2026-10-04."""

    musu: Annotated[StrictInt, within(1000, 10**12)] = 9_521_225
    shards: Annotated[StrictInt, within(1000, MAX_POOL_SHARDS)] = 15_827
    daily_drift: Annotated[float, within(0, 0.2)] = 0
    """The standard deviation of a day's change in the log of the price that traders hold the pool to."""
    drift_half_life_days: Annotated[float, within(1, 3650)] = 120


class Event(Model):
    """Each figure is a multiple of the one that the world starts with, and holds until another event."""

    day: Annotated[float, Field(gt=0, strict=True), within(0, 36_500)]
    musu_price: Multiple | None = None
    shop_prices: Multiple | None = None
    fertility: Multiple | None = None
    strain: Multiple | None = None
    rest_rate: Multiple | None = None
    kill_threshold: Multiple | None = None
    cooldown: Multiple | None = None
    node_yields: dict[Node, Multiple] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_dump(exclude={"day"}, exclude_defaults=True):
            raise ValueError(f"It changes nothing. Add one of: {', '.join([*Event.model_fields][1:])}.")
        return self


class Offer(Model):
    """A trade that a rival has open at the start: it sells the items, or with `buys` it pays for them."""

    item: TradableItem
    amount: Annotated[StrictInt, within(1, 10**5)] = 1
    musu: Annotated[StrictInt, within(1, 10**9)]
    buys: bool = False


class Market(Model):
    vendor_kamis: Annotated[StrictInt, within(0, 1000)] = 3
    gacha_kamis: Annotated[StrictInt, within(0, MAX_KAMI_INDEX)] = 3
    offers: Annotated[tuple[Offer, ...], Field(max_length=10)] = Field(
        [{"item": 1002, "amount": 10, "musu": 200}, {"item": 11302, "musu": 150}], validate_default=True
    )
    shop_prices: Annotated[dict[Item, Annotated[float, within(0.125, 1)]], ONCE_EACH] = {}  # noqa: RUF012
    """Where each opens, and where shoppers hold it, as a multiple of its list price."""
    kami_listings: Annotated[StrictInt, within(0, 1000)] = 0
    """How many kamis dealers have on the market, on average. With 0 there are no dealers."""

    @property
    def dealers(self) -> int:
        return min(self.kami_listings, _MOST_DEALERS)

    @property
    def dealer_kamis(self) -> int:
        """Each is on the market for half of the time."""
        return 2 * self.kami_listings


class Scenario(Model):
    """What a seed draws a world from. Its fields are the keys of a scenario file."""

    format: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    money: Money = Money()
    pool: CashPool = CashPool()
    party: Party = Party()
    market: Market = Field({}, validate_default=True)
    rivals: Annotated[tuple[Rivals, ...], Field(max_length=100)] = ()
    events: Annotated[tuple[Event, ...], Field(max_length=MAX_EVENTS)] = ()
    ruleset: Literal[RULESETS] = RULESETS[0]  # type: ignore[valid-type]
    builds: Annotated[dict[str, Build], Field(max_length=100)] = {}  # noqa: RUF012
    drift: Drift | None = None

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
        return self.party.kamis + sum(sum(group.sizes) for group in self.rivals)

    @property
    def has_farmers(self) -> bool:
        return any(group.style == "farmer" for group in self.rivals)

    @property
    def is_dealt_by_size(self) -> bool:
        """How accounts that it did not draw get its habits. Otherwise each episode guesses them."""
        return any(group.style not in ("harvester", "predator") for group in self.rivals)

    @property
    def market_kamis(self) -> int:
        """As many as it asks for and the game has indices for."""
        room = MAX_KAMI_INDEX - self.kami_count - self.market.dealer_kamis
        return min(self.market.vendor_kamis + self.market.gacha_kamis, room)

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
            kamis + self.market.dealer_kamis > MAX_KAMI_INDEX
            or self.account_count + self.market.dealers + agents - 1 > MAX_ACCOUNTS
            or self.most_shards(agents) > MAX_POOL_SHARDS
        ):
            raise ConfigError(
                f"A world holds at most {MAX_KAMI_INDEX:,} kamis, {MAX_ACCOUNTS:,} accounts and "
                f"{MAX_POOL_SHARDS:,} Ether Shards. Use fewer than {agents} agents, or a smaller scenario."
            )

    def _named_items(self) -> Iterator[tuple[str, int]]:
        for key, group in self._groups().items():
            yield from ((f"{key}.items", item) for item in group.items)
        yield from (("market.offers", offer.item) for offer in self.market.offers)

    def _groups(self) -> dict[str, PlayerGroup]:
        return {"party": self.party, **{f"rivals[{place}]": group for place, group in enumerate(self.rivals)}}

    @model_validator(mode="after")
    def _keeps_to_its_ruleset(self) -> Self:
        ruleset, builds = bundled_ruleset(self.ruleset), BUILDS | self.builds
        for name, build in self.builds.items():
            check_build(name, build, self.ruleset)
        for key, group in self._groups().items():
            for name in (name for name in group.builds if name not in builds):
                raise ValueError(f"in {key}.builds: {unknown('build', name, builds)}")
        for key, item in self._named_items():
            if item not in item_indices(self.ruleset).values():
                raise ValueError(
                    f'in {key}: Item {item} needs a newer catalog. Set ruleset = "{RULESETS[-1]}".'
                )
        moving = {each.item for each in ruleset.listings if each.buy and each.buy.type == "GDA"}
        names = {index: name for name, index in item_indices(self.ruleset).items()}
        for item in self.market.shop_prices.keys() - moving:
            raise ValueError(
                f"in market.shop_prices: No shop sells {names.get(item, item)} at a moving price. "
                f"Choose among: {', '.join(names[index] for index in sorted(moving))}."
            )
        return self

    @model_validator(mode="after")
    def _fits(self) -> Self:
        kamis, accounts = self.kami_count + self.market.dealer_kamis, self.account_count + self.market.dealers
        if kamis > MAX_KAMI_INDEX or accounts > MAX_ACCOUNTS:
            raise ValueError(
                f"A world holds at most {MAX_KAMI_INDEX:,} kamis and {MAX_ACCOUNTS:,} accounts, not "
                f"{kamis:,} and {accounts:,}. Lower the rivals' kamis or accounts."
            )
        if self.drift and self.events:
            raise ValueError("Both drift and events change the rules. Remove one of them.")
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
