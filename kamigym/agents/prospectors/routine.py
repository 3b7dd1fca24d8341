"""What every prospector does: rest, find the rich node, harvest there, and feed while it stays rich."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kamigym.agents.scripted import FOR_DISTRICT, choose_all, styles_of
from kamigym.agents.scripted_kernel import WORTHWHILE_MEAL
from kamigym.agents.simple import table_rows
from kamigym.errors import ConfigError
from kamigym.spaces import table
from kamigym.spaces.layouts import CORE_V1
from kamigym.spaces.tour import RICH, has_stamina_for
from kamigym.world.state.offchain import KAMI_ITEM_SLOTS, PARTY_SLOTS

STAY = 0  # a goal that names no node
_ACTIONS = CORE_V1.actions
_START, _TO_SHOP, _TO_BEST = (
    _ACTIONS[entry] for entry in (("batch", "start_ready"), ("travel", "shop"), ("travel", "best"))
)
_SHORT_WAIT, _WAIT, _WATCH = (_ACTIONS[entry] for entry in (("wait", 600), ("wait", 3600), ("watch", 3600)))
_MEALS = table.USE_ITEM + KAMI_ITEM_SLOTS * np.arange(PARTY_SLOTS)
_SECONDS = np.array([entry[1] if entry[0] in ("wait", "watch") else 0 for entry in CORE_V1.entries])
_IS_URGENT = _SECONDS == 0
_IS_URGENT[[_ACTIONS["batch", "start_rested"], _TO_BEST]] = False
_MUSU_FOR_FOOD = 5000
_LAST_SHOPPING_H, _LAST_SEARCH_H = 72, 8
_STYLE = styles_of([FOR_DISTRICT])
# The party stays together, and eats only where that keeps its multiplier.
_STYLE["start_quorum"], _STYLE["feed_before_h"], _STYLE["watch_health"] = 1, np.inf, 0


@dataclass(frozen=True)
class Habits:
    """The defaults lie between what `benchmarks/tune_prospectors.py` finds for a tour and for `informed`.

    Each may be an array, with a row for each world.
    """

    safe_health: Any = 0.015
    """This and the next two are `scripted`'s."""
    safety_margin: Any = -0.04
    stop_all_within_h: Any = 0.3
    sets_out_health: Any = 0.7
    """It looks for the rich node once the party has this much."""
    meal_share: Any = 0.8
    """On a rich node it feeds a kami that lacks this share of a meal."""
    fewest_meals: Any = 25
    """With fewer it goes shopping, and buys up to `most_meals` while one costs under `meal_musu`."""
    most_meals: Any = 120
    meal_musu: Any = 100


def read(observations: Any, masks: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Flat observations, the same in game units, and the masks."""
    flat, legal = table_rows(observations, masks)
    if flat.shape[1] != CORE_V1.feature_count:
        raise ConfigError('This agent plays the core verbs in v1. Pass spaces="v1", or --spaces v1.')
    return flat, CORE_V1.in_units(flat), legal


def is_searching(seen: np.ndarray, habits: Habits) -> np.ndarray:
    """For each world, whether the party is ready for a rich node and does not stand on one."""
    totals = seen["totals"][:, 0]
    is_ready = (totals["harvesting"] == 0) & (totals["resting_health"] >= habits.sets_out_health)
    return is_ready & (seen["here"]["multiplier"][:, 0] < RICH)


def _styles(count: int, habits: Habits) -> np.ndarray:
    styles = _STYLE.repeat(count)
    for name in ("safe_health", "safety_margin", "stop_all_within_h"):
        styles[name] = getattr(habits, name)
    return styles


def _meal(seen: np.ndarray, legal: np.ndarray, habits: Habits) -> np.ndarray:
    """The action that feeds a hungry kami, or 0."""
    party, restores = seen["party"], seen["inventory"]["restores"][:, 0]
    lacking = (1 - party["health"]) * party["max_health"] * legal[:, _MEALS]
    is_hungry = (lacking.max(axis=1) >= habits.meal_share * restores) & (restores >= WORTHWHILE_MEAL)
    return _MEALS[lacking.argmax(axis=1)] * is_hungry


def _shopping(seen: np.ndarray, legal: np.ndarray, habits: Habits) -> np.ndarray:
    """The action that buys meals or goes for them, or 0."""
    rows, account, food = np.arange(len(seen)), seen["account"][:, 0], seen["inventory"][:, 0]
    meals = food["count"] * (food["restores"] >= WORTHWHILE_MEAL)
    best = (seen["prices"]["health"] * (1 - seen["prices"]["revives"])).argmax(axis=1)
    is_cheap, buy_ten = seen["prices"]["price"][rows, best] < habits.meal_musu, table.BUY + 2 * best + 1
    buys = legal[rows, buy_ten] & ((meals < habits.fewest_meals) | (is_cheap & (meals < habits.most_meals)))
    goes = (meals < habits.fewest_meals) & (account["musu"] > _MUSU_FOR_FOOD) & (account["at_shop"] == 0)
    trip = np.where(legal[:, _TO_SHOP], _TO_SHOP, _SHORT_WAIT)
    return np.where(buys, buy_ten, trip * goes) * (account["time_left"] > _LAST_SHOPPING_H)


def _journey(seen: np.ndarray, legal: np.ndarray, goals: np.ndarray) -> np.ndarray:
    travel = _TO_BEST + goals
    can_go = (goals != STAY) & legal[np.arange(len(seen)), travel] & has_stamina_for(seen, goals)
    return np.where(can_go, travel, _SHORT_WAIT)


def act(flat: np.ndarray, seen: np.ndarray, legal: np.ndarray, habits: Habits, goals: np.ndarray) -> Any:
    """An action for each world. `goals` has the node to look at next, for those that are searching."""
    usual, totals = choose_all(flat, legal, _styles(len(flat), habits)), seen["totals"][:, 0]
    at_rest = (totals["harvesting"] == 0) & (totals["resting"] > 0)
    is_ready = at_rest & (totals["resting_health"] >= habits.sets_out_health)
    is_rich = seen["here"]["multiplier"][:, 0] >= RICH
    is_late = seen["account"]["time_left"][:, 0] < _LAST_SEARCH_H
    meal, shopping = _meal(seen, legal, habits), _shopping(seen, legal, habits)
    rules = (  # the first that applies
        (_IS_URGENT[usual] | is_late, usual),  # it stops, revives, refuels and sells as `scripted` does
        (is_rich & (meal > 0) & (is_ready | ~at_rest), meal),
        (is_rich & is_ready, np.where(legal[:, _START], _START, _SHORT_WAIT)),
        (at_rest & (shopping > 0), shopping),
        (is_ready, _journey(seen, legal, goals)),
        (at_rest, np.where(totals["resting_health"] + 0.1 < habits.sets_out_health, _WAIT, _SHORT_WAIT)),
        (_SECONDS[usual] > 3600, np.where(legal[:, _WATCH], _WATCH, _WAIT)),
    )
    return np.select([applies for applies, _ in rules], [action for _, action in rules], usual)
