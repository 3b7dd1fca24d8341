"""Everything that the worlds of one env share."""

import functools
from dataclasses import dataclass, replace
from math import isqrt
from typing import Any, Self

import numpy as np

from kamigym.engine.derive import derive
from kamigym.errors import ConfigError
from kamigym.meter import books
from kamigym.meter.tariff import Tariff, make_tariff
from kamigym.population.crowd import Crowd, make_crowd
from kamigym.population.dealing import active_accounts, deal_groups, furnished
from kamigym.sim.settings import Settings
from kamigym.spaces.layouts import Layout
from kamigym.units import DAY_S
from kamigym.world.rules.catalog import Catalog, bundled_catalog
from kamigym.world.scenarios.drift import patches_of
from kamigym.world.scenarios.events import Era, eras_of
from kamigym.world.scenarios.scenario import Scenario
from kamigym.world.scenarios.values import to_wei
from kamigym.world.snapshots.snapshot import find_snapshot, load_snapshot
from kamigym.world.state.core_rows import to_name, to_words
from kamigym.world.state.offchain import PARTY_SLOTS
from kamigym.world.state.world import INTENTIONS, SPARE_ROWS, World

FIRST_DAY_AT = 1_798_156_800  # 2026-12-25
NEVER_S = 2**60
LOGGED_KILLS = 2048  # about ten days of the live game
_OWNERS, _OPERATORS = 0xA << 156, 0xB << 156  # made-up addresses, plus the account's number


def log_sizes(calls: int) -> dict[str, int]:
    return {"rival_calls": calls, "kills": LOGGED_KILLS}


@dataclass(frozen=True)
class Setup:
    settings: Settings
    scenario: Scenario
    catalog: Catalog
    tariff: Tariff
    crowd: Crowd
    template: World
    eras: tuple[Era, ...]
    patches: tuple[Catalog, ...]

    @classmethod
    def build(cls, settings: Settings, agents: int = 1) -> Self:
        snapshot = find_snapshot(settings.scenario)
        if snapshot and agents > 1:
            raise ConfigError("A snapshot has one player. For several, use a scenario.")
        if settings.habits is not None and not snapshot:
            raise ConfigError(
                "habits are for the accounts of a snapshot, and this scenario is none. Leave them out: "
                "on a chain, the scenario itself gives the other accounts their habits."
            )
        habits = "default" if settings.habits is None else settings.habits
        scenario = Scenario.load(habits if snapshot else settings.scenario)
        catalog = bundled_catalog(scenario.ruleset)
        scenario.check_room_for(agents)
        setup = cls.of(settings, scenario, catalog, _empty_world(scenario, catalog, agents, settings))
        if snapshot:
            return setup.opening(*load_snapshot(snapshot))
        setup.template.ends_at = FIRST_DAY_AT + setup.horizon_s
        return setup

    @classmethod
    def of(cls, settings: Settings, scenario: Scenario, catalog: Catalog, template: World) -> Self:
        is_marked, rewards_quests = settings.valuation == "marked", settings.objective == "quests"
        tariff = make_tariff(scenario.money, marked=is_marked, rewards_quests=rewards_quests)
        eras = eras_of(scenario, catalog)
        crowd = make_crowd(scenario, catalog, eras, settings.rivals, len(template.ledgers))
        return cls(
            settings, scenario, catalog, tariff, crowd, template, eras, patches_of(scenario.drift, catalog)
        )

    def with_scenario(self, scenario: Any) -> Self:
        """The same keywords, agents and log, for another scenario."""
        habits = self.settings.habits if find_snapshot(scenario) else None
        setup = self.build(
            replace(self.settings, scenario=scenario, habits=habits), len(self.template.ledgers)
        )
        return setup.logging(calls) if (calls := len(self.template.rival_calls)) else setup

    @property
    def layout(self) -> Layout:
        return self.settings.layout

    @functools.cached_property
    def rules_block(self) -> np.ndarray:
        """The rules of every era or patch, one after another."""
        later = *(era.catalog for era in self.eras), *self.patches
        return _joined_rules(self.catalog, *later) if later else self.catalog.rules.block

    def catalog_in(self, world: World) -> Catalog:
        if not world.rules_offset:
            return self.catalog
        return self.patches[world.drift["patch"] - 1] if self.patches else self.eras[world.era - 1].catalog

    def published_in(self, world: World) -> Catalog:
        """What players are told the rules are."""
        return bundled_catalog(self.scenario.ruleset) if world.drift["hides"] else self.catalog_in(world)

    @property
    def ruleset_fingerprint(self) -> str:
        return self.published_in(self.template).ruleset.fingerprint_for(self.layout.verb_set)

    @property
    def horizon_s(self) -> int:
        days = self.settings.horizon_days
        return NEVER_S if days is None else round(days * DAY_S)

    @property
    def is_fixed(self) -> bool:
        """Whether every seed gives the same players."""
        return bool(self.template.accounts_registered)

    def opening(self, world: World, catalog: Catalog, *, as_it_is: bool = False) -> Self:
        """A setup whose episodes begin in a chain's world, with new books. Only the wallets are kept."""
        derive(world, catalog.rules)
        setup = self.around(world, catalog, as_it_is=as_it_is)
        template = setup.template
        wallets = template.ledgers[["operator_wei", "owner_wei"]].tolist()
        template.clear("ledgers", "agents", "transaction_counts", "views", "quests_rewarded")
        template.ledgers[["operator_wei", "owner_wei"]] = wallets
        template.ledgers["account"] = range(len(wallets))
        template.ends_at = template.now + self.horizon_s
        books.open_books(template, catalog.rules)
        return setup

    def around(self, world: World, catalog: Catalog, *, as_it_is: bool = False) -> Self:
        """Like `starting_from`, for a chain's world: each other account with a kami gets a rival's mind.

        If habits are dealt by size, only the active ones do. The world then also gets supplies and
        outsiders, unless `as_it_is`.
        """
        has_farmers, is_dealt = self.scenario.has_farmers, self.scenario.is_dealt_by_size
        owners = active_accounts(world) if is_dealt else np.unique(world.kamis["owner"])
        players = [
            row for row in owners[owners >= len(world.ledgers)].tolist() if world.accounts[row]["registered"]
        ]
        has_habits = len(self.crowd.groups) > 1
        if is_dealt and not as_it_is:
            crowd = make_crowd(self.scenario, catalog, (), None, len(world.ledgers))
            world, outsiders = furnished(world, catalog, crowd, players)
            players += outsiders
        world = world.resized(catalog, minds=len(players) * has_habits, chores=len(world.kamis) * has_farmers)
        party_kamis = int(((world.kamis["owner"] >= 0) & (world.kamis["owner"] < len(world.ledgers))).sum())
        if caches := _cache_rows(self.settings, catalog, 4 * party_kamis):  # whose rows are scattered
            world = world.resized(catalog, **caches)
        world.minds["account"] = players[: len(world.minds)]
        world.accounts_registered = max(world.accounts_registered, 1)
        world.kami_room = 0  # it has no blank rows, so mints draw on the pool, as they now do on Yominet
        return self.seen_in(world, catalog)

    def logging(self, calls: int) -> Self:
        """A setup whose worlds keep this many of the rivals' latest calls, and the latest kills."""
        return replace(self, template=self.template.resized(self.catalog, **log_sizes(calls)))

    def seen_in(self, world: World, catalog: Catalog) -> Self:
        """Like `starting_from`, for a player, who does not know what events are to come."""
        setup = replace(self, catalog=catalog, eras=(), patches=()).starting_from(world)
        setup.template.next_era_at = setup.template.rules_offset = setup.template.era = 0
        for name in ("due_at", "streams", "schedule", "slot", "patch"):
            setup.template.drift[name] = 0
        return setup

    @functools.cached_property
    def fingerprint(self) -> str:
        """Equal for setups that can take each other's worlds."""
        shapes = [getattr(self.template, name).shape for name in World.TABLES]
        prices = [
            getattr(self.tariff, name) for name in Tariff.SCALARS if name.endswith(("wei", "day", "step"))
        ]
        eras = [(after_s, catalog.ruleset.full_fingerprint, price) for after_s, catalog, price in self.eras]
        habits = self.crowd.groups.tolist(), self.crowd.shop_prices.tolist(), self.crowd.hourly_drift
        return repr(
            (self.catalog.ruleset.full_fingerprint, shapes, habits, prices, eras, self.scenario.drift)
        )

    def starting_from(self, world: World) -> Self:
        """A setup whose episodes all begin with what is public of `world`."""
        template = world.copy()
        accounts = template.minds["account"].copy()
        template.clear(*INTENTIONS, "seed", "random", "chance", "dealing", "price_drift", "drift_key")
        template.minds["account"] = accounts
        if self.scenario.is_dealt_by_size:
            deal_groups(template, self.crowd)
        return replace(self, template=template)


@functools.lru_cache(maxsize=4)  # scenarios that differ only in their players share tens of megabytes
def _joined_rules(*catalogs: Catalog) -> np.ndarray:
    return np.concatenate([catalog.rules.block for catalog in catalogs])


def _cache_rows(settings: Settings, catalog: Catalog, party_kamis: int) -> dict[str, Any]:
    if settings.spaces == "v0":
        return {}
    return {"members": party_kamis * (party_kamis > PARTY_SLOTS), "graves": len(catalog.rules.nodes)}


def _empty_world(scenario: Scenario, catalog: Catalog, agents: int, settings: Settings) -> World:
    accounts = scenario.account_count + agents - 1
    lists: dict[str, Any] = {name: rows * agents for name, rows in SPARE_ROWS.items()}
    lists["trades"] += len(scenario.market.offers)
    player_kamis = scenario.kami_count + (agents - 1) * scenario.party.kamis
    vendor = min(scenario.market.vendor_kamis, scenario.market_kamis)
    world = World.empty(
        catalog,
        accounts=accounts + scenario.market.dealers,
        kamis=player_kamis + scenario.market.dealer_kamis + scenario.market_kamis,
        agents=agents,
        minds=accounts - agents,
        chores=(player_kamis + scenario.market_kamis) * scenario.has_farmers,
        vendor=vendor,
        gacha=scenario.market_kamis + scenario.market.dealer_kamis + agents * scenario.party.kamis,
        **lists,
        **_cache_rows(settings, catalog, agents * scenario.party.kamis),
    )
    world.scouted_kamis, world.auctions_have_buyers = player_kamis, True
    world.now = FIRST_DAY_AT
    world.listings["started_at"] = FIRST_DAY_AT
    pool = scenario.pool
    world.pools[catalog.rules.cash_pool] = (pool.musu, pool.shards), isqrt(pool.musu * pool.shards)
    world.ledgers["operator_wei"] = to_wei(scenario.money.operator_eth)
    world.ledgers["owner_wei"] = to_wei(scenario.money.owner_eth)
    for row, account in enumerate(world.accounts):
        account["entity"] = to_words(_OWNERS + row + 1)
        account["operator"] = to_words(_OPERATORS + row + 1)
        others_name = f"rival-{row}" if row < accounts else f"dealer-{row}"
        account["name"] = to_name(others_name if row >= agents else f"agent_{row}" if agents > 1 else "agent")
    return world
