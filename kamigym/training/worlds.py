"""The worlds that the learners train in."""

from typing import Any

import numpy as np

from kamigym.envs.vector import SimVectorEnv
from kamigym.envs.vector_parallel import SharedVectorEnv
from kamigym.errors import ConfigError
from kamigym.sim.repeat_waits import RepeatingWaits
from kamigym.sim.settings import Settings
from kamigym.training.options import Options
from kamigym.world.scenarios.scenario import Scenario
from kamigym.world.snapshots.snapshot import find_snapshot

_COOKIE_STICKS = 11304
_OWN_WORLDS, _OTHER_WORLDS = 24, 48


class WatchingEnvs(SimVectorEnv):
    """For the v0 spaces, which have no `watch`."""

    _batch_class = RepeatingWaits


def _with_food(scenario: Scenario, meals_per_kami: float) -> Scenario:
    items = {item: count for item, count in scenario.party.items.items() if item != _COOKIE_STICKS}
    meals = round(meals_per_kami * scenario.party.kamis)
    return scenario.replace(party={"items": items | ({_COOKIE_STICKS: meals} if meals else {})})


def _another_world(scenario: Scenario, random: np.random.Generator) -> Scenario:
    """Each trait is the scenario's own about half of the time."""
    level = int(random.integers(1, 50))
    musu = scenario.pool.musu * np.exp(random.uniform(np.log(1 / 12), np.log(1.5)))
    decision_eth = random.choice(["0", "0.00000002", "0.0000001", "0.0000002"])
    changes: list[tuple[str, dict[str, Any]]] = [
        ("party", {"kamis": int(random.choice([4, 6, 8, 8, 14, 20, 30, 47]))}),
        ("party", {"level": (1, 1) if level < 12 else (level - 5, level + 5)}),
        ("party", {"builds": ("guardian", "enlightened", "harvester")}),
        ("pool", {"musu": int(np.clip(musu, 1000, 10**12))}),
        ("market", {"shop_prices": dict.fromkeys(scenario.market.shop_prices, random.choice([0.125, 1.0]))}),
        ("money", {"inference_eth_per_step": decision_eth}),
    ]
    for section, change in changes:
        scenario = scenario.replace(**{section: change}) if random.random() < 0.5 else scenario
    return scenario


def scenarios_for(settings: Settings, options: Options, seed: int) -> list[Any]:
    """Those that the worlds take in turn. A snapshot is played as it is."""
    if options.scouts and (find_snapshot(settings.scenario) or not Scenario.load(settings.scenario).drift):
        raise ConfigError(
            "scouts starts only on a rich node, and this world has none. Pass --scenario drift."
        )
    if find_snapshot(settings.scenario) or not (options.varied_meals or options.varied_worlds):
        return [settings.scenario]
    own, random = Scenario.load(settings.scenario), np.random.default_rng(seed)
    scenarios = [own] * _OWN_WORLDS
    if options.varied_worlds:
        scenarios += [_another_world(own, random) for _ in range(_OTHER_WORLDS)]
    if options.varied_meals:  # a third start with none, and a third with any amount
        scenarios[1::3] = [_with_food(each, 0) for each in scenarios[1::3]]
        scenarios[2::3] = [
            _with_food(each, random.uniform(0, options.varied_meals)) for each in scenarios[2::3]
        ]
    return [scenarios[number] for number in random.permutation(len(scenarios))]


def make_worlds(keywords: dict[str, Any], scenarios: list[Any], count: int, players: int) -> SimVectorEnv:
    scenario = scenarios[0] if len(scenarios) == 1 else scenarios[:count]
    keywords = keywords | {"scenario": scenario, "obs_mode": "flat", "numeric_info": True, "threads": 1}
    if players > 1:
        return SharedVectorEnv(count, players, **keywords)
    return (WatchingEnvs if keywords.get("spaces", "v0") == "v0" else SimVectorEnv)(count, **keywords)
