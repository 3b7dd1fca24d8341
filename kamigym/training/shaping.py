"""What the default learner is paid. None of it touches a reported profit."""

from typing import NamedTuple

import numpy as np

from kamigym.neural.reading import TYPICAL_PRICE
from kamigym.sim.settings import Settings
from kamigym.spaces import table
from kamigym.training.options import Options

_SCALE, _FEWEST_KAMIS = 2, 4  # brings a good player's rewards of a few hours near 1
_GOOD_FOOD, _FEW_MEALS, _MANY_MEALS = 75, 0.35, 10  # meals for each kami
_MUSU_FOR_A_TRIP, _HOURS_FOR_A_TRIP, _TYPICAL_MOVES = 1600, 16, 6
_HINT_PER_TRIP, _HINT_PER_MEAL = 1, 0.05
_NOTED = (
    *("totals.bounty", "account.musu", "account.time_left", "pool.price"),
    *("inventory[0].count", "inventory[0].restores", "totals.resting", "totals.harvesting", "totals.dead"),
    *(f"nodes[{1 + door}].shop_moves" for door in range(len(table.RANGES["move"]))),
)


class Payments(NamedTuple):
    rewards: np.ndarray
    hints: np.ndarray


class Shaper:
    def __init__(self, settings: Settings, options: Options) -> None:
        self._settings, self._options, layout = settings, options, settings.layout
        self._hint_per_step = _HINT_PER_TRIP / (_TYPICAL_MOVES if layout.spaces == "v0" else 1)
        self.columns = np.array([layout.feature_names.index(name) for name in _NOTED])
        """The features that `pay` needs."""
        self._highs, self._softness = (
            each[self.columns, None, None] for each in (layout.highs, layout.softness)
        )

    def pay(self, noted: np.ndarray, rewards: np.ndarray, ends: np.ndarray) -> Payments:
        """By step and player. `noted` has one step more, and `ends` marks the last steps of episodes."""
        if self._settings.objective == "quests":
            return Payments(rewards, np.zeros_like(rewards))
        noted = np.ascontiguousarray(noted.transpose(2, 0, 1))
        units = noted * self._highs / np.maximum(1 - self._softness * noted, 1e-7)
        bounty, musu, hours, price, count, restores = units[:6]
        kamis, shop_moves, price = (
            units[6:9].sum(axis=0).clip(_FEWEST_KAMIS),
            units[9:].max(axis=0),
            price.clip(1),
        )

        # Bounty is paid as it grows, and taken back when it is claimed or lost. That adds up to nothing.
        worth = (
            self._options.bounty_shaping * bounty + (self._settings.valuation == "realised") * musu
        ) / price
        closing = np.where(ends, -self._options.unsold_penalty * (musu / price)[1:], worth[1:])
        scale = _SCALE * (price / TYPICAL_PRICE / kamis)[:-1]  # so that all parties and prices weigh alike

        # For going to the shop when short of food, and for buying it. Chance would seldom try all that.
        meals = count * (restores >= _GOOD_FOOD)
        is_able = ((musu > _MUSU_FOR_A_TRIP) & (hours > _HOURS_FOR_A_TRIP))[:-1] & ~ends
        stock, nearer = (meals / kamis)[:-1], -np.diff(shop_moves, axis=0).round().clip(-1, 1)
        bought = np.diff(meals, axis=0).clip(0) * (1 - stock / _MANY_MEALS).clip(0)
        hints = is_able * (self._hint_per_step * nearer * (stock < _FEW_MEALS) + _HINT_PER_MEAL * bought)
        return Payments(scale * (rewards + closing - worth[:-1]), self._options.shop_hint * hints)
