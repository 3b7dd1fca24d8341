"""The facts that only a world's state shows."""

from collections import defaultdict

import numpy as np

from kamigym.bench.survey.actions import KAMI_INDICES
from kamigym.bench.survey.census import Census, Measures, ratio
from kamigym.bench.survey.harvests import OFF_NODE
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.shops import MAX_DECAY_PERIODS
from kamigym.sim.setup import Setup
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, BonusType, PriceRule, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World

_VIPP = 2
_PREDATOR_TREE = "Predator"


class WorldGauges:
    """`world` is a view, which the caller moves on between readings."""

    def __init__(self, setup: Setup, world: World) -> None:
        self._setup, self._world = setup, world
        self._before = self._harvest_terms()
        self._output, self._musu_gone, self._opening_musu = 0.0, 0.0, self._musu_held()
        self._lowest_cooldowns_s = np.full(len(world.kamis), np.inf)
        self._readings: dict[str, list[float]] = defaultdict(list)

    def is_in_crowd(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        in_crowd: np.ndarray = self._world.kamis["owner"][rows] >= len(self._world.ledgers)
        return in_crowd

    def places(self) -> np.ndarray:
        kamis, places = self._world.kamis, np.full(KAMI_INDICES, OFF_NODE, np.int32)
        rows = np.flatnonzero(self.is_in_crowd() & (kamis["state"] == State.HARVESTING))
        places[kamis["index"][rows]] = kamis["node"][rows]
        return places

    def read(self, calls: np.ndarray) -> None:
        """`calls` are the rivals' since the last reading."""
        rules = self._setup.catalog_in(self._world).rules
        self._read_output(rules, calls)
        self._read_swaps(rules, calls)
        self._read_pools(rules)
        self._read_shops(rules)
        cooldowns_s = rules.cooldown_s + self._world.kamis["bonus"][:, BonusType.STND_COOLDOWN_SHIFT]
        np.minimum(self._lowest_cooldowns_s, cooldowns_s, out=self._lowest_cooldowns_s)

    def _harvest_terms(self) -> dict[str, np.ndarray]:
        names = "xp", "level", "state", "tax_bps", "taxer", "node"
        return {name: self._world.kamis[name].copy() for name in names}

    def _musu_held(self) -> int:
        return int(np.maximum(self._world.inventory[:, self._setup.catalog.rules.musu], 0).sum())

    def _read_output(self, rules: Rules, calls: np.ndarray) -> None:
        """A kami gains a point of experience for each unit that its owner is paid, after tax."""
        before, after = self._before, self._harvest_terms()
        self._before, paid = after, (after["xp"] - before["xp"]).astype(float)
        costs_xp = rules.levels["cost_xp"]
        for row in np.flatnonzero(after["level"] > before["level"]):
            paid[row] += costs_xp.take(range(before["level"][row], after["level"][row]), mode="clip").sum()
        uses = calls["verb"] == Verb.USE_ITEM
        np.subtract.at(paid, calls["kamis"][uses, 0], rules.items["xp"][calls["items"][uses, 0]])
        rows = np.flatnonzero((paid != 0) & self.is_in_crowd())
        was_harvesting = before["state"][rows] == State.HARVESTING
        tax_bps, taxers, nodes = (
            np.where(was_harvesting, before[name][rows], after[name][rows])
            for name in ("tax_bps", "taxer", "node")
        )
        taxes = paid[rows] * tax_bps / (BASIS_POINTS - tax_bps)
        self._output += paid[rows].sum() + taxes.sum()
        self._musu_gone += taxes[(taxers == NONE) & (rules.nodes["item"][nodes] == rules.musu)].sum()

    def _read_swaps(self, rules: Rules, calls: np.ndarray) -> None:
        """MUSU that is swapped still exists. The reserves cannot tell how much: outsiders move them too."""
        swaps = calls["verb"] == Verb.SWAP
        moved = calls["amounts"][swaps, :2] * (calls["items"][swaps, :2] == rules.musu)
        self._musu_gone += moved[:, 0].sum() - moved[:, 1].sum()  # a rival asks for exactly what it gets

    def _read_pools(self, rules: Rules) -> None:
        for items, reserves in zip(rules.pools["items"].tolist(), self._world.pools["reserves"], strict=True):
            if rules.musu in items and reserves.all():
                side = items.index(rules.musu)
                musu, price, other = reserves[side], reserves[side] / reserves[1 - side], items[1 - side]
                if other == rules.ether_shard:
                    self._readings["eth_pool_musu"].append(musu)
                    self._readings["musu_per_shard"].append(price)
                elif rules.items["index"][other] == _VIPP:
                    self._readings["musu_per_vipp"].append(price)

    def _read_shops(self, rules: Rules) -> None:
        items = rules.listings["item"]
        is_food = (rules.items["health"][items] > 0) & ~rules.items["revives"][items]
        rows = np.flatnonzero(is_food & (rules.listings["buy"] == PriceRule.GDA))
        listings, states = rules.listings[rows], self._world.listings[rows]
        periods = (self._world.now - states["started_at"]) / listings["period_s"]
        periods = np.minimum(periods - states["sold"] / listings["rate"], MAX_DECAY_PERIODS)
        prices = listings["price"] * np.exp(listings["ln_decay"] * periods)
        if len(rows):  # an event may scale a listing, so the list price is that of the first rules
            list_prices = self._setup.catalog.rules.listings["price"][rows]
            self._readings["food_price_over_list"].append((prices / list_prices).mean())

    def measures(self, census: Census, days: float) -> Measures:
        kamis = self._world.kamis
        rows = np.flatnonzero(self.is_in_crowd() & census.is_active[kamis["index"]])
        skills, ruleset = self._world.skills[rows], self._setup.catalog.ruleset
        predators = rows[skills[:, [skill.tree == _PREDATOR_TREE for skill in ruleset.skills]].any(axis=1)]
        killers = np.repeat(rows, census.kills[kamis["index"][rows]])  # once for each kill
        measures: Measures = {name: float(np.mean(values)) for name, values in self._readings.items()}
        if len(predators):
            measures["fastest_predator_cooldown"] = max(0, int(self._lowest_cooldowns_s[predators].min()))
        if len(killers):
            shifts = kamis["bonus"][killers, BonusType.ATK_THRESHOLD_SHIFT]
            measures["good_predator_violence"] = float(np.median(kamis["violence"][killers]))
            measures["good_predator_threshold_shift"] = float(np.median(shifts))
        return measures | {
            "predator_kami_share": ratio(len(predators), len(rows)),
            "skill_points_per_kami": ratio(
                skills.sum(axis=0) @ self._setup.catalog.rules.skills["cost"], len(rows)
            ),
            "world_output_per_day": ratio(self._output, days),
            "output_per_kami_day": ratio(self._output, days * census.is_active.sum()),
            "musu_stock_growth_per_day": ratio(
                self._musu_held() - self._opening_musu + self._musu_gone, days
            ),
            "gas_price": int(self._setup.tariff.gas_price_wei),
        }
